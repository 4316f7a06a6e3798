"""Simulated time, and the sequences of the plant's automation that run on it."""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count
from math import ceil

Sequence = Iterator[float | None]  # yields seconds to sleep, or None to look again after the next step

SAMPLE_MS = 100  # analog values are read this often, and no step is longer


class Clock:
    def __init__(self, scan_s: float) -> None:
        self.now_ms = 0
        self.tick_ms = max(tick for tick in (1, 2, 4, 5, 10, 20) if tick == 1 or tick <= round(scan_s * 1000))
        self._sleeping: list[tuple[int, int, Sequence]] = []
        self._watching: list[Sequence] = []
        self._order = count()

    def start(self, sequence: Sequence) -> None:
        self._watching.append(sequence)

    def run_sequences(self) -> None:
        """Sleepers go first, so that what they open for an instant is seen by those that watch."""
        due, self._watching, woken = self._watching, [], 0
        while self._sleeping and self._sleeping[0][0] <= self.now_ms:
            due.insert(woken, heappop(self._sleeping)[2])
            woken += 1
        for sequence in due:
            sleep_s = next(sequence, -1.0)
            if sleep_s is None:
                self._watching.append(sequence)
            elif sleep_s >= 0:
                ticks = max(1, ceil(round(sleep_s * 1000) / self.tick_ms))
                heappush(self._sleeping, (self.now_ms + ticks * self.tick_ms, next(self._order), sequence))

    def step(self, calm_s: float) -> float:
        """Moves on by up to `calm_s`, in whole ticks, stopping for samples and sleepers. Returns the seconds."""
        step_ms = SAMPLE_MS - self.now_ms % SAMPLE_MS
        if self._sleeping and self._sleeping[0][0] < self.now_ms + step_ms:
            step_ms = self._sleeping[0][0] - self.now_ms
        if calm_s * 1000 < step_ms:
            step_ms = max(1, int(calm_s * 1000 / self.tick_ms)) * self.tick_ms
        self.now_ms += step_ms
        return step_ms / 1000
