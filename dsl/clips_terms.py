"""Expressions as CLIPS text."""

from collections.abc import Mapping

from passline.dsl.program import Expr
from passline.dsl.vocabulary import TRUTH

_FUNCTIONS = {"+": "plus", "-": "minus", "*": "times", "/": "over", "abs": "size", "min": "smaller", "max": "larger"}
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
COMPARISONS = tuple(_OPPOSITES)


def instance_name(kind: str, name: object) -> str:
    return f"{kind}-{name}"


def slot_name(field: str) -> str:
    return "title" if field == "name" else field if field != "title" else "own-title"  # CLIPS reserves `name`


def function_name(name: str) -> str:
    return "py-" + name.replace(" ", "-")


def literal(value: object) -> str:
    if value is None:
        return "nil"
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, str):
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\0", "") + '"'
    return repr(value)


class Terms:
    """Writes the expressions of one CLIPS rule. `bound` has those whose value is in a variable already."""

    def __init__(self, stage: int, bound: Mapping[Expr, str]) -> None:
        self.stage = stage
        self.bound = bound

    def value(self, expr: Expr) -> str:
        if expr in self.bound:
            return self.bound[expr]
        match expr.op:
            case "constant":
                return literal(expr.value)
            case "equipment":
                return f"[{instance_name(expr.type.name, expr.value)}]"
            case "variable":
                return f"?{expr.value}"
            case "field":
                return f"(send {self.value(expr.arguments[0])} get-{slot_name(expr.value)})"
            case "call":
                return self._form(f"{function_name(expr.value)} {self.stage}", expr)
        if expr.value == "if":
            condition, yes, no = expr.arguments
            return f"(if {self.holds(condition)} then {self.value(yes)} else {self.value(no)})"
        if expr.type == TRUTH:
            return f"(if {self.holds(expr)} then TRUE else (if {self.holds(expr, False)} then FALSE else nil))"
        return self._form(_FUNCTIONS.get(expr.value, expr.value), expr)

    def holds(self, expr: Expr, wanted: bool = True) -> str:
        """Whether a condition is known to be `wanted`. One that rests on an unknown value is neither."""
        if expr.op != "operator" or expr.value == "if":
            return f"(eq {self.value(expr)} {literal(wanted)})"
        if expr.value == "not":
            return self.holds(expr.arguments[0], not wanted)
        if expr.value in ("and", "or"):
            joint = expr.value if wanted else "or" if expr.value == "and" else "and"
            return f"({joint} {' '.join(self.holds(part, wanted) for part in expr.arguments)})"
        left, right = map(self.value, expr.arguments)
        if expr.value == "is":
            if expr.arguments[0].type.name != "number":
                return f"({'eq' if wanted else 'neq'} {left} {right})"
            return f"(same-number {left} {right})" if wanted else f"(not (same-number {left} {right}))"
        sign = expr.value if wanted else _OPPOSITES[expr.value]
        guards: dict[str, None] = {}
        if all(sides := [self._inline(side, guards) for side in expr.arguments]):
            comparison = f"({sign} {' '.join(sides)})"
            return f"(and {' '.join(guards)} {comparison})" if guards else comparison
        left, right = (left, right) if sign[0] == "<" else (right, left)
        return f"({'at-most' if sign.endswith('=') else 'below'} {left} {right})"

    def _inline(self, expr: Expr, guards: dict[str, None]) -> str:
        """CLIPS's own arithmetic is faster than the prelude's, and safe once its variables are seen to be numbers."""
        if expr.op == "constant":
            return "" if expr.value is None else literal(expr.value)
        if expr in self.bound or expr.op == "variable":
            guards[f"(numberp {self.value(expr)})"] = None
            return self.value(expr)
        if expr.op != "operator" or expr.value not in ("+", "-", "*", "abs"):
            return ""
        parts = [self._inline(part, guards) for part in expr.arguments]
        return f"({expr.value} {' '.join(parts)})" if all(parts) else ""

    def _form(self, head: str, expr: Expr) -> str:
        return f"({' '.join([head, *map(self.value, expr.arguments)])})"
