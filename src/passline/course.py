"""All that can happen to a line, input by input. A tracker and the replay of its journal both go through here."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from passline.corrections import Correction, event_for
from passline.engine import outages
from passline.engine.handover.giving import hand_over
from passline.engine.handover.taking import Taker
from passline.engine.operating import operate
from passline.engine.signals import Value
from passline.engine.things import Event
from passline.line import Line
from passline.session import Session

if TYPE_CHECKING:
    from passline.perception.cameras.watch import Box

Frame = tuple[str, float, Sequence["Box"], Any]  # camera, stamp, boxes and appearances


class Input(NamedTuple):
    """`data` is plain, and is kept as JSON. docs/durability.md has each kind's."""

    time: float
    kind: str
    data: dict[str, Any]


class Course:
    def __init__(self, session: Session) -> None:
        self.session = session

    def step(self, time: float, samples: Mapping[int, Value], frames: Sequence[Frame]) -> None:
        engine = self.session.engine
        engine.advance(time)
        if samples:
            engine.feed([time] * len(samples), samples, samples.values())
        for frame in frames:
            self.session.see(*frame)

    def news_in(self, samples: Mapping[int, Value], frames: Sequence[Frame]) -> dict[str, Any]:
        """What must be kept of a step that is about to be taken: each change, and when its signal was last read."""
        channels = self.session.engine.channels
        changes = [
            (channel.signal.name, value, channel.sampled_at, channel.gap_s)
            for index, value in samples.items()
            if value != (channel := channels[index]).value
        ]
        return ({"samples": changes} if changes else {}) | ({"frames": frames} if frames else {})

    def take(self, given: Input) -> str | None:
        """Gives the reason, if it was a correction and a rule refused it."""
        (time, kind, data), engine = given, self.session.engine
        if kind == "step":
            self._step_again(time, data)
            return None
        engine.advance(time)
        match kind:
            case "correction":
                record = {name: value for name, value in data.items() if name != "picture"}
                return operate(engine, event_for(engine.world, Correction(**data)), record)
            case "source_lost":
                outages.source_lost(engine, **data)
            case "source_back":
                outages.source_back(engine, **data)
            case "camera_lost":
                outages.camera_lost(engine, **data)
            case "journal_differs" | "journal_full":
                engine.put_to_rules(Event(kind, None, None, time))
        return None

    def _step_again(self, time: float, data: dict[str, Any]) -> None:
        """JSON has null for a number that is not finite."""
        engine, samples = self.session.engine, {}
        for name, value, sampled_at, gap_s in data.get("samples", ()):
            if channel := engine.world.channels.get(name):
                channel.sampled_at = -math.inf if sampled_at is None else sampled_at
                channel.gap_s = math.inf if gap_s is None else gap_s
                samples[engine.channels.index(channel)] = value
        frames: list[Any] = [
            (camera, stamp, list(map(_numbers, boxes)), looks and [look and _numbers(look) for look in looks])
            for camera, stamp, boxes, looks in data.get("frames", ())
            if camera in engine.world.equipment
        ]
        self.step(time, samples, frames)

    def reload(self, line: Line, prepare: Callable[[Session], None] = lambda _: None, was: str | None = None) -> None:
        """If the line has no place for a piece, or `prepare` raises, the old rules go on untouched."""
        old = self.session.engine
        taker = Taker(hand_over(old), old.world.trace, {firing.number: firing for firing in old.waits.firings()})
        session = Session(line, taker.restore)
        prepare(session)
        self.session = session
        session.engine.faults = old.faults
        if old.started:
            finish_handover(session, taker, was or old.version)


def finish_handover(session: Session, taker: Taker, was: str | None = None) -> None:
    """With `was`, the version of the rules before, it is told as an event."""
    engine, world = session.engine, session.world
    engine.begin_outside("reload", None, None, engine.version)
    if was is not None:
        world.record("reloaded", world.line, version=engine.version, was=was, dropped=sorted(set(taker.dropped)))
    taker.finish()
    if was is None and len(world.trace.fresh) == 1:  # nothing rests on it, so later firings keep their numbers
        world.trace.count -= len(world.trace.take())


def _numbers(values: Sequence[float | None]) -> tuple[float, ...]:
    return tuple(math.nan if value is None else value for value in values)
