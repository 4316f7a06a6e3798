"""Signals, and the changes in them that are news to rules.

Only changes, and the times of the two samples before each, affect anything. So a recording that was reduced to
those gives the same events as the full stream.
"""

import math
from bisect import bisect_right
from collections.abc import Callable

from passline.dsl.model import Level, Signal
from passline.dsl.program import Watch
from passline.engine.clock import Clock, Timer
from passline.engine.things import Event, Thing

Value = float | str | None

LONGEST_POLL_S = 2.5  # a longer silence means that the signal is logged on change
_USUAL_CYCLE_S = 1.0  # of a logger that also logs on change
_PEAKS_KEPT = 10_000


class Trust:
    """Whether the signals are live. What changes while they are not, or as they come back, is a level, not an edge."""

    def __init__(self) -> None:
        self.lost_at: float | None = None
        self.gap = (-math.inf, -math.inf)  # the last one that has ended


class Channel:
    __slots__ = ("_scan_s", "changed_at", "gap_s", "listeners", "poll_s", "sampled_at", "signal", "spread_s", "value")

    def __init__(self, signal: Signal, scan_s: float) -> None:
        self.signal, self._scan_s = signal, scan_s
        self.value: Value = None
        self.sampled_at = self.changed_at = -math.inf
        self.gap_s = math.inf  # between its last two samples
        self.poll_s = 0.0  # how often it is read, if that is known
        self.spread_s = 0.0  # the last change happened at most this long before its sample
        self.listeners: list[Callable[[float, Value, Value], None]] = []

    def sample(self, time: float, value: Value) -> None:
        gap_s, previous = time - self.sampled_at, self.value
        if value == previous:
            if gap_s:
                self.gap_s, self.sampled_at = gap_s, time
            return
        if self.signal.kind == "bit":
            self._date_bit(gap_s)
        elif 0 < gap_s <= LONGEST_POLL_S:
            if gap_s < self.poll_s or not self.poll_s:
                self.poll_s = gap_s
            is_whole_cycle = gap_s > 0.9 * self.gap_s or gap_s > 0.9 * _USUAL_CYCLE_S
            self.spread_s = gap_s if is_whole_cycle else self.poll_s
        else:  # a few samples of a polled signal may be lost in a row
            self.spread_s = gap_s if self.gap_s <= LONGEST_POLL_S and gap_s < 4 * LONGEST_POLL_S else self._scan_s
        if gap_s:
            self.gap_s, self.sampled_at = gap_s, time
        self.value = value
        for listener in self.listeners:
            listener(time, value, previous)
        self.changed_at = time

    def _date_bit(self, gap_s: float) -> None:
        was_repeated = self.sampled_at > self.changed_at
        if was_repeated and 0.8 * self.gap_s < gap_s < min(1.25 * self.gap_s, LONGEST_POLL_S):
            self.poll_s = gap_s
        self.spread_s = gap_s if 0 < gap_s < 3 * self.poll_s else self._scan_s

    def is_on(self, level: Level) -> bool | None:
        if not isinstance(self.value, float):
            return None
        return (self.value * self.signal.scale > level.threshold) != level.inverted

    def reading(self, value: Value) -> Value | bool:
        """As rules see it."""
        if not isinstance(value, float):
            return value
        return value > 0.5 if self.signal.kind == "bit" else value * self.signal.scale


class Watcher:
    """Turns one signal's changes into one rule's events."""

    def __init__(
        self,
        watch: Watch,
        at: Thing | None,
        channel: Channel,
        clock: Clock,
        trust: Trust,
        emit: Callable[[Event], None],
    ) -> None:
        self.watch, self.at, self.channel, self.trust, self.emit = watch, at, channel, trust, emit
        self._timer = Timer(clock, self._lasted)
        self._pending: Event | None = None
        self._on: bool | None = None
        self._since = -math.inf
        self._wanted = watch.change in ("rises", "is_on")
        by_change = {"changes": self._change, "stalls": self._stall, "resumes": self._resume}
        channel.listeners.append(by_change.get(watch.change, self._compare))

    def _event(self, time: float, value: Value, previous: Value, since: float) -> Event:
        channel = self.channel
        lost_at, back_at = self.trust.gap if self.trust.lost_at is None else (self.trust.lost_at, time)
        exact = previous is not None and time > back_at
        spread_s = channel.spread_s if exact else time - lost_at if time <= back_at else 0.0
        lasted_s = time - since if since > -math.inf else None
        fields = {
            "value": channel.reading(value),
            "previous": channel.reading(previous),
            "exact": exact,
            "lasted": lasted_s,
        }
        happened = time - spread_s / 2 - self.watch.level.delay
        return Event(self.watch.event, None, self.at, happened, spread_s, fields, None, channel.signal.name)

    def _compare(self, time: float, value: Value, previous: Value) -> None:
        on = self.channel.is_on(self.watch.level)
        if on == self._on:
            return
        since, self._since, self._on = self._since, time, on
        self._pending = None
        if on != self._wanted:
            return
        event = self._event(time, value, previous, since)
        if not event.fields["exact"] and self.watch.change in ("rises", "falls"):
            return
        if self.watch.duration_s:
            self._pending = event
            self._timer.set(time + self.watch.duration_s - 1e-6)
        else:
            self.emit(event)

    def take_level(self) -> None:
        """A threshold that has been edited makes no edge."""
        if self._on is not None and self._on != (on := self.channel.is_on(self.watch.level)):
            self._on, self._pending = on, None

    def _lasted(self) -> None:
        if self._pending:
            self.emit(self._pending)
            self._pending = None

    def _change(self, time: float, value: Value, previous: Value) -> None:
        if value is not None:
            self.emit(self._event(time, value, previous, self.channel.changed_at))

    def _stall(self, time: float, value: Value, previous: Value) -> None:
        if value is not None:
            self._pending = self._event(time, value, previous, self.channel.changed_at)
            self._timer.set(time + self.watch.duration_s)

    def _resume(self, time: float, value: Value, previous: Value) -> None:
        if value is not None:
            since, self._since = self._since, time
            if self.watch.duration_s < time - since < math.inf:
                self.emit(self._event(time, value, previous, since))


class Peaks:
    """The highest value since any given time. Only values that no later one has topped are kept."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._values: list[float] = []
        self._until: list[float] = []
        channel.listeners.append(self._change)

    def _change(self, time: float, value: Value, _: Value) -> None:
        values, until = self._values, self._until
        if until and until[-1] == math.inf:
            until[-1] = time
        if isinstance(value, float):
            while values and values[-1] <= value:
                del values[-1], until[-1]
            values.append(value)
            until.append(math.inf)
            if len(values) > _PEAKS_KEPT:
                del values[0], until[0]

    def since(self, time: float) -> float | None:
        index = bisect_right(self._until, time)
        return self._values[index] * self._channel.signal.scale if index < len(self._values) else None
