"""The loop at the centre: samples become events, CLIPS decides on each, and its actions are carried out.

All the rules offered one event see the line as it was when the event came. Their actions follow in the order in
which they fired, and the events that those emit wait their turn. This makes the outcome independent of Rete's order.
"""

import dataclasses
from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import Any

from passline.dsl import units
from passline.dsl.clips_rules import Stage, event_template
from passline.dsl.compiler import Compiled
from passline.dsl.program import Expr, Program, Wait
from passline.dsl.rules import NEW_PIECE
from passline.dsl.vocabulary import ENGINE_EVENTS
from passline.engine.actions import OPTIONAL, ActionError, Actions
from passline.engine.bridge import Bridge, Report
from passline.engine.calls import bind_functions
from passline.engine.motion.lookout import look_ahead
from passline.engine.signals import Value, Watcher
from passline.engine.things import Event, Piece, Thing
from passline.engine.trace import Firing, Site, Trigger
from passline.engine.waits import Waiting, Waits
from passline.engine.world import World

MAX_DEPTH = 1000  # events in a row at one instant
MAX_QUEUE = 100_000
_INSTANT_S = 1e-3


class Fault(Exception):
    """A rule could not be carried through. The others have gone on without it."""


class Engine:
    def __init__(self, program: Program, compiled: Compiled) -> None:
        self._stages, self._templates = compiled.stages, compiled.templates
        self.sites = [_site(number, stage) for number, stage in enumerate(compiled.stages)]
        self._offered = {rule.event: event_template(rule.event) for rule in program.rules}
        awaited = {step.unless for rule in program.rules for step in rule.steps if isinstance(step, Wait)}
        self.world = world = World(program, self._offered.keys() | awaited)
        self._units = {name: units.symbol(signal.dimension) for name, signal in program.plant.signals.items()}
        self.started = False
        self.faults: list[Fault] = []
        self.clock, self.channels = world.clock, list(world.channels.values())
        self._actions, self._waits = Actions(world), Waits(world, self._resume)
        world.bridge = Bridge(compiled, bind_functions(world, self._function_failed))
        world.bridge.add([world.line, *world.equipment.values()])
        for watch in (watch for rule in program.rules for watch in rule.watches):
            at, channel = world.equipment.get(watch.equipment or ""), world.channels[watch.level.signal]
            Watcher(watch, at, channel, world.clock, world.trust, world.emit)

    def feed(self, times: Iterable[float], signals: Iterable[int], values: Iterable[Value]) -> None:
        """Samples in time order; `signals` are places in `channels`."""
        clock, channels, queue, stirred = self.clock, self.channels, self.world.queue, self.world.stirred
        for time, signal, value in zip(times, signals, values, strict=True):
            if time > clock.next_due or not self.started:
                self.advance(time)
            clock.now = time
            channels[signal].sample(time, value)
            if queue or stirred:
                self.finish_instant()

    def advance(self, time: float) -> None:
        """Runs what is due before `time`. What is due at `time` itself waits for the samples of that time."""
        clock = self.clock
        if not self.started:
            clock.now, self.started = time, True
            for piece in self.world.program.plant.starting_pieces:
                fields = {field: getattr(piece, field) for field in ENGINE_EVENTS["stock"]}
                self.world.emit(Event("stock", None, self.world.equipment[piece.area], time, fields=fields))
            self.finish_instant()
        while clock.next_due < time:
            clock.run_next()
            self.finish_instant()
        clock.now = time

    def finish_instant(self) -> None:
        world = self.world
        queue, stirred = world.queue, world.stirred
        while queue or stirred:
            if not queue:
                track = next(iter(stirred))
                del stirred[track]
                look_ahead(track)
                continue
            event = queue.popleft()
            world.depth = event.depth
            if event.depth > MAX_DEPTH or len(queue) > MAX_QUEUE:
                self._break_loop(event.cause)
                continue
            self._waits.cancel(event)
            if template := self._offered.get(event.name):
                self._carry_out(world.bridge.offer(template, self._slots(template, event)), event, event.cause)
        world.depth = 0
        if world.ended:
            world.forget_ended()

    def _slots(self, template: str, event: Event) -> list[Any]:
        values, now = [], self.clock.now
        for slot in self._templates[template]:
            name = slot[6:]  # after "event."
            values.append(
                getattr(event, name) if name in _OWN_FIELDS else now if name == "now" else event.fields.get(name)
            )
        return values

    def _resume(self, waiting: Waiting) -> None:
        stage, now = self._stages[waiting.stage], self.clock.now
        self.world.depth = waiting.depth + 1 if now - waiting.firing.time < _INSTANT_S else 0
        if self.world.depth > MAX_DEPTH:
            self._break_loop(waiting.firing)
            return
        values = [now if slot == "event.now" else waiting.values[slot] for slot in self._templates[stage.template]]
        self._carry_out(self.world.bridge.offer(stage.template, values), waiting.event, waiting.firing)

    def _carry_out(self, reports: list[Report], event: Event, cause: Firing | None) -> None:
        if not reports:
            return
        world, actions = self.world, self._actions
        piece, at = event.piece and event.piece.name, event.at and event.at.name
        trigger = Trigger(event.name, event.time, piece, at, event.signal, *self._reading(event))
        actions.event = event
        for number, sent in reports:
            stage = self._stages[number]
            shown = [v if type(v := sent[place]) is float else _for_trace(v) for _, place in stage.shown]
            firing = world.firing = world.trace.begin(self.clock.now, self.sites[number], trigger, shown, cause)
            if stage.wait:
                limit, of, where = (sent[a] if isinstance(a, int) else a.value for a in stage.arguments[0])
                values = {text[1:]: value for text, value in zip(stage.sent, sent, strict=True)}
                waiting = Waiting(number + 1, event, firing, values, world.depth)
                self._attempt(number, partial(self._waits.begin, waiting, stage.wait, limit, of, where))
                continue
            for action, places in zip(stage.rule.actions, stage.arguments, strict=True):
                arguments = [sent[a] if isinstance(a, int) else self._constant(a) for a in places]
                if _can_act(action.name, arguments):
                    actions.action = action
                    self._attempt(number, partial(getattr(actions, action.name), *arguments))
            actions.new_piece = None

    def _reading(self, event: Event) -> tuple[Any, str]:
        return (event.fields["value"], self._units[event.signal]) if event.signal else (None, "")

    def _constant(self, expr: Expr) -> Any:
        return self._actions.new_piece if expr.value is NEW_PIECE.value else expr.value

    def _attempt(self, stage: int, action: partial[None]) -> None:
        try:
            action()
        except ActionError as error:
            self._fail(stage, str(error))

    def _function_failed(self, stage: int, name: str, error: Exception) -> None:
        self._fail(stage, f"{name}() raised {type(error).__name__}: {error}").__cause__ = error

    def _fail(self, stage: int, reason: str) -> Fault:
        site = self.sites[stage]
        self.faults.append(fault := Fault(f"{site.file}:{site.line}: in rule {site.rule}, {reason}"))
        return fault

    def _break_loop(self, firing: Firing | None) -> None:
        recent = [f for f in self.world.trace.fresh[-2 * MAX_QUEUE :] if f.time >= self.clock.now - 1]
        names = [name for name, count in Counter(firing.site.rule for firing in recent).items() if count > 20]
        looping = set(names)
        kept = [event for event in self.world.queue if not event.cause or event.cause.site.rule not in looping]
        self.world.queue.clear()
        self.world.queue.extend(kept)
        self._fail((firing or recent[-1]).site.number, f"the rules {', '.join(names)} set each other off without end")


_OWN_FIELDS = frozenset(("piece", "at", "time", "spread"))


def _can_act(name: str, arguments: list[Any]) -> bool:
    for index, value in enumerate(arguments):
        if value is None:
            if index not in OPTIONAL.get(name, ()):
                return False
        elif type(value) is Piece and value.ended is not None and name != "emit":
            return False
    return True


def _for_trace(value: Any) -> Any:
    if isinstance(value, Thing):
        return value.name
    if dataclasses.is_dataclass(value):
        describe = getattr(value, "for_trace", None)
        parts = ((field.name, getattr(value, field.name)) for field in dataclasses.fields(value))
        return describe() if describe else {k: v if isinstance(v, float | bool | None) else str(v) for k, v in parts}
    return value


def _site(number: int, stage: Stage) -> Site:
    rule = stage.rule
    labels = tuple((_label(expr), units.symbol(expr.type.dimension)) for expr, _ in stage.shown)
    return Site(number, rule.name, rule.layer, rule.span.source.name, rule.span.line, labels)


def _label(expr: Expr) -> str:
    return " ".join(expr.span.text.split()) if expr.span else str(expr.value)
