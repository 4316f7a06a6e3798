"""How far a drive has turned. A speed sample costs an addition, whatever lies on the drive."""

import math
from bisect import bisect_right
from collections.abc import Callable

from passline.dsl.model import Drive
from passline.engine.clock import Clock, Timer
from passline.engine.signals import LONGEST_POLL_S, Channel, Value

_STILL_SHARE = 0.005  # of its top speed: below this a drive is at rest, and its signal is noise
_SEEN_STILL_SHARE = 0.1
_FAST_COUNT_S = 0.15
HISTORY_S = 120.0  # how far back an action can be dated


class Odometer:
    """Reads metres at the drive's declared ratio. `wake` is called when it passes `low` or `high`, or turns round."""

    def __init__(self, drive: Drive, index: int, channel: Channel, clock: Clock, wake: Callable[[], None]) -> None:
        self.drive, self.index, self._channel, self._wake = drive, index, channel, wake
        self.reading_m = self.time = self.speed = self._rate = 0.0
        self.direction = 0
        self.heading = 1  # the last direction that was not zero
        self.has_reversed = False
        self.top_speed = 0.0
        self.started_m = self.started_at = 0.0  # the reading at which it last began to turn, and the time
        self.low, self.high = -math.inf, math.inf
        self.blind_since: float | None = None
        self._noise_m2 = 0.0
        self._times: list[float] = []
        self._readings: list[float] = []
        self._acceleration = self._last_change = 0.0
        self._change_s = 0.0  # how long before its last sample the drive began to change speed
        self._counted_m, self._period_s = 0.0, LONGEST_POLL_S
        self._commands = dict(drive.speeds)
        self._ratio = drive.ratio * channel.signal.scale
        self._clock, self._timer, self._expiry = clock, Timer(clock, wake), Timer(clock, self._count_stood_still)
        channel.listeners.append(self._count if drive.kind == "encoder" else self._speed)

    def at(self, time: float) -> float:
        if time >= self.time:
            return self.reading_m + self._rate * (time - self.time)
        times, readings = self._times, self._readings
        after = bisect_right(times, time)
        if after == 0:
            return readings[0] if readings else self.reading_m
        share = (time - times[after - 1]) / (times[after] - times[after - 1])
        return readings[after - 1] + share * (readings[after] - readings[after - 1])

    def noise_m2(self, time: float) -> float:
        """The variance that sampling, and time without signals, have added to the reading so far."""
        if self.blind_since is None:
            return self._noise_m2
        return self._noise_m2 + (0.4 * self.top_speed * (time - self.blind_since)) ** 2

    def see_again(self, time: float) -> None:
        self._noise_m2, self.blind_since = self.noise_m2(time), None

    def trust_again(self, time: float) -> None:
        """Its signal may come back unchanged, and would then never overrule what a camera saw."""
        value = self._channel.value
        if self.drive.kind != "encoder" and isinstance(value, float) and self._speed_at(value) != self.speed:
            self.run_at(time, self._speed_at(value))
        self.see_again(time)

    def _speed_at(self, value: float) -> float:
        return self._commands.get(value, 0.0) if self._commands else value * self._ratio

    def run_at(self, time: float, speed: float) -> None:
        """For a table whose speed only a camera gives."""
        self._move(time, self.at(time), speed)

    def run_as_seen(self, time: float, speed: float) -> None:
        """While its signal is lost. A camera's speed is rough, so it teaches nothing of what the drive can do."""
        if self.blind_since is not None and self.drive.kind != "encoder":
            lowest = -self.top_speed if self.has_reversed else 0.0
            is_still = abs(speed) < _SEEN_STILL_SHARE * self.top_speed
            self.run_at(time, 0.0 if is_still else max(lowest, min(speed, self.top_speed)))

    def watch(self, low: float, high: float) -> None:
        self.low, self.high = low, high
        reading, speed, now = self.at(self._clock.now), self._rate, self._clock.now
        if not low < reading < high:
            self._timer.set(now)
        else:  # A microsecond late, so that rounding never leaves the piece just short of its mark.
            self._timer.set(now + ((high if speed > 0 else low) - reading) / speed + 1e-6 if speed else math.inf)

    def _speed(self, time: float, value: Value, previous: Value) -> None:
        if not isinstance(value, float):
            self._wake()
            self.blind_since = time if self.blind_since is None else self.blind_since
            return
        speed = self._speed_at(value)
        reading = self.reading_m + self.speed * (time - self.time)
        if previous is not None:
            reading += self._missed_m(time, speed - self.speed)
        elif self.blind_since is not None:
            self.see_again(time)
        self._move(time, reading, speed)

    def _missed_m(self, time: float, change: float) -> float:
        """The speed changed some time before this sample said so: at the drive's usual rate, if it has shown one."""
        channel = self._channel
        gap_s = channel.gap_s
        if self.blind_since is not None:
            return change * min(gap_s, time - max(self.blind_since, self.time)) / 2
        if gap_s > LONGEST_POLL_S or self._commands:
            gap_s = channel.spread_s
        size, was_ramping = abs(change), self._last_change * change > 0 and self.time > time - gap_s - 1e-3
        self._last_change = change if size > 0.02 * self.top_speed else 0.0
        self._change_s = gap_s
        if not self._last_change or not gap_s:
            return change * gap_s / 2
        if size > self._acceleration * gap_s:
            self._acceleration = size / gap_s
        ramp_s = size / self._acceleration
        self._change_s = gap_s if was_ramping else ramp_s
        self._noise_m2 += (size * ramp_s * (0.05 if was_ramping and not self._commands else 0.29)) ** 2
        if gap_s > 1.5 * channel.poll_s and was_ramping:  # samples were lost
            self._noise_m2 += (0.15 * size * (gap_s - ramp_s)) ** 2
        return change * (gap_s - ramp_s / 2 if was_ramping else ramp_s / 2)

    def _count(self, time: float, value: Value, previous: Value) -> None:
        if not isinstance(value, float) or not isinstance(previous, float):
            return
        counts, wrap = value - previous, self.drive.wrap
        if wrap:
            counts = (counts + wrap / 2) % wrap - wrap / 2
        carries_on = counts * self._ratio * self.heading > 0 and abs(counts) <= 2 * self._last_change
        if self.drive.resets and abs(value) < abs(counts) / 2 and not carries_on:
            counts = value  # it is far nearer to zero than to where it was
        self._last_change = abs(counts)
        self._counted_m += counts * self._ratio
        since_s = time - self._channel.changed_at
        gap_s = max(since_s if since_s <= LONGEST_POLL_S and self.speed else self._channel.spread_s, 1e-3)
        if since_s > LONGEST_POLL_S and self.top_speed:  # a jump after a silence was not made in one poll
            gap_s = max(gap_s, min(abs(counts * self._ratio) / self.top_speed, since_s))
        speed, self._change_s = counts * self._ratio / gap_s, gap_s
        if self.speed:
            self._period_s += (gap_s - self._period_s) * (0.3 if gap_s < self._period_s else 0.05)
        if speed * self.heading < 0:  # the jump to this count is already in the new direction
            self._wake()
            self.heading = -self.heading
        # Between counts it is taken to run on, and a stop shows only by silence: so only where counts come fast.
        self._move(time, self._counted_m, speed, runs_on=self._period_s <= _FAST_COUNT_S and speed * self.speed > 0)
        self._expiry.set(time + (3.5 * self._period_s if self._rate else max(2.5 * gap_s, 2 * _FAST_COUNT_S)))

    def _count_stood_still(self) -> None:
        self._move(self._clock.now, self._counted_m, 0.0)

    def _move(self, time: float, reading_m: float, speed: float, runs_on: bool = True) -> None:
        times, readings = self._times, self._readings
        change_s = self._change_s if self.blind_since is None else (time - max(self.blind_since, self.time)) / 2
        steady_until = time - change_s
        if times and times[-1] < steady_until < time:
            readings.append(self.at(steady_until))
            times.append(steady_until)
        times.append(time)
        readings.append(reading_m)
        if len(times) % 1024 < 2:
            old = max(bisect_right(times, time - HISTORY_S) - 1, 0)
            del times[:old], readings[:old]
        self.reading_m, self.time, self.speed, self._rate = reading_m, time, speed, speed if runs_on else 0.0
        if abs(speed) > self.top_speed:
            self.top_speed = abs(speed)
        still = _STILL_SHARE * self.top_speed
        direction = (speed > still) - (speed < -still)
        if direction != self.direction:
            self._wake()  # what happened until now happened in the old direction
            self.direction = direction
            if direction:
                self.started_m, self.started_at = reading_m, time
            self.heading = direction or self.heading
            self.has_reversed |= direction < 0
        elif self.high < math.inf or self.low > -math.inf:
            self.watch(self.low, self.high)
