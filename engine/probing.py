"""Reads a condition off the line as it stands, part by part, for tests and for `why-not`.

Only CLIPS decides anything. A property test holds this reading to CLIPS's own.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from passline.dsl import units
from passline.dsl.clips_rules import leaves
from passline.dsl.program import Expr
from passline.dsl.values import OPERATORS
from passline.engine.bridge import Call
from passline.engine.calls import bind_function
from passline.engine.firings import for_trace
from passline.engine.things import Thing
from passline.engine.world import World

Variables = Mapping[str, Any]


class Reading(NamedTuple):
    """A value as it was written, and as it is."""

    label: str
    value: Any
    unit: str


class ProbeError(Exception):
    """A function that a condition calls has raised."""


class Probe:
    def __init__(self, world: World) -> None:
        self.world = world
        self._functions: dict[str, Call] = {}

    def things(self, kind: str) -> list[Thing]:
        every: list[Thing] = [*self.world.pieces.values(), *self.world.equipment.values()]
        return [thing for thing in every if kind == thing.KIND]

    def value(self, expr: Expr, variables: Variables) -> Any:
        """None is unknown."""
        match expr.op:
            case "constant":
                return expr.value
            case "variable":
                return variables.get(expr.value)
            case "equipment":
                return self.world.line if expr.type.name == "line" else self.world.equipment[expr.value]
        values = [self.value(argument, variables) for argument in expr.arguments]
        if expr.op == "field":
            return values[0] and values[0].fields[expr.value]
        if expr.op == "operator":
            return _operate(expr.value, values)
        if expr.value not in self._functions:
            self._functions[expr.value] = bind_function(self.world, expr.value, _raise)
        result = self._functions[expr.value](0, values)
        return float(result) if isinstance(result, int) and not isinstance(result, bool) else result

    def readings(self, expr: Expr, variables: Variables) -> Iterator[Reading]:
        """The named values that it compares."""
        numbers = (part for part in expr.walk() if part.op == "constant" and part.type.name == "number")
        settings = [part for part in numbers if part.span and part.span.text.isidentifier()]
        for leaf in (*dict.fromkeys(leaves(expr)), *settings):
            if leaf.op != "equipment":
                label = " ".join(leaf.span.text.split()) if leaf.span else str(leaf.value)
                yield Reading(label, for_trace(self.value(leaf, variables)), units.symbol(leaf.type.dimension))


def _operate(name: str, values: list[Any]) -> Any:
    if name in ("is", "if"):
        return OPERATORS[name](*values)
    if name in ("and", "or") and (name == "or") in values:
        return name == "or"
    if None in values:
        return next((value for value in values if value is not None), None) if name in ("min", "max") else None
    return None if name == "/" and values[1] == 0 else OPERATORS[name](*values)


def _raise(stage: int, name: str, error: Exception) -> None:
    raise ProbeError(f"{name}() raised {type(error).__name__}: {error}") from error
