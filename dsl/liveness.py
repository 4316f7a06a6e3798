"""Finds rules that can never fire and states that no piece can reach."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from passline.dsl import vocabulary as words
from passline.dsl.model import Plant, Stand
from passline.dsl.names import Names
from passline.dsl.outside_events import OUTSIDE_EVENTS
from passline.dsl.program import Expr, Join, Rule, Test, Wait
from passline.dsl.values import fold, kind_of

_EVENT_PLACES = {
    "stock": ("area",),
    "entry": ("area", "table"),
    "exit": ("area", "table"),
    "arrival": ("stand",),
    "departure": ("stand",),
    "standstill": ("area",),
    "queueing": ("area",),
    "run_off": ("area",),
    "overdue": ("detector",),
    **dict.fromkeys(("sighting", "sole_sighting", "vacancy", "frames", "no_frames"), ("camera",)),
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "is": "is"}


def dead_rules(plant: Plant, rules: Sequence[Rule]) -> dict[str, str]:
    """Why each rule that can never fire can't."""
    kinds = {"piece", *(kind_of(item).name for item in plant.equipment.values())}
    dead = {rule.name: reason for rule in rules if (reason := _impossible(rule, kinds))}
    places: dict[str, set[str]] = defaultdict(set, {event: {"equipment"} for event in OUTSIDE_EVENTS})
    for event in words.ENGINE_EVENTS:
        if found := set(_EVENT_PLACES.get(event, ("piece",))) & kinds:
            places[event] = found
    if "caster" in kinds:
        places.update({event: {"caster"} for event in words.CASTER_EVENTS})
    waiting = [rule for rule in rules if rule.name not in dead]
    while woken := [rule for rule in waiting if rule.watches or _heard(rule, places, plant)]:
        names = {rule.name for rule in woken}
        waiting = [rule for rule in waiting if rule.name not in names]
        for action in (action for rule in woken for action in rule.actions if action.name == "emit"):
            at = action.arguments[1]
            places[action.words[0]].add(at.value if at.op == "equipment" else at.type.name)
    for rule in waiting:
        where = "there" if places.get(rule.event) else "on this line"
        dead[rule.name] = "no equipment has that signal" if "." in rule.event else f"nothing emits {rule.event} {where}"
    return dead


def _heard(rule: Rule, places: dict[str, set[str]], plant: Plant) -> bool:
    emitted = places.get(rule.event)
    if not emitted or "equipment" in emitted:
        return bool(emitted)
    for condition in _conditions(rule):
        if condition.value == "is" and condition.arguments[1].value == "event.at":
            place = condition.arguments[0]
            if place.op == "equipment":
                return bool({place.value, place.type.name} & emitted)
            named = {kind_of(plant.equipment[name]).name for name in emitted if name in plant.equipment}
            return place.type.name in emitted | named
    return True


def _conditions(rule: Rule) -> Iterator[Expr]:
    """Those that must all hold at one instant: the ones before the first wait."""
    pending: list[Expr] = []
    for step in rule.steps:
        if isinstance(step, Test):
            pending.append(step.condition)
        elif isinstance(step, Join) and not step.negated:
            pending.extend(step.conditions)
        elif isinstance(step, Wait):
            break
    for condition in pending:
        if condition.op == "operator" and condition.value == "and":
            pending.extend(condition.arguments)
        elif condition.op in ("operator", "constant"):
            yield condition


def _impossible(rule: Rule, kinds: set[str]) -> str | None:
    for step in rule.steps:
        if isinstance(step, Join) and not step.negated and step.variable.type.name not in kinds:
            return f"this line has no {step.variable.type.name}"
    required: dict[Expr, list[tuple[str, object]]] = defaultdict(list)
    for condition in _conditions(rule):
        with suppress(LookupError):
            if not fold(condition):
                return "one of its conditions is always false"
        if condition.op == "operator" and condition.value in _MIRRORED:
            left, right = condition.arguments
            for subject, sign, other in ((left, condition.value, right), (right, _MIRRORED[condition.value], left)):
                if other.op in ("constant", "equipment") and other.value is not None:
                    required[subject].append((sign, other.value))
    return "its conditions contradict each other" if any(map(_contradictory, required.values())) else None


def _contradictory(bounds: list[tuple[str, object]]) -> bool:
    if len({value for sign, value in bounds if sign == "is"}) > 1:
        return True
    numbers = [(sign, value) for sign, value in bounds if isinstance(value, float)]
    lows = [math.nextafter(value, math.inf) if sign == ">" else value for sign, value in numbers if "<" not in sign]
    highs = [math.nextafter(value, -math.inf) if sign == "<" else value for sign, value in numbers if ">" not in sign]
    return max(lows, default=-math.inf) > min(highs, default=math.inf)


def report_unreachable_states(names: Names, rules: Sequence[Rule], excused: set[str]) -> None:
    plant = names.plant
    given = {piece.state for piece in plant.starting_pieces}
    for item in plant.equipment.values():
        given |= {item.during, item.after} if isinstance(item, Stand) else {getattr(item, "state", None)}
    for action in (action for rule in rules for action in rule.actions):
        given |= {part.value for argument in action.arguments for part in argument.walk() if part.type == words.STATE}
    for state in plant.transitions.keys() - given - excused:
        hint = f"say `becomes {state}` on a transfer, a saw or in a rule, or take it out of `states`"
        names.report.add(names.spans[state], f"no piece can ever be {state}", hint)
