"""A tracker's intake with a journal: it goes on where that ends, and commits each input with its events."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from passline.course import Course, Frame, Input
from passline.engine.outages import RESTART
from passline.engine.signals import Value
from passline.engine.trace import Entry, Firing
from passline.events import Event, Publisher
from passline.intake import Intake
from passline.journal.database import store_errors
from passline.journal.replaying import Replayer, take_again
from passline.journal.retention import Retention
from passline.journal.writing import Journal
from passline.line import Line
from passline.replay.store import StoreError, StoreReader
from passline.session import Session

_SEAMLESS_SCANS = 2.5  # a restart that is no longer than this has missed nothing
_REMINDER_S = 60.0  # between two tellings of the rules that events are being lost


class _Resumed(NamedTuple):
    course: Course
    version: str  # of the rules that were running
    is_exact: bool
    is_as_before: bool  # the inputs after the last snapshot have given the same events again


class DurableIntake(Intake):
    def __init__(self, line: Line, folder: Path, retention: Retention | None) -> None:
        self._journal = Journal(folder, retention or Retention())
        self._is_torn = False  # an input was interrupted half way
        self._reminder_at = -math.inf
        try:
            self._go_on(line, self._resume(line))
        except BaseException:
            self._journal.close()
            raise

    def _resume(self, line: Line) -> _Resumed:
        """Under the rules that were running, if they can still be loaded."""
        functions = {name: each.call for name, each in line.program.functions.items() if not each.standard}
        with self._reader() as store:
            replayer = Replayer(store, functions, line)
            if not replayer.snapshots:
                return _Resumed(Course(Session(line)), line.version, True, True)
            last = replayer.snapshots[-1]
            course, publisher = replayer.open(last), Publisher(last.sequence)
            events = [event for given in replayer.inputs(last.input) for event in take_again(course, publisher, given)]
            is_as_before = list(map(_gist, events)) == list(map(_gist, store.events(last.sequence)))
        return _Resumed(course, last.version, replayer.is_exact, is_as_before)

    def _go_on(self, line: Line, resumed: _Resumed) -> None:
        journal, session = self._journal, resumed.course.session
        world, trace = session.world, session.world.trace
        # What has been stored under a number keeps it, whatever has been made of the inputs this time.
        world.last_serial = max(world.last_serial, journal.last_key)
        trace.count, trace.keeps_stories = max(trace.count - len(trace.fresh), journal.last_firing), False
        for firing in trace.fresh:
            firing.number = trace.count = trace.count + 1
        super().__init__(resumed.course, journal.sequence)
        self._resumed_at = world.clock.now if session.engine.started else None
        journal.learn_rules(session)
        if not (resumed.is_exact and resumed.is_as_before):
            journal.break_off(world.clock.now)
        self._collect()
        if not resumed.is_as_before:
            super().take(Input(world.clock.now, "journal_differs", {}))
        if resumed.version != line.version:
            self.reload(line, resumed.version)
        self.commit()

    def step(self, time: float, samples: Mapping[int, Value], frames: Sequence[Frame]) -> None:
        course, world = self.course, self.course.session.world
        if self._resumed_at is not None or RESTART in world.outages:
            self._pass_restart(time, bool(samples))
        news = course.news_in(samples, frames)
        with self._whole():
            course.step(time, samples, frames)
        if news or world.trace.fresh or time >= self._journal.tick_at:
            self._journal.add(Input(time, "step", news))
        self._collect()

    def _pass_restart(self, time: float, has_values: bool) -> None:
        """The line was out of sight from the last commit to the first values."""
        world = self.course.session.world
        seamless_s = _SEAMLESS_SCANS * world.program.plant.scan_s
        if self._resumed_at is not None and (world.outages or time > self._resumed_at + seamless_s):
            self._begin_restart()
        if has_values:
            self._resumed_at = None
        if (outage := world.outages.get(RESTART)) and (has_values or not outage.is_vital):
            self.take(Input(time, "source_back", {"source": RESTART}))

    def _begin_restart(self) -> None:
        self._resumed_at, lost = None, {"source": RESTART, "reason": None, "signals": None}
        self.take(Input(self.course.session.world.clock.now, "source_lost", lost))

    def take(self, given: Input) -> str | None:
        if self._resumed_at is not None:
            self._begin_restart()
        with self._whole():
            refusal = self.course.take(given)
        self._journal.add(given)
        self._collect()
        return refusal

    @contextmanager
    def _whole(self) -> Iterator[None]:
        """An input that is interrupted, as by Ctrl-C, can't be taken again to the same effect."""
        if self._is_torn:
            self._journal.break_off(self.course.session.world.clock.now)
        self._is_torn = True
        yield
        self._is_torn = False

    def reload(self, line: Line, was: str | None = None) -> None:
        super().reload(line, was)
        self._journal.add_reload(self.course.session)

    def _prepare(self, session: Session) -> None:
        self._journal.learn_rules(session)

    def _collect(self) -> list[Firing]:
        waiting = len(self._unsent)
        if firings := super()._collect():
            self._journal.add_firings(firings)
            if self._journal.last_kept is not None:
                del self._unsent[waiting:]
        return firings

    def commit(self, insist: bool = False) -> None:
        try:
            self._journal.commit(self.course.session, insist=insist)
        except StoreError:
            if self._journal.is_full:
                self._give_up_later_events()
            raise
        finally:
            self.fault = self._journal.fault
        super().commit()

    def _give_up_later_events(self) -> None:
        """The rules hear of it first, so that their alarm is the last event that is kept."""
        now = self.course.session.world.clock.now
        if self._journal.last_kept is None or now >= self._reminder_at:
            self._reminder_at = now + _REMINDER_S
            self.take(Input(now, "journal_full", {}))
            self._journal.keep_no_more(now)

    def close(self) -> None:
        with closing(self._journal):
            if not self._is_torn:
                self._journal.commit(self.course.session, snapshot=True, insist=True)

    def events_after(self, sequence: int, limit: int) -> list[Event]:
        with self._reader() as store:
            return store.events(sequence, limit)

    def bookmark(self, name: str) -> int:
        return self._journal.bookmark(name)

    def set_bookmark(self, name: str, sequence: int) -> None:
        self._journal.set_bookmark(name, sequence)

    def history(self, name: str) -> Iterable[Entry]:
        keys = [piece.key for piece in self.course.session.world.pieces.values() if piece.name == name]
        return self._stored_history(keys[-1] if keys else name)

    def _stored_history(self, piece: str | int) -> Iterator[Entry]:
        with self._reader() as store:
            yield from store.history(piece)

    @contextmanager
    def _reader(self) -> Iterator[StoreReader]:
        with closing(StoreReader(self._journal.path)) as store, store_errors(store.path, "read"):
            yield store


def _gist(event: Event) -> tuple[str, str, int | None]:
    return event.kind, event.subject, event.key
