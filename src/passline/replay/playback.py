"""Feeds a recording's samples and frames to a session, in the order of time."""

import gc
import heapq
import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from passline.engine.trace import Firing
from passline.events import RuleError
from passline.perception.signals import Batch, RecordingError
from passline.replay.inputs import Frame, Recording
from passline.session import Session

if TYPE_CHECKING:
    from passline.replay.screening import Screening

LONGEST_SILENCE_S = 31 * 86_400.0  # a longer one is a wrong date, and would fill the disk with positions
_FIRINGS_A_SWEEP = 40_000  # ended pieces leave cycles, and commands have Python look for those very seldom


class Playback:
    """A subclass may look on at each multiple of `every_s`, and at each frame. `videos` must be open."""

    def __init__(self, session: Session, recording: Recording, videos: "Screening | None", every_s: float) -> None:
        self._session, self._recording, self._videos, self._every_s = session, recording, videos, every_s
        self._engine, self._world = session.engine, session.world
        self._world.trace.keeps_stories = False
        self._frames: Iterator[tuple[float, str, Any]] = recording.frames()
        self._frame: tuple[float, str, Any] | None = None
        self._tick, self._tick_at = 0, -math.inf
        self._start, self._unswept = math.inf, 0

    def play(self) -> Iterator[Batch | None]:
        """Gives each batch of samples when it has been fed, and None for each frame that comes after them all."""
        if signals := self._recording.signals:
            for batch in self._recording.batches():
                if batch.times and not self._engine.started:
                    self._begin(batch.times[0])
                self._feed(batch)
                yield batch
            if not self._engine.started:
                raise self._recording.missing_tags or RecordingError("the recording has no samples")
            last_time = signals.last_time or self._engine.clock.now
            self._catch_up(math.nextafter(last_time, math.inf))
            self._engine.advance(max(self._engine.clock.now, last_time))
            if self._videos:
                self._videos.keep_to(-math.inf, last_time)
        else:
            self._begin(-math.inf)
        while frame := self._frame:
            if self._videos and type(frame[2]) is not list and self._videos.is_dropped(frame[2]):
                self._frame = next(self._frames, None)
            else:
                self._catch_up(math.nextafter(frame[0], math.inf))
                yield None
        if not self._engine.started:
            raise RecordingError("\n".join(self._videos.faults) if self._videos else "the recording has no frames")

    def take_firings(self) -> list[Firing]:
        if self._engine.faults:
            raise RuleError(str(self._engine.faults[0])) from self._engine.faults[0].__cause__
        self._unswept += len(self._world.trace.fresh)
        if self._unswept > _FIRINGS_A_SWEEP:
            self._unswept = 0
            gc.collect()
        return self._world.trace.take()

    def _begin(self, first_signal: float) -> None:
        if self._videos:
            self._videos.keep_to(first_signal, math.inf)
            self._frames = heapq.merge(self._frames, self._videos.frames(), key=itemgetter(0))
        self._frame = next(self._frames, None)

    def _feed(self, batch: Batch) -> None:
        times, done = batch.times, 0
        while done < len(times):
            self._catch_up(times[done])
            until = bisect_right(times, min(self._tick_at, self._frame[0] if self._frame else math.inf), done)
            self._engine.feed(times[done:until], batch.signals[done:until], batch.values[done:until])
            done = until

    def _catch_up(self, time: float) -> None:
        """Takes the frames and the ticks that come before `time`."""
        if self._tick_at == -math.inf:
            self._start = min(time, self._frame[0] if self._frame else time)
            self._tick = math.ceil(self._start / self._every_s)
            self._tick_at = self._tick * self._every_s
        if time - self._tick_at > LONGEST_SILENCE_S:
            raise RecordingError(
                f"the recording is silent for {(time - self._tick_at) / 86_400:.0f} days: is a date wrong?"
            )
        while True:
            frame = self._frame
            if frame and frame[0] < time and frame[0] <= self._tick_at:
                if self._videos and type(frame[2]) is not list:
                    self._saw(self._videos.see(*frame))
                else:
                    self._session.see(frame[1], frame[0], frame[2])
                    self._saw((frame,))
                self._frame = next(self._frames, None)
            elif self._tick_at < time:
                self._engine.advance(self._tick_at)
                self._look(self._tick_at)
                self._tick += 1
                self._tick_at = self._tick * self._every_s
            else:
                return

    def _saw(self, frames: Sequence[Frame]) -> None:
        """The boxes that the tracker has just been given."""

    def _look(self, time: float) -> None:
        """The engine has come to a tick."""


def viewing(
    starts: dict[str, str] | None = None, fps: float | None = None, annotate: bool = False, model: Path | None = None
) -> "Screening":
    """It needs the `vision` extra, so it is made only for a recording that has videos."""
    from passline.replay.footage import Timing
    from passline.replay.viewing import Viewing

    return Viewing(Timing(starts or {}, fps), annotate, model)


def firings_of(session: Session, paths: Sequence[Path]) -> Iterator[Firing]:
    """Plays a recording, and writes nothing. Unlike a run, it has no use for a result that lacks a tag or a camera."""
    recording = Recording(paths, session.line.plant)
    videos = viewing() if recording.videos else None
    with ExitStack() as stack:
        if videos:
            videos.open(recording, session, Path(), stack)
        playback = Playback(session, recording, videos, every_s=3600.0)
        for _ in playback.play():
            yield from playback.take_firings()
        yield from playback.take_firings()
    if recording.missing_tags:
        raise recording.missing_tags
    if videos and videos.faults:
        raise RecordingError("\n".join(videos.faults))
