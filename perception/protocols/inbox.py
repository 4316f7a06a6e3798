"""Bounded queues between the connections' threads and the tracker, read as one stream in time order."""

import logging
import math
import threading
from collections import Counter, deque
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any, NamedTuple

from passline.perception.protocols.clocks import Clock, PlayedClock
from passline.perception.signals.spec import BIT_WORDS, Kind, Value
from passline.perception.tracking.track import Box

MAX_WAITING_VALUES = 50_000  # of one connection
MAX_WAITING_FRAMES = 200  # of one camera
MAX_TEXT_CHARACTERS = 1000
STALE_FRAME_S = 5.0

_LONGEST_HOLD_S = 5.0
_log = logging.getLogger(__name__)


class Scan(NamedTuple):
    """With `ends_gap`, it has every signal of its source, and they are levels, not edges."""

    time: float
    source: str
    values: dict[str, Value]
    ends_gap: bool = False


class Gap(NamedTuple):
    time: float
    source: str
    reason: str


class Frame(NamedTuple):
    time: float
    camera: str
    boxes: Sequence[Box]
    appearances: Any = None


Input = Scan | Gap | Frame


class Feed:
    """One connection's signals, in time order. `kinds` is in the order in which values of one time are to be read."""

    def __init__(self, name: str, kinds: Mapping[str, Kind], inbox: "Inbox") -> None:
        self.name, self.clock, self.patience_s = name, inbox.clock, inbox.patience_s
        self.is_live, self.passed = False, -math.inf
        self.longest_unnoticed_s = math.inf  # of a loss, where a source that is well may put nothing for a long time
        self._heard_at = -math.inf
        self.received = self.dropped = self.unreadable = 0
        self.queue: deque[Scan | Gap] = deque()
        self.waiting = 0
        self._kinds, self._news = kinds, inbox.news
        self._turns = {signal: turn for turn, signal in enumerate(kinds)}
        self._latest: dict[str, Value] = {}
        self._is_in_gap = False
        self._warned_of: set[str] = set()

    def put(self, scans: Iterable[tuple[float, Mapping[str, Any]]]) -> None:
        """The first scan, and the first after a gap, must have every signal that is known."""
        cleaned = [(time, self._cleaned(values)) for time, values in scans]
        with self._news:
            if isinstance(self.clock, PlayedClock):  # a recording can wait, where a plant can't
                self._news.wait_for(lambda: self.waiting < MAX_WAITING_VALUES / 10, timeout=_LONGEST_HOLD_S)
            self._heard_at = self.clock.now()
            for time, values in cleaned:
                self.passed = max(self.passed, time)
                self.received += len(values)
                self._latest |= values
                if self.waiting >= MAX_WAITING_VALUES:
                    self._drop_all()
                if not self.is_live:
                    values = {signal: self._latest[signal] for signal in self._kinds if signal in self._latest}
                if values or not self.is_live:
                    self.queue.append(Scan(self.passed, self.name, values, ends_gap=not self.is_live))
                    self.waiting += len(values)
                self.is_live, self._is_in_gap = True, False
            self._news.notify_all()

    def lose(self, reason: str) -> None:
        """The gap begins when the source was last heard, since a cut cable is noticed only later."""
        with self._news:
            if not self._is_in_gap and (now := self.clock.now()) > -math.inf:
                self.passed = max(self.passed, self._heard_at, now - self.longest_unnoticed_s)
                self.queue.append(Gap(self.passed, self.name, reason))
                self._is_in_gap = True
            self.is_live = False
            self._news.notify_all()

    def _drop_all(self) -> None:
        """The present matters more than the backlog, so the tracker goes on from the newest levels."""
        gap = Gap(self.queue[0].time, self.name, "values came faster than they could be tracked, and some were dropped")
        self.queue.clear()
        self.queue.append(gap)
        self.dropped, self.waiting, self.is_live = self.dropped + self.waiting, 0, False

    def _cleaned(self, values: Mapping[str, Any]) -> dict[str, Value]:
        return {signal: self._value(signal, values[signal]) for signal in sorted(values, key=self._turns.__getitem__)}

    def _value(self, signal: str, given: Any) -> Value:
        kind = self._kinds[signal]
        if given is None:
            return None
        if kind == "text":
            text = given.decode(errors="replace") if isinstance(given, bytes) else given
            if isinstance(text, str | int | float) and len(str(text)) <= MAX_TEXT_CHARACTERS:
                return str(text)
        else:
            with suppress(TypeError, ValueError, OverflowError):
                number = float(BIT_WORDS.get(given.strip().lower(), given) if isinstance(given, str) else given)
                return number if math.isfinite(number) else None
        self.unreadable += 1
        if signal not in self._warned_of:
            self._warned_of.add(signal)
            _log.warning("%s: %s is %.60r, where the line expects a %s: it is unknown", self.name, signal, given, kind)
        return None


class Inbox:
    """Holds an input back until every source has passed its time, or has had `patience_s` to do so."""

    def __init__(self, clock: Clock, patience_s: float) -> None:
        self.clock, self.patience_s = clock, patience_s
        self.news = threading.Condition()
        self.feeds: list[Feed] = []
        self.frames_received: Counter[str] = Counter()
        self.frames_dropped: Counter[str] = Counter()
        self._frame_times: dict[str, float] = {}
        self._frames: dict[str, deque[Frame]] = {}

    def feed(self, name: str, kinds: Mapping[str, Kind]) -> Feed:
        self.feeds.append(Feed(name, kinds, self))
        return self.feeds[-1]

    @property
    def longest_wait_s(self) -> float:
        return max((feed.patience_s for feed in self.feeds), default=self.patience_s)

    def put_frame(self, frame: Frame) -> None:
        with self.news:
            queue = self._frames.setdefault(frame.camera, deque(maxlen=MAX_WAITING_FRAMES))
            self.frames_received[frame.camera] += 1
            is_news = frame.time > max(self._frame_times.get(frame.camera, -math.inf), self.clock.now() - STALE_FRAME_S)
            self.frames_dropped[frame.camera] += len(queue) == MAX_WAITING_FRAMES or not is_news
            if is_news:
                self._frame_times[frame.camera] = frame.time
                queue.append(frame)

    def is_silent(self, camera: str) -> bool:
        return self._frame_times.get(camera, -math.inf) < self.clock.now() - STALE_FRAME_S

    def take(self, timeout_s: float) -> tuple[list[Input], float]:
        """The inputs that are ripe, and the time up to which no more are expected."""
        with self.news:
            horizon = self._horizon()
            if not any(feed.queue and feed.queue[0].time <= horizon for feed in self.feeds):
                self.news.wait(timeout_s)
                horizon = self._horizon()
            ripe: list[Input] = []
            for feed in self.feeds:
                while feed.queue and feed.queue[0].time <= horizon:
                    ripe.append(taken := feed.queue.popleft())
                    feed.waiting -= len(taken.values) if isinstance(taken, Scan) else 0
            for frames in self._frames.values():
                while frames and frames[0].time <= horizon:
                    ripe.append(frames.popleft())
            self.news.notify_all()
        return sorted(ripe, key=attrgetter("time")), horizon

    def _horizon(self) -> float:
        now = self.clock.now()
        if isinstance(self.clock, PlayedClock):  # it moves only with its one source, which is never late
            return min((feed.passed for feed in self.feeds if feed.is_live), default=now)
        reached = [max(feed.passed, now - feed.patience_s) for feed in self.feeds if feed.is_live]
        return min(reached, default=now - self.patience_s)
