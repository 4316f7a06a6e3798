"""Reading the comma-separated options of a declaration, and the quantities in them."""

import math
from collections.abc import Iterable

from passline.dsl import units
from passline.dsl.diagnostics import Problem, closest
from passline.dsl.syntax import Node
from passline.dsl.units import Dimension, Unit

LARGEST = 1e15
_SPELT_OUT = {"sec": "s", "second": "s", "minute": "min", "hour": "h", "metre": "m", "meter": "m", "tonne": "t"}


def unit_of(node: Node) -> Unit:
    if not node:
        return Unit((), 1.0)
    unit = units.find_unit(node.text)
    if unit is None:
        known = [*units.UNITS, "m/s", "m/min", "mm/s"]
        meant = _SPELT_OUT.get(node.text.lower().rstrip("s")) or closest(node.text, known)
        hint = f"did you mean {meant}?" if meant else f"leave it off, or choose from {', '.join(units.UNITS)}"
        raise Problem(node.span, f"there is no unit called {node.text}", hint)
    return unit


def measure(node: Node) -> tuple[float, Dimension]:
    """A number with its unit, in base units."""
    *sign, digits, written = node.parts
    unit = unit_of(written)
    value = float(digits.text) * unit.scale
    if value > LARGEST:
        raise Problem(node.span, f"numbers may be at most {LARGEST:g}")
    return -value if any(sign) else value, unit.dimension


def quantity(node: Node, dimension: Dimension, least: float = -math.inf) -> float:
    value, found = measure(node)
    if found != dimension:
        hint = f"write it as {node[1].text} {units.symbol(dimension)}".strip()
        raise Problem(node.span, f"{units.describe(dimension)} is needed here, not {units.describe(found)}", hint)
    if value < least:
        raise Problem(node.span, f"this must be {'above zero' if least else 'zero or more'}")
    return value


def positive(node: Node, dimension: Dimension) -> float:
    return quantity(node, dimension, least=1e-12)


def factor(node: Node, dimension: Dimension) -> float:
    if not (value := quantity(node, dimension)):
        raise Problem(node.span, "with a factor of zero nothing would ever move")
    return value


def whole(node: Node) -> int:
    if not node.text.isdecimal() or len(node.text) > 12:
        raise Problem(node.span, "a whole number of at most 12 digits is needed here")
    return int(node.text)


class Options:
    def __init__(self, owner: Node, nodes: Iterable[Node], repeatable: tuple[str, ...] = ()) -> None:
        self.owner = owner
        self._nodes: dict[str, list[Node]] = {}
        for node in nodes:
            if node.kind in self._nodes and node.kind not in repeatable:
                raise Problem(node.span, f"{owner.text} has this already", f"see `{self._nodes[node.kind][0].text}`")
            self._nodes.setdefault(node.kind, []).append(node)

    def __contains__(self, kind: str) -> bool:
        return kind in self._nodes

    def get(self, kind: str) -> Node | None:
        return self._nodes[kind][0] if kind in self._nodes else None

    def all(self, kind: str) -> list[Node]:
        return self._nodes.get(kind, [])

    def one_of(self, *kinds: str) -> Node | None:
        found = [node for kind in kinds for node in self.all(kind)]
        if len(found) > 1:
            raise Problem(found[1].span, f"this does not go with `{found[0].text}`", "keep one of the two")
        return found[0] if found else None

    def need(self, example: str, *kinds: str) -> Node:
        if node := self.one_of(*kinds):
            return node
        raise Problem(self.owner.span, f"{self.owner.text} is incomplete", f"add something like `{example}`")

    def refuse(self, reason: str, *kinds: str) -> None:
        for kind in kinds:
            if node := self.get(kind):
                raise Problem(node.span, reason, "take this out")

    def amount(self, kind: str, dimension: Dimension, default: float) -> float:
        node = self.get(kind)
        return quantity(node[0], dimension, least=0) if node else default
