"""Carrying out what CLIPS reports: each firing goes into the trace, and then its actions are done."""

import dataclasses
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from passline.dsl import units
from passline.dsl.clips_rules import Stage
from passline.dsl.program import NEW_PIECE, Action, Expr
from passline.engine.actions import OPTIONAL, ActionError, Actions
from passline.engine.bridge import Report
from passline.engine.things import Event, Piece, Thing
from passline.engine.trace import Firing, Site, Trigger, new_tuple
from passline.engine.waits import Waiting, Waits
from passline.engine.world import World

_NEW = -1  # the place of the piece that a rule has just made
_PLAIN = frozenset((float, bool, str, type(None)))

Pick = Callable[[list[Any]], Sequence[Any]]


class _Call(NamedTuple):
    """Places are among the values sent, the stage's constants and the new piece."""

    action: Action
    method: Callable[..., Piece | None]  # it returns the piece that it made, if any
    arguments: Pick
    required: list[int]
    pieces: list[int]


class _Plan(NamedTuple):
    stage: Stage
    site: Site
    shown: Pick
    constants: list[Any]
    calls: list[_Call]


class Executor:
    def __init__(
        self, world: World, stages: Sequence[Stage], version: str, waits: Waits, fail: Callable[[int, str], object]
    ) -> None:
        self._world, self._version, self._waits, self._fail = world, version, waits, fail
        self._actions = Actions(world)
        self._plans = [self._plan(number, stage) for number, stage in enumerate(stages)]
        self.sites = [plan.site for plan in self._plans]
        self._units = {name: units.symbol(signal.dimension) for name, signal in world.program.plant.signals.items()}

    def _plan(self, number: int, stage: Stage) -> _Plan:
        rule, constants, calls = stage.rule, [], []
        for action, arguments in zip(() if stage.wait else rule.actions, stage.arguments, strict=False):
            if action.name == "stop" or self._is_unheard(action):
                continue
            places = []
            for argument in arguments:
                if isinstance(argument, Expr) and argument != NEW_PIECE:
                    constants.append(argument.value)
                    places.append(len(stage.sent) + len(constants) - 1)
                else:
                    places.append(argument if isinstance(argument, int) else _NEW)
            required = [index for index in range(len(places)) if index not in OPTIONAL.get(action.name, ())]
            pieces = [index for index in required if action.arguments[index].type.name == Piece.KIND]
            method = getattr(self._actions, action.name)
            calls.append(
                _Call(action, method, _picker(places), [places[i] for i in required], [places[i] for i in pieces])
            )
        labels = tuple((_label(expr), units.symbol(expr.type.dimension)) for expr, _ in stage.shown)
        site = Site(number, rule.name, rule.layer, rule.span.source.name, rule.span.line, labels, self._version)
        return _Plan(stage, site, _picker([place for _, place in stage.shown]), [*constants, None], calls)

    def _is_unheard(self, action: Action) -> bool:
        """The standard rules emit some events only in case a plant's rules want them."""
        is_standard = action.span is not None and action.span.source.standard
        return action.name == "emit" and is_standard and action.words[0] not in self._world.heard

    def carry_out(self, reports: list[Report], event: Event, cause: Firing | None) -> None:
        world, actions, signal = self._world, self._actions, event.signal
        value, unit = (event.fields["value"], self._units[signal]) if signal else (None, "")
        piece, at = event.piece.name if event.piece else None, event.at.name if event.at else None
        trigger = new_tuple(Trigger, (event.name, event.time, piece, at, signal, value, unit))
        actions.event = event
        for number, values in reports:
            stage, site, shown, constants, calls = self._plans[number]
            matched = [
                v if type(v) in _PLAIN else v.name if isinstance(v, Thing) else for_trace(v) for v in shown(values)
            ]
            world.firing = world.trace.begin(world.clock.now, site, trigger, matched, cause)
            if stage.wait:
                self._begin_wait(number, stage, values, event)
                continue
            values += constants
            for actions.action, method, arguments, required, pieces in calls:
                if _can_act(values, required, pieces):
                    try:
                        values[_NEW] = method(*arguments(values)) or values[_NEW]
                    except ActionError as error:
                        self._refuse(number, error)

    def _refuse(self, number: int, error: ActionError) -> None:
        """In a standard rule it means that an earlier rule has just moved the piece, which is no reason to stop."""
        if self._plans[number].stage.rule.span.source.standard:
            self._world.record("skipped", self._world.line, reason=str(error))
        else:
            self._fail(number, str(error))

    def _begin_wait(self, number: int, stage: Stage, sent: list[Any], event: Event) -> None:
        assert stage.wait
        limit, piece, at = (sent[place] if isinstance(place, int) else place.value for place in stage.arguments[0])
        values = {text[1:]: value for text, value in zip(stage.sent, sent, strict=True)}
        unless = (stage.wait.unless, piece, at)
        waiting = Waiting(number + 1, event, self._world.firing, values, self._world.depth, unless)
        try:
            self._waits.begin(waiting, stage.wait, limit)
        except ActionError as error:
            self._fail(number, str(error))


def _picker(places: list[int]) -> Pick:
    """`itemgetter` gives one item bare, and takes no fewer."""
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1 or None) if places else slice(0))


def _can_act(values: list[Any], required: list[int], pieces: list[int]) -> bool:
    """An action on something unknown, or on a piece that has just ended, does nothing."""
    for place in required:
        if values[place] is None:
            return False
    for place in pieces:  # noqa: SIM110 - a generator would double the cost of the commonest call
        if values[place].ended is not None:
            return False
    return True


def for_trace(value: Any) -> Any:
    if isinstance(value, Thing):
        return value.name
    if describe := getattr(value, "for_trace", None):
        return describe()
    if dataclasses.is_dataclass(value):
        parts = ((field.name, getattr(value, field.name)) for field in dataclasses.fields(value))
        return {name: part if isinstance(part, float | bool | None) else str(part) for name, part in parts}
    return value


def _label(expr: Expr) -> str:
    return " ".join(expr.span.text.split()) if expr.span else str(expr.value)
