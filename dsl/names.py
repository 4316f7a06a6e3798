"""The names that a plant declares: signals, states and equipment."""

from passline.dsl import units
from passline.dsl.diagnostics import Problem, Report, Span, UnknownName
from passline.dsl.model import Area, Equipment, Level, Plant, Signal
from passline.dsl.options import measure, quantity
from passline.dsl.syntax import Node
from passline.dsl.units import Dimension
from passline.dsl.vocabulary import IDENTITIES

RESERVED = frozenset(("true", "false", "unknown", "now", "event", "line", *IDENTITIES))


class Names:
    """The plant being built, with the place where each name was declared."""

    def __init__(self, report: Report) -> None:
        self.plant = Plant()
        self.report = report
        self.spans: dict[str, Span] = {}
        self.untyped_signals: set[str] = set()  # declared with a tag alone: their first use says what they are

    def claim(self, name: Node) -> str:
        if name.text in RESERVED:
            raise Problem(name.span, f"{name.text} is a word of the language", "choose another name")
        if name.text in self.spans and name.span.source.standard:
            self.report.add(
                self.spans[name.text], f"the standard rules use the name {name.text}", "choose another name"
            )
        elif name.text in self.spans:
            raise Problem(name.span, f"the name {name.text} is taken", f"see {self.spans[name.text].place}")
        self.spans[name.text] = name.span
        return name.text

    def add(self, item: Equipment) -> None:
        self.plant.add(item)

    def signal(self, name: Node, kind: str, dimension: Dimension = ()) -> str:
        """Equipment declares its signals by using them."""
        known = self.plant.signals.get(name.text)
        if known is None or name.text in self.untyped_signals:
            self.untyped_signals.discard(name.text)
            tag, where = (known.tag, known.where) if known else (name.text, ())
            self.plant.signals[name.text] = Signal(name.text, tag, kind, dimension, 1.0, where)  # type: ignore[arg-type]
        elif (known.kind, known.dimension) != (kind, dimension):
            is_level = (kind, known.kind) == ("bit", "number")
            hint = "say what it is `above` or `below`" if is_level else "check how it is declared and used elsewhere"
            wanted, found = _describe(kind, dimension), _describe(known.kind, known.dimension)
            raise Problem(name.span, f"{name.text} is {found}, but {wanted} is needed here", hint)
        return name.text

    def level(self, node: Node) -> Level:
        name, threshold = node[0], node[1] if len(node.parts) > 1 else None
        if not threshold:
            return Level(self.signal(name, "bit"), inverted=node.kind == "off")
        dimension = measure(threshold)[1]
        return Level(self.signal(name, "number", dimension), quantity(threshold, dimension), node.kind == "off")

    def state(self, name: Node | None) -> str | None:
        if name and name.text not in self.plant.transitions:
            raise UnknownName(name.span, "state", self.plant.transitions, "list it in `states first -> second`")
        return name.text if name else None

    def area(self, name: Node) -> Area:
        area = self.plant.equipment.get(name.text)
        if not isinstance(area, Area):
            raise UnknownName(name.span, "area", (area.name for area in self.plant.each(Area)))
        return area


def position_in(area: Area, node: Node, what: str) -> float:
    if area.start is None or area.end is None:
        raise Problem(node.span, f"{area.name} has slots, not positions")
    position = quantity(node, units.LENGTH)
    if not area.start <= position <= area.end:
        raise Problem(node.span, f"{what} is outside {area.name}", f"it runs from {area.start:g} m to {area.end:g} m")
    return position


def _describe(kind: str, dimension: Dimension) -> str:
    return units.describe(dimension) if kind == "number" else {"bit": "a bit", "text": "text"}[kind]
