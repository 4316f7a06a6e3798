"""Why a piece is where and what it is: its story, and the chain of rules behind each thing believed of it."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass
from datetime import UTC, tzinfo
from functools import lru_cache
from typing import Any

from passline.engine.trace import NEWS, Change, Entry, Firing
from passline.wording import describe_change, describe_trigger, say, stamp

# The question that each kind of change answers. The latest answer to each is explained.
_QUESTIONS = {
    "state": "state",
    **dict.fromkeys(("moved", "stepped", "anchored", "missing", "found", "created"), "place"),
    "identity": "identity",
    **dict.fromkeys(("held", "released"), "hold"),
    **dict.fromkeys(("skim", "skim_withheld"), "skim"),
    "ended": "fate",
    "renamed": "name",
}
_CORRECTED = {"state": "state", "name": "name"}
_ORDER = ("state", "place", "identity", "name", "skim", "hold", "alarm", "fate")
_DATES_FROM_S = 1e8  # a longer time than this is a date; a shorter one is on a clock that started at zero
_WIDTH = 110


class UnknownPiece(LookupError):
    """No piece of that name is on record."""


@dataclass(frozen=True)
class Step:
    """One firing: the rule, what set it off and when that happened, and the values that matched."""

    time: str
    time_s: float
    rule: str
    layer: int
    file: str
    line: int
    trigger: str
    signal: str | None
    values: dict[str, Any]
    units: dict[str, str]
    version: str  # of the rules


@dataclass(frozen=True)
class Happening:
    time: str
    time_s: float
    kind: str
    text: str
    detail: dict[str, Any]
    rule: str
    file: str
    line: int
    version: str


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
        return json.dumps(asdict(self), indent=2, ensure_ascii=False, default=str)

    def __str__(self) -> str:
        lines = [f"{self.piece}: {self.state or 'no state'}, identity {self.identity}", *_story_lines(self.story)]
        versions = {each.version for each in self.story} | {s.version for reason in self.reasons for s in reason.steps}
        told: list[Step] = []
        for reason in self.reasons:
            lines += _reason_lines(reason, told, len(versions) > 1)
            told += reason.steps
        return "\n".join(lines)


def _story_lines(story: Sequence[Happening]) -> Iterator[str]:
    yield "\nStory"
    day, width = "", max((len(_clock(happening)) for happening in story), default=0)
    for happening in story:
        if happening.time_s > _DATES_FROM_S and day != (day := f"{happening.time[:10]}, UTC{happening.time[23:]}"):
            yield f"  {day.removesuffix('Z')}"
        yield f"  {_clock(happening):>{width}}  {happening.text}  [{happening.rule}]"


def _reason_lines(reason: Reason, told: Sequence[Step], is_mixed: bool) -> Iterator[str]:
    yield f"\nWhy it {reason.text}"
    for index, step in enumerate(reason.steps):
        if not step.layer:
            yield f"  {step.trigger}, at {_clock(step)}"
            return
        heading = f"  L{step.layer} {step.rule} ({step.file}:{step.line}{f', rules {step.version}' * is_mixed})"
        if step in told and len(reason.steps) - index > 1:
            yield f"{heading}, and so on as above"
            return
        is_first_cause = index == len(reason.steps) - 1
        yield f"{heading}, on {step.trigger}" + (f" at {_clock(step)}" if is_first_cause else "")
        yield from _wrapped(f"{name} = {_said(value, step.units.get(name, ''))}" for name, value in step.values.items())


def _clock(moment: Happening | Step) -> str:
    return moment.time[11:23] if moment.time_s > _DATES_FROM_S else f"{moment.time_s:.3f} s"


def _said(value: Any, unit: str) -> str:
    return value[11:23] if unit == "date" else say(value, unit)


def _wrapped(items: Iterable[str]) -> Iterator[str]:
    line = ""
    for item in items:
        if line and len(line) + len(item) > _WIDTH:
            yield f"       {line},"
            line = ""
        line += f", {item}" if line else item
    if line:
        yield f"       {line}"


def explain(name: str, entries: Sequence[Entry], zone: tzinfo = UTC) -> Explanation:
    """From a piece's changes, in order."""
    story = [_happening(firing, change, zone) for firing, change in entries if change.kind in NEWS]
    state, identity, grounds = beliefs(entries)
    reasons = [
        Reason(about, describe_change(change.kind, change.detail), list(chain(firing, zone)))
        for about, (firing, change) in grounds
    ]
    return Explanation(entries[-1][1].subject if entries else name, state, identity, story, reasons)


