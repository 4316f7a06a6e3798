"""What a test may expect. Each is checked as it is read, and becomes a function that says what is wrong."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from passline.dsl import vocabulary as words
from passline.dsl.clips_rules import conjuncts
from passline.dsl.diagnostics import Problem, UnknownName
from passline.dsl.model import Area, Stand, Table
from passline.dsl.options import whole
from passline.dsl.program import Expr
from passline.dsl.syntax import Node
from passline.dsl.values import constant, operation
from passline.engine import things
from passline.engine.probing import Probe
from passline.engine.trace import NEWS
from passline.events import Event
from passline.testing.floor import Floor
from passline.testing.terms import Terms
from passline.tracker import Tracker
from passline.wording import say

USUAL_TOLERANCE_M = 0.1
_PIECE = Expr("variable", words.PIECE, "the piece")


@dataclass
class Seen:
    """The tracker of a test, and all that it has told so far."""

    tracker: Tracker
    probe: Probe
    events: list[Event] = field(default_factory=list)
    fired: set[str] = field(default_factory=set)


Judge = Callable[[Seen], str | None]


class Place(NamedTuple):
    area: str | None
    slot: int | None
    tail_m: float | None
    head_m: float | None

    def __str__(self) -> str:
        if self.slot is not None:
            return f"{self.area} slot {self.slot}"
        return f"{self.area} from {self.tail_m or 0:.2f} m to {self.head_m or 0:.2f} m"

    def is_near(self, other: "Place", tolerance_m: float) -> bool:
        offsets = [abs((mine or 0) - (its or 0)) for mine, its in zip(self[2:], other[2:], strict=True)]
        return self[:2] == other[:2] and (self.slot is not None or max(offsets) <= tolerance_m + 1e-9)


class _Alarm(NamedTuple):
    kind: str
    subject: str | None
    advice: str

    def fits(self, wanted: "_Alarm") -> bool:
        return wanted.kind == self.kind and wanted.subject in (None, self.subject) and wanted.advice in self.advice


class Expectations:
    """Each method is the expectation of that kind in grammar.lark."""

    def __init__(self, floor: Floor, terms: Terms) -> None:
        self._floor, self._terms, self._program = floor, terms, terms.program
        self.expressions: list[Expr] = []

    def in_place(self, within: Node) -> Judge:
        tolerance_m = self._terms.metres(within) if within else USUAL_TOLERANCE_M
        truth = {name: Place(m.area, m.slot, m.tail_m, m.head_m) for name, m in self._floor.metal.items()}

        def faults(seen: Seen) -> Iterator[str]:
            unseen = dict(truth)
            for piece in seen.tracker.pieces:
                shown = Place(piece.area, piece.slot, piece.tail_m, piece.head_m)
                if (true := unseen.pop(piece.name, None)) is None:
                    yield f"{piece.name} is shown in {shown}, but there is no such piece"
                elif not shown.is_near(true, tolerance_m):
                    yield f"{piece.name} is shown in {shown}, but is in {true}"
            yield from (f"{name} is in {true}, but is not shown" for name, true in unseen.items())

        return lambda seen: "\n".join(faults(seen)) or None

    def pieces(self, how_many: Node, label: Node, traits: Node) -> Judge:
        name = self._terms.text(label) if label else None
        conditions = list(self._traits(*traits))
        is_right = _count_test(how_many, by_default=1 if name else None)
        self.expressions += conditions

        def judge(seen: Seen) -> str | None:
            world = seen.probe.world
            shown = [world.pieces[piece.key] for piece in seen.tracker.pieces if name in (None, piece.name)]
            misfits = {piece: list(_unmet(seen.probe, conditions, piece)) for piece in shown}
            fitting = [piece.name for piece in shown if not misfits[piece]]
            if is_right(len(fitting)):
                return None
            if not shown:
                return f"no piece called {name} is shown" if name else "no piece is shown"
            lines = [f"{piece.name} has {', '.join(unmet)}" for piece, unmet in misfits.items() if unmet]
            return "\n".join([f"{', '.join(fitting)} fit{'s' * (len(fitting) == 1)}"] * bool(fitting) + lines)

        return judge

    def _traits(self, qualities: Node, whereabouts: Node, condition: Node) -> Iterator[Expr]:
        for word in qualities:
            if word.text in self._program.plant.transitions:
                yield _has("state", constant(word.text, words.STATE))
            elif word.text in (*words.IDENTITIES, "unknown"):
                yield _has("identity", constant(None if word.text == "unknown" else word.text, words.IDENTITY))
            elif word.text == "held":
                yield _has("held", constant(True, words.TRUTH))
            else:
                known = [*self._program.plant.transitions, *words.IDENTITIES, "unknown", "held"]
                raise UnknownName(word.span, "state or identity", known)
        if whereabouts:
            item = self._terms.one_of(whereabouts[0], Area | Table | Stand, "area, table or stand")
            kind = type(item).__name__.lower()
            yield _has(kind, Expr("equipment", words.Type(kind), item.name))
            if whereabouts[1]:
                yield _has("slot", constant(float(self._terms.whole(whereabouts[1])), words.NUMBER))
        if condition:
            scope = self._terms.scope()
            scope.subject = _PIECE
            yield from conjuncts((scope.expect(condition, words.TRUTH),))

    def that(self, condition: Node) -> Judge:
        conditions = list(conjuncts((self._terms.scope().expect(condition, words.TRUTH),)))
        self.expressions += conditions
        return lambda seen: ", ".join(_unmet(seen.probe, conditions, None)) or None

    def ended(self, how_many: Node, label: Node, fate: Node) -> Judge:
        name = self._terms.text(label) if label else None
        if fate and fate.text not in (fates := [*self._program.plant.fates, "unknown"]):
            raise UnknownName(fate.span, "fate", fates)
        is_right = _count_test(how_many)

        def judge(seen: Seen) -> str | None:
            ends = [(event.subject, say(event.detail["fate"])) for event in seen.events if event.kind == "ended"]
            if is_right(sum(name in (None, piece) and (not fate or fate.text == its) for piece, its in ends)):
                return None
            return ", ".join(f"{piece} ended as {its}" for piece, its in ends) or "no piece has ended"

        return judge

    def events(self, how_many: Node, kind: Node, label: Node, saying: Node) -> Judge:
        actions = [action for rule in self._program.rules if not rule.span.source.standard for action in rule.actions]
        known = {*NEWS, *(action.words[0] for action in actions if action.name == "emit")} - {words.PROPOSAL}
        if kind.text not in known:
            raise UnknownName(kind.span, "event that the tracker tells of", known)
        subject, text = self._subject(label), self._terms.text(saying) if saying else ""
        is_right = _count_test(how_many)

        def judge(seen: Seen) -> str | None:
            told = [e for e in seen.events if kind.text in (e.kind, e.kind == "emitted" and e.detail["event"])]
            if is_right(sum(subject in (None, event.subject) and text in str(event) for event in told)):
                return None
            return "\n".join(map(str, told)) or f"there has been no event {kind.text}"

        return judge

    def some_alarms(self, how_many: Node, listed: Node, raised: Node) -> Judge:
        wanted, is_right = self._alarms(listed), _count_test(how_many)

        def judge(seen: Seen) -> str | None:
            found = _alarms_in(seen, bool(raised))
            counts = [sum(alarm.fits(one) for alarm in found) for one in wanted] or [len(found)]
            return None if all(map(is_right, counts)) else _describe_alarms(found, bool(raised))

        return judge

    def only_alarms(self, listed: Node, raised: Node) -> Judge:
        wanted = self._alarms(listed)
        if not wanted:
            raise Problem(listed.span, "say which alarms", "or write `no alarms`")

        def judge(seen: Seen) -> str | None:
            found = _alarms_in(seen, bool(raised))
            spare = list(found)
            for one in sorted(wanted, key=lambda alarm: (alarm.subject is None, not alarm.advice)):
                if match := next((alarm for alarm in spare if alarm.fits(one)), None):
                    spare.remove(match)
            return None if not spare and len(found) == len(wanted) else _describe_alarms(found, bool(raised))

        return judge

    def _alarms(self, listed: Node) -> list[_Alarm]:
        kinds = {action.words[0] for rule in self._program.rules for action in rule.actions if action.name == "alarm"}
        for kind, _, _ in listed:
            if kind.text not in kinds:
                raise UnknownName(kind.span, "alarm", kinds, "no rule of this line raises it")
        return [
            _Alarm(kind.text, self._subject(on), self._terms.text(text) if text else "") for kind, on, text in listed
        ]

    def _subject(self, label: Node) -> str | None:
        return self._terms.subject(label) if label else None

    def fired(self, rule: Node, never: Node) -> Judge:
        if rule.text not in (rules := [rule.name for rule in self._program.rules]):
            raise UnknownName(rule.span, "rule in force", rules)
        actual = f"{rule.text} has fired" if never else f"{rule.text} has not fired"
        return lambda seen: actual if (rule.text in seen.fired) == bool(never) else None


def _has(name: str, value: Expr) -> Expr:
    return operation("is", words.TRUTH, Expr("field", words.FIELDS["piece"][name], name, (_PIECE,)), value)


def _unmet(probe: Probe, conditions: Sequence[Expr], piece: things.Piece | None) -> Iterator[str]:
    """The values in each condition that does not hold."""
    variables = {_PIECE.value: piece}
    for condition in conditions:
        if probe.value(condition, variables) is not True:
            readings = [f"{label} = {say(value, unit)}" for label, value, unit in probe.readings(condition, variables)]
            yield from readings or ["a condition that is always false"]


def _count_test(how_many: Node, by_default: int | None = None) -> Callable[[int], bool]:
    """With no number, one or more will do."""
    wanted = by_default if not how_many else whole(how_many[0]) if how_many.parts else 0
    return lambda count: count > 0 if wanted is None else count == wanted


def _alarms_in(seen: Seen, ever: bool) -> list[_Alarm]:
    raised = [_Alarm(e.detail["alarm"], e.subject, e.detail["advice"] or "") for e in seen.events if e.kind == "alarm"]
    latest = {alarm[:2]: alarm for alarm in raised}
    return (
        raised
        if ever
        else [latest.get((a.kind, a.subject), _Alarm(a.kind, a.subject, "")) for a in seen.tracker.alarms]
    )


def _describe_alarms(alarms: list[_Alarm], ever: bool) -> str:
    lines = [f"alarm {kind} on {subject}" + (f": {advice}" if advice else "") for kind, subject, advice in alarms]
    return "\n".join(lines) or ("no alarm has been raised" if ever else "no alarm stands")
