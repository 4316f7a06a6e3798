"""Makes checked expressions, and works out those that are known before the line runs."""

import math
import operator
from collections.abc import Callable
from typing import Any

from passline.dsl.diagnostics import Span
from passline.dsl.model import Equipment, Signal
from passline.dsl.program import Expr
from passline.dsl.vocabulary import FIELDS, TEXT, TRUTH, UNKNOWN, Type, number

OF_PAST = ("peak", "trough", "average")
# With how many values each takes. Each gives the unit that it is given.
BUILT_IN_FUNCTIONS = {"abs": 1, "min": 2, "max": 2, "hypot": 2, **dict.fromkeys(OF_PAST, 2)}
OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "is": operator.eq,
    "not": operator.not_,
    "and": operator.and_,
    "or": operator.or_,
    "if": lambda condition, yes, no: yes if condition else no,
    "abs": abs,
    "min": min,
    "max": max,
    "hypot": math.hypot,
}


def constant(value: Any, kind: Type, span: Span | None = None) -> Expr:
    return Expr("constant", kind, value, span=span)


def operation(name: str, kind: Type, *arguments: Expr) -> Expr:
    return Expr("operator", kind, name, arguments)


def kind_of(item: Equipment) -> Type:
    return Type(type(item).__name__.lower())


def signal_type(signal: Signal) -> Type:
    return {"bit": TRUTH, "text": TEXT}.get(signal.kind) or number(signal.dimension)


NOTHING = constant(None, UNKNOWN)


def fold(expr: Expr, equipment: Equipment | None = None) -> Any:
    """The value of an expression that needs only constants and the declared fields of `equipment`."""
    if expr.op == "constant":
        return expr.value
    if expr.op == "field" and equipment and expr.type.name == "number":
        owner = expr.arguments[0]
        is_own = owner.value == equipment.name if owner.op == "equipment" else owner.op == "variable"
        if is_own and owner.type == kind_of(equipment) and expr.value in FIELDS[owner.type.name]:
            return getattr(equipment, expr.value)
    if expr.op == "operator" and expr.value in OPERATORS:
        values = [fold(argument, equipment) for argument in expr.arguments]
        if None not in values and not (expr.value == "/" and values[1] == 0):
            return OPERATORS[expr.value](*values)
    raise LookupError
