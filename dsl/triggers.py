"""Checks the `when` line of a rule."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from passline.dsl import vocabulary as words
from passline.dsl.diagnostics import Problem, UnknownName
from passline.dsl.expressions import Scope
from passline.dsl.model import Detector, Equipment, Level, Signal
from passline.dsl.program import Expr, Join, Step, Test, Watch
from passline.dsl.syntax import Node
from passline.dsl.units import find_unit
from passline.dsl.values import fold, kind_of, operation, signal_type
from passline.dsl.vocabulary import COMMON_EVENT_FIELDS, EQUIPMENT_KINDS, SIGNAL_FIELDS, TIME, TRUTH, Type

_PIECE_EVENTS = {"becomes_trigger": "new_state", "enters_trigger": "entry", "leaves_trigger": "exit"}


class Trigger(NamedTuple):
    event: str
    steps: list[Step]
    watches: tuple[Watch, ...] = ()


def check_trigger(scope: Scope, node: Node, rule: str) -> Trigger:
    if node.kind == "signal_trigger":
        return _signal_trigger(scope, node, f"signal.{rule}")
    event = _PIECE_EVENTS.get(node.kind) or event_named(scope, node[0])
    scope.event_fields = {**COMMON_EVENT_FIELDS, **scope.program.events[event]}
    piece, place = node.parts[-2:]
    steps: list[Step] = [_bind(scope, piece, "piece", ("piece",))] if piece else []
    if node.kind == "becomes_trigger":
        steps.append(Test(_equals(scope, "state", scope.expect(place, words.STATE))))
    elif place.kind == "binder":
        steps.append(_bind(scope, place, "at", EQUIPMENT_KINDS))
    elif place:
        wanted = words.EQUIPMENT if node.kind == "event_trigger" else Type("area or table")
        steps.append(Test(_equals(scope, "at", scope.expect(place, wanted))))
    return Trigger(event, steps)


def event_named(scope: Scope, name: Node) -> str:
    if name.text not in scope.program.events:
        is_signal = name.text in scope.program.plant.signals
        advice = f"say what it does: `{name.text} rises`" if is_signal else "no rule emits it"
        known = [event for event in scope.program.events if "." not in event and not is_signal]
        raise UnknownName(name.span, "event", known, advice)
    return name.text


def declare_binder(scope: Scope, binder: Node, kinds: tuple[str, ...]) -> Expr:
    kind, name = binder
    if kind.text not in kinds:
        raise UnknownName(kind.span, "kind of thing for this place", kinds, f"expected {' or '.join(kinds)}")
    return scope.declare(name, Type("piece" if kind.text == "record" else kind.text))


def _equals(scope: Scope, field: str, value: Expr) -> Expr:
    assert scope.event_fields
    return operation("is", TRUTH, value, Expr("variable", scope.event_fields[field], f"event.{field}"))


def _bind(scope: Scope, binder: Node, field: str, kinds: tuple[str, ...]) -> Join:
    variable = declare_binder(scope, binder, kinds)
    return Join(variable, (_equals(scope, field, variable),))


def _signal_trigger(scope: Scope, node: Node, event: str) -> Trigger:
    watched, change = node
    scope.event_fields = dict(COMMON_EVENT_FIELDS)
    steps: list[Step] = [_bind(scope, watched[1], "at", tuple(SIGNAL_FIELDS))] if len(watched.parts) > 1 else []
    levels = list(_levels(scope, watched, change))
    signals = [scope.program.plant.signals[level.signal] for _, level in levels]
    kind = signal_type(signals[0]) if signals else words.TEXT if watched[0].text == "announcement" else words.NUMBER
    fields = {"value": kind, "previous": kind, "exact": TRUTH, "lasted": TIME}
    scope.program.events[event] = fields
    watches = tuple(
        _watch(scope, change, Watch(event, change.kind, level, 0.0, item and item.name), item, signal)  # type: ignore[arg-type]
        for (item, level), signal in zip(levels, signals, strict=True)
    )
    scope.event_fields = {**COMMON_EVENT_FIELDS, **fields}
    return Trigger(event, steps, watches)


def _levels(scope: Scope, watched: Node, change: Node) -> Iterator[tuple[Equipment | None, Level]]:
    plant, name = scope.program.plant, watched[0]
    if len(watched.parts) == 1:
        item = plant.equipment.get(name.text)
        if name.text in plant.signals and not isinstance(item, Detector):
            yield None, Level(name.text)
        elif isinstance(level := getattr(item, "signal", None), Level):
            yield item, level
        else:
            raise _unknown_signal(scope, name, change)
        return
    kind = watched[1][0].text
    if name.text not in SIGNAL_FIELDS[kind]:
        raise UnknownName(name.span, f"signal of {Type(kind)}", SIGNAL_FIELDS[kind])
    for item in plant.equipment.values():
        if kind_of(item).name == kind and (level := getattr(item, name.text)):
            yield item, Level(level) if isinstance(level, str) else level


def _unknown_signal(scope: Scope, name: Node, change: Node) -> UnknownName:
    """A threshold in a unit that the nearest name does not have speaks for a new signal, not for a misspelt one."""
    threshold = change[0] if len(change.parts) == 2 else None
    unit = find_unit(threshold[1].text) if threshold and threshold.kind == "literal" and threshold[1] else None
    signals = scope.program.plant.signals
    known = [signal.name for signal in signals.values() if not unit or signal.dimension == unit.dimension]
    kind = f" in {threshold[1].text}" if threshold and unit else " is number" if threshold else ""
    return UnknownName(name.span, "signal", known, f"declare it: `signal {name.text}{kind}`")


def _watch(scope: Scope, change: Node, watch: Watch, item: Equipment | None, signal: Signal) -> Watch:
    if change.kind == "changes":
        return watch
    *threshold, duration = change.parts
    if duration:
        watch = replace(watch, duration_s=_fixed(scope, duration, TIME, item))
        if watch.duration_s < 0:
            raise Problem(duration.span, "this must be zero or more")
    if change.kind in ("stalls", "resumes"):
        return watch
    if signal.kind == "text":
        raise Problem(change.span, f"{signal.name} is text, so it neither rises nor falls", "write `changes`")
    if any(threshold):
        if signal.kind == "bit":
            hint = f"leave the threshold out, or give the signal a unit: `signal {signal.name} in UNIT`"
            raise Problem(threshold[0].span, f"{signal.name} is a bit, so it has no threshold", hint)
        return replace(watch, level=Level(signal.name, _fixed(scope, threshold[0], signal_type(signal), item)))
    if signal.kind == "number" and item is None:
        raise Problem(change.span, f"{signal.name} is {signal_type(signal)}", "say what it goes `above` or `below`")
    return watch


def _fixed(scope: Scope, node: Node, wanted: Type, item: Equipment | None) -> Any:
    try:
        return fold(scope.expect(node, wanted), item) or 0.0
    except LookupError:
        hint = "use numbers, settings and what the equipment declares"
        raise Problem(node.span, "this must be known before the line runs", hint) from None