def beliefs(entries: Sequence[Entry]) -> tuple[str | None, str, list[tuple[str, Entry]]]:
    """The last state and identity, and for each question the change that answers it."""
    latest: dict[tuple[str, str], Entry] = {}
    state, identity = None, "unknown"
    for firing, change in entries:
        about, detail = _about(change), change.detail
        if change.kind == "cleared":
            latest.pop(("alarm", detail["alarm"]), None)
        elif about and (change.kind != "renamed" or _is_by_operator(firing)):
            latest[about, detail.get("alarm", "")] = (firing, change)
        if about == "state" or change.kind == "created":
            state = detail.get("state", detail.get("value"))
        identity = detail.get("identity", identity)
    grounds = [(about, entry) for (about, _), entry in latest.items()]
    return state, identity, sorted(grounds, key=lambda ground: _ORDER.index(ground[0]))


def _about(change: Change) -> str | None:
    if change.kind == "correction":
        return _CORRECTED.get(change.detail["field"], "place")
    return "alarm" if change.kind == "alarm" else _QUESTIONS.get(change.kind)


def _is_by_operator(firing: Firing) -> bool:
    return _is_by_operator(firing.cause) if firing.cause else firing.trigger.event == "operator"


def _happening(firing: Firing, change: Change, zone: tzinfo) -> Happening:
    site, text = firing.site, describe_change(change.kind, change.detail)
    detail = {name: dict(value) if isinstance(value, dict) else value for name, value in change.detail.items()}
    where = site.rule, site.file, site.line, site.version
    return Happening(stamp(firing.time, zone), firing.time, change.kind, text, detail, *where)


def chain(firing: Firing | None, zone: tzinfo) -> Iterator[Step]:
    while firing:
        step, firing = step_back(firing, zone)
        yield step


def step_back(last: Firing, zone: tzinfo) -> tuple[Step, Firing | None]:
    """The step, and the firing that it rests on. A rule that waited has a firing for each side of the wait."""
    site, trigger, cause = last.site, last.trigger, last.cause
    shown = list(zip(site.labels, last.values, strict=True))
    while cause and cause.site.rule == site.rule and (cause.site.version, cause.trigger) == (site.version, trigger):
        shown[:0] = zip(cause.site.labels, cause.values, strict=True)
        cause = cause.cause
    values, units = _matched(shown, (trigger.piece, trigger.at), zone)
    when, where = (stamp(trigger.time, zone), trigger.time), (site.rule, site.layer, site.file, site.line)
    return Step(*when, *where, describe_trigger(trigger), trigger.signal, values, units, site.version), cause


def _matched(
    shown: Sequence[tuple[tuple[str, str], Any]], named: tuple[str | None, ...], zone: tzinfo
) -> tuple[dict[str, Any], dict[str, str]]:
    """A variable for what the trigger names already is written as that name: `t.pulse` becomes `kick.pulse`."""
    things = {label: value for (label, _), value in shown if value and value in named and label.isidentifier()}
    values: dict[str, Any] = {}
    units = {}
    for (written, unit), value in shown:
        owner, _, part = written.partition(".")
        is_repeat = isinstance(values.get(owner), dict) and part in values[owner]
        if written not in things and not is_repeat:
            label = "".join([things.get(word, word) for word in _words(written)])
            is_date = unit == "s" and isinstance(value, float) and _DATES_FROM_S < value < 1000 * _DATES_FROM_S
            is_shared = isinstance(value, dict | list)  # with the trace
            values[label] = stamp(value, zone) if is_date else deepcopy(value) if is_shared else value
            if unit:
                units[label] = "date" if is_date else unit
    return values, units


@lru_cache(4096)
def _words(label: str) -> list[str]:
    """Each word that could be a variable, and the text between them."""
    return re.split(r"((?<![.\w])\w+)", label)
