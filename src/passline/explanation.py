"""Why a piece is where and what it is: its story, and the chain of rules behind each thing believed of it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, tzinfo
from typing import Any

from passline.engine.trace import NEWS, Entry, Firing, Trigger
from passline.wording import describe_change, say, stamp

# What is explained, and the kinds of change that bear on it.
_QUESTIONS = {
    "state": ("state",),
    "place": ("moved", "stepped", "anchored", "correction", "missing", "found", "created"),
    "identity": ("identity",),
    "hold": ("held", "released"),
    "fate": ("ended",),
}
_INSTANTS_FROM_S = 1e8  # a longer time than this is a date


class UnknownPiece(LookupError):
    """No piece of that name is on record."""


@dataclass(frozen=True)
class Step:
    """One firing: the rule, what set it off, and the values that matched."""

    time: str
    rule: str
    layer: int
    file: str
    line: int
    trigger: str
    values: dict[str, Any]
    units: dict[str, str]


@dataclass(frozen=True)
class Happening:
    time: str
    kind: str
    text: str
    detail: dict[str, Any]
    rule: str
    file: str
    line: int


@dataclass(frozen=True)
class Reason:
    """`steps` runs from the rule that made the change back to the signal or sighting that began it."""

    about: str
    text: str
    steps: list[Step]


@dataclass(frozen=True)
class Explanation:
    """`str()` gives the text, `to_json()` the same as data."""

    piece: str
    state: str | None
    identity: str
    story: list[Happening]
    reasons: list[Reason]

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2)

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        yield f"{self.piece}: {self.state or 'no state'}, identity {self.identity}"
        yield "\nStory"
        for happening in self.story:
            yield f"  {happening.time}  {happening.text}  [{happening.rule}]"
        for reason in self.reasons:
            yield f"\nWhy it {reason.text}"
            for step in reason.steps:
                yield f"  L{step.layer} {step.rule} ({step.file}:{step.line}), on {step.trigger}"
                if step.values:
                    yield "     " + ", ".join(
                        f"{name} = {say(v, step.units.get(name, ''))}" for name, v in step.values.items()
                    )


def explain(name: str, entries: Sequence[Entry], zone: tzinfo = UTC) -> Explanation:
    """From a piece's changes, in order."""
    latest = {change.kind: (order, firing, change) for order, (firing, change) in enumerate(entries)}
    story = [
        Happening(stamp(f.time, zone), c.kind, describe_change(c.kind, c.detail), c.detail, *f.site[1:2], *f.site[3:5])
        for f, c in entries
        if c.kind in NEWS
    ]
    reasons = []
    for about, kinds in _QUESTIONS.items():
        if found := [latest[kind] for kind in kinds if kind in latest]:
            _, firing, change = max(found, key=lambda entry: entry[0])
            reasons.append(Reason(about, describe_change(change.kind, change.detail), list(_chain(firing, zone))))
    state, identity = None, "unknown"
    for _, change in entries:
        if change.kind == "state" or (change.kind == "correction" and change.detail["field"] == "state"):
            state = change.detail.get("state", change.detail.get("value"))
        identity = change.detail.get("identity", identity)
    return Explanation(name, state, identity, story, reasons)


def _chain(firing: Firing | None, zone: tzinfo) -> Iterator[Step]:
    """A rule that waited has a firing for each side of the wait; they are told as one."""
    while firing:
        site, time, trigger = firing.site, firing.time, firing.trigger
        shown: list[tuple[tuple[str, str], Any]] = []
        while firing and firing.site.rule == site.rule and firing.trigger == trigger:
            shown[:0] = zip(firing.site.labels, firing.values, strict=True)
            firing = firing.cause
        dates = {label for (label, unit), v in shown if unit == "s" and isinstance(v, float) and v > _INSTANTS_FROM_S}
        values = {label: stamp(value, zone) if label in dates else value for (label, _), value in shown}
        units = {label: unit for (label, unit), _ in shown if unit and label not in dates}
        yield Step(
            stamp(time, zone), site.rule, site.layer, site.file, site.line, _trigger(trigger, zone), values, units
        )


def _trigger(trigger: Trigger, zone: tzinfo) -> str:
    if trigger.signal:
        value = int(trigger.value) if isinstance(trigger.value, bool) else trigger.value
        return f"signal {trigger.signal} = {say(value, trigger.unit)} at {stamp(trigger.time, zone)}"
    return (
        trigger.event + (f" of {trigger.piece}" if trigger.piece else "") + (f" at {trigger.at}" if trigger.at else "")
    )
