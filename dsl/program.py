"""Checked rules: every name resolved and every value typed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from passline.dsl.diagnostics import Span
from passline.dsl.model import Level, Plant
from passline.dsl.vocabulary import PIECE, Type


@dataclass(frozen=True)
class Expr:
    """`value` is a constant, or the name of the equipment, variable, field, function or operator."""

    op: Literal["constant", "equipment", "variable", "field", "call", "operator"]
    type: Type
    value: Any
    arguments: tuple["Expr", ...] = ()
    span: Span | None = field(default=None, compare=False)

    def walk(self) -> Iterator["Expr"]:
        yield self
        for argument in self.arguments:
            yield from argument.walk()


NEW_PIECE = Expr("constant", PIECE, "the new piece")  # the one that a rule's own actions make


@dataclass(frozen=True)
class Test:
    condition: Expr


@dataclass(frozen=True)
class Join:
    """Binds a variable to each piece or item of equipment in turn; negated, requires that none fits."""

    variable: Expr
    conditions: tuple[Expr, ...]
    negated: bool = False


@dataclass(frozen=True)
class Let:
    variable: Expr
    value: Expr


@dataclass(frozen=True)
class Least:
    """Keeps, of all matches so far, the one with the lowest score."""

    score: Expr


@dataclass(frozen=True)
class Wait:
    """Goes on after a time or a distance, unless the event `unless` comes first."""

    limit: Expr
    piece: Expr
    at: Expr
    unless: str | None = None


Step = Test | Join | Let | Least | Wait


@dataclass(frozen=True)
class Action:
    name: str
    arguments: tuple[Expr, ...]
    words: tuple[str, ...] = ()  # what is fixed in the text: a field, an alarm's kind, an event and its fields
    span: Span | None = None


@dataclass(frozen=True)
class Watch:
    """A change of one signal that is news to a rule."""

    event: str
    change: Literal["rises", "falls", "is_on", "is_off", "changes", "stalls", "resumes"]
    level: Level
    duration_s: float
    equipment: str | None


@dataclass(frozen=True)
class Rule:
    name: str
    layer: int
    span: Span
    event: str
    watches: tuple[Watch, ...]
    steps: tuple[Step, ...]
    actions: tuple[Action, ...]
    lines: tuple[tuple[Span, int], ...] = ()  # the trigger and each condition, with the number of steps up to its end

    def expressions(self) -> Iterator[Expr]:
        for part in (*self.steps, *self.actions):
            for value in vars(part).values():
                for item in value if type(value) is tuple else (value,):
                    if isinstance(item, Expr):
                        yield from item.walk()


@dataclass(frozen=True)
class Attribute:
    """A field that a line adds to pieces or equipment. Only `exported` ones are written to results."""

    type: Type
    initial: Any
    exported: bool
    scale: float = 1.0
    unit: str = ""


@dataclass(frozen=True)
class Function:
    name: str
    parameters: tuple[Type, ...]
    optional: tuple[bool, ...]  # whether each may be unknown; if not, an unknown argument gives an unknown result
    result: Type
    call: Callable[..., Any]
    standard: bool  # then it is also given the world, as its first argument


@dataclass
class Program:
    plant: Plant
    functions: dict[str, Function]
    events: dict[str, dict[str, Type]] = field(default_factory=dict)
    attributes: dict[str, dict[str, Attribute]] = field(default_factory=dict)  # by kind, then name
    settings: dict[str, Expr] = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)  # in the order in which they are offered an event
