"""The loop at the centre: samples become events, CLIPS decides on each, and its actions are carried out.

All the rules offered one event see the line as it was when the event came. Their actions follow in the order in
which they fired, and the events that those emit wait their turn. This makes the outcome independent of Rete's order.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from passline.dsl.clips_rules import event_template
from passline.dsl.compiler import Compiled
from passline.dsl.outside_events import REFUSAL
from passline.dsl.program import Program, Wait
from passline.dsl.vocabulary import ENGINE_EVENTS
from passline.engine.bridge import Bridge
from passline.engine.calls import bind_functions, watch_peaks
from passline.engine.firings import Executor
from passline.engine.motion.lookout import look_ahead
from passline.engine.signals import Value, Watcher
from passline.engine.things import Event
from passline.engine.trace import Firing, Site, Trigger
from passline.engine.waits import Waiting, Waits
from passline.engine.world import World

MAX_DEPTH = 1000  # events in a row at one instant
MAX_QUEUE = 100_000
_INSTANT_S = 1e-3
_COMMON = ("piece", "at", "time", "spread", "now")  # what every event has
_OUTSIDE = ("operator", "reload")  # what begins a chain of firings, and is no rule


class Fault(Exception):
    """A rule could not be carried through. The others have gone on without it."""


class Engine:
    def __init__(
        self, program: Program, compiled: Compiled, version: str = "", restore: "Restore | None" = None
    ) -> None:
        """`restore` may put an earlier state in place of the blank one, before the rules are told of it."""
        self.stages, self.templates, self.version = compiled.stages, compiled.templates, version
        templates = {rule.event: event_template(rule.event) for rule in program.rules}
        self._offered = {
            event: (template, _sources(compiled.templates[template])) for event, template in templates.items()
        }
        self._awaited = {step.unless or "" for rule in program.rules for step in rule.steps if isinstance(step, Wait)}
        self._awaited.add(REFUSAL)
        self.world = world = World(program, self._offered.keys() | self._awaited)
        self.started = False
        self.faults: list[Fault] = []
        self.clock, self.channels = world.clock, list(world.channels.values())
        self.waits = Waits(world, self._resume)
        watch_peaks(world, compiled.calls)
        self.watchers = list(_watchers(world))
        self._refusal: str | None = None
        if restore:
            restore(self)
        self._executor = Executor(self.world, compiled.stages, version, self.waits, self._fail)
        outside = [Site(len(self.stages) + n, name, 0, "", 0, (), version) for n, name in enumerate(_OUTSIDE)]
        self.sites = [*self._executor.sites, *outside]
        self.world.connect(Bridge(compiled, bind_functions(self.world, compiled.calls, self._function_failed)))

    def feed(self, times: Iterable[float], signals: Iterable[int], values: Iterable[Value]) -> None:
        """Samples in time order; `signals` are places in `channels`."""
        clock, channels, queue, stirred = self.clock, self.channels, self.world.queue, self.world.stirred
        for time, signal, value in zip(times, signals, values):  # noqa: B905 - a keyword doubles the cost of a zip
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

    def begin_outside(self, cause: str, piece: str | None, at: str | None, value: object) -> Firing:
        """An entry in the trace for what an operator or a reload did, for the rules' firings to rest on."""
        world, site = self.world, self.sites[len(self.stages) + _OUTSIDE.index(cause)]
        trigger = Trigger(cause, self.clock.now, piece, at, None, value, "")
        world.firing = world.trace.begin(self.clock.now, site, trigger, [], None)
        return world.firing

    def put_to_rules(self, event: Event) -> str | None:
        """Offers an event from outside. Gives the reason, if a rule refused it."""
        self._refusal = None
        self.world.emit(event)
        self.finish_instant()
        return self._refusal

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
            if event.name in self._awaited:
                self.waits.cancel(event)
                if event.name == REFUSAL:
                    self._refusal = event.fields.get("reason") or "no reason was given"
            if offered := self._offered.get(event.name):
                template, slots = offered
                fields, common = event.fields, (event.piece, event.at, event.time, event.spread, self.clock.now, None)
                values = [fields.get(name, common[place]) for name, place in slots]
                if reports := world.bridge.offer(template, values):
                    self._executor.carry_out(reports, event, event.cause)
        world.depth = 0
        if world.ended:
            world.forget_ended()

    def _resume(self, waiting: Waiting) -> None:
        stage, now = self.stages[waiting.stage], self.clock.now
        self.world.depth = waiting.depth + 1 if now - waiting.firing.time < _INSTANT_S else 0
        if self.world.depth > MAX_DEPTH:
            self._break_loop(waiting.firing)
            return
        values = [now if slot == "event.now" else waiting.values[slot] for slot in self.templates[stage.template]]
        if reports := self.world.bridge.offer(stage.template, values):
            self._executor.carry_out(reports, waiting.event, waiting.firing)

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
        self._fail((firing or recent[-1]).site.number, f"{_loop(names)} without end")


Restore = Callable[[Engine], None]


def _sources(slots: list[str]) -> list[tuple[str, int]]:
    """For each slot, the event's field that fills it, and its place among the common values or else just after them."""
    names = [slot.removeprefix("event.") for slot in slots]
    return [(name, (*_COMMON, name).index(name)) for name in names]


def _watchers(world: World) -> Iterator[Watcher]:
    for watch in (watch for rule in world.program.rules for watch in rule.watches):
        at, channel = world.equipment.get(watch.equipment or ""), world.channels[watch.level.signal]
        yield Watcher(watch, at, channel, world.clock, world.trust, world.emit)


def _loop(rules: list[str]) -> str:
    return f"the rules {', '.join(rules)} set each other off" if len(rules) > 1 else "it sets itself off"
