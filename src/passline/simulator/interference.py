"""What happens to signals between the instrument and the recording."""

from collections.abc import Iterable
from heapq import heappop, heappush
from itertools import count
from operator import itemgetter
from random import Random
from typing import Literal

from passline.dsl.model import Detector, Link, Plant
from passline.simulator.panel import Entry, Panel
from passline.simulator.records import Value
from passline.simulator.scenarios import Outage, Scenario

_GLITCHES_MS = (40, 80, 200, 500, 1000)
_STRAY_WITHIN_MS = 60_000
_by_time = itemgetter(0)

Happening = Literal["edge", "glitch", "stick", "free"]


class Wiring:
    """Loses, inverts and sticks bits."""

    def __init__(self, resting: dict[str, int], scan_ms: int, scenario: Scenario, random: Random) -> None:
        self._resting, self._scan_ms, self._scenario, self._random = resting, scan_ms, scenario, random
        self._true = dict(resting)
        self._shown = dict(resting)
        self._glitches = dict.fromkeys(resting, 0)
        self._stuck: dict[str, int] = {}
        self._rose_ms: dict[str, int] = {}
        self._lasted_ms = dict.fromkeys(resting, 1000)
        self._coming: list[tuple[int, int, str, Happening, int]] = []
        self._order = count()

    def stick(self, name: str, outage: Outage) -> None:
        self._expect(outage.start_ms, name, "stick", int(outage.stuck_on))
        self._expect(outage.end_ms, name, "free", 0)

    def carry(self, edges: Iterable[Entry], until_ms: int) -> list[Entry]:
        for time_ms, name, value in edges:
            self._expect(time_ms, name, "edge", int(value))
        shown: dict[tuple[int, str], int] = {}
        while self._coming and self._coming[0][0] <= until_ms:
            time_ms, _, name, happening, number = heappop(self._coming)
            if happening == "edge":
                self._edge(time_ms, name, number)
            elif happening == "glitch":
                self._glitches[name] += number
            elif happening == "stick":
                self._stuck[name] = number
            else:
                self._stuck.pop(name, None)
            bit = self._stuck.get(name, self._true[name] ^ (self._glitches[name] > 0))
            if bit != self._shown[name]:
                self._shown[name] = bit
                if shown.pop((time_ms, name), None) is None:  # there and back within one scan is never seen
                    shown[time_ms, name] = bit
        return [(time_ms, name, bit) for (time_ms, name), bit in shown.items()]

    def _edge(self, time_ms: int, name: str, bit: int) -> None:
        random = self._random
        if bit == self._resting[name]:
            self._lasted_ms[name] = time_ms - self._rose_ms[name]
            self._true[name] = bit
            return
        self._rose_ms[name] = time_ms
        if random.random() >= self._scenario.missing:
            self._true[name] = bit
        if random.random() < self._scenario.redundant:
            # Half fall where this covering or pulse is likely to be on still, the rest anywhere.
            start_ms = time_ms + round(random.random() * random.choice((self._lasted_ms[name], _STRAY_WITHIN_MS)))
            self._expect(start_ms, name, "glitch", 1)
            self._expect(start_ms + random.choice(_GLITCHES_MS), name, "glitch", -1)

    def _expect(self, time_ms: int, name: str, happening: Happening, number: int) -> None:
        scanned_ms = -(-time_ms // self._scan_ms) * self._scan_ms
        heappush(self._coming, (scanned_ms, next(self._order), name, happening, number))


class Logger:
    """Empties the panel into the rows of a recording, by the scenario."""

    def __init__(self, plant: Plant, panel: Panel, announced: set[str], scenario: Scenario, seed: int) -> None:
        self._plant, self._panel, self._announced, self._scenario = plant, panel, announced, scenario
        self._random = Random(f"{seed} logger")
        scan_ms = max(1, round(plant.scan_s * 1000))
        self._wiring = Wiring(panel.resting, scan_ms, scenario, Random(f"{seed} wiring"))
        self._early: list[Entry] = []  # stamped with a scan that is still to come
        self._lost_links: list[Outage] = []
        self._current: dict[str, Value] = {}
        self._poll_ms = 1000

    def expect(self, outage: Outage) -> None:
        subject = self._plant.equipment[outage.subject]
        if isinstance(subject, Detector):
            self._wiring.stick(subject.signal.signal, outage)
        elif isinstance(subject, Link):
            self._lost_links.append(outage)

    def collect(self, until_ms: int) -> list[Entry]:
        panel, scenario, chance = self._panel, self._scenario, self._random.random
        readings = (
            [entry for entry in panel.readings if chance() >= scenario.missing] if scenario.missing else panel.readings
        )
        entries = sorted(
            self._early + self._wiring.carry(panel.edges, until_ms) + readings + panel.messages, key=_by_time
        )
        panel.edges, panel.readings, panel.messages = [], [], []
        self._early = []
        while entries and entries[-1][0] > until_ms:
            self._early.insert(0, entries.pop())
        if scenario.poll_s:
            return self._poll(entries, until_ms, round(scenario.poll_s * 1000))
        if scenario.faults:
            entries = self._through_link(entries, until_ms)
        if scenario.redundant:
            entries = [copy for entry in entries for copy in (entry,) * (1 + (chance() < scenario.redundant))]
        return entries

    def _through_link(self, entries: list[Entry], until_ms: int) -> list[Entry]:
        arrived: list[Entry] = []
        for entry in entries:
            time_ms, name, value = entry
            if self._lost_links and time_ms >= self._lost_links[0].start_ms:
                arrived += self._restore_link(time_ms)
            if name in self._announced:
                arrived.append(entry)
                continue
            self._current[name] = value
            if not self._lost_links or time_ms < self._lost_links[0].start_ms:
                arrived.append(entry)
        return arrived + self._restore_link(until_ms)

    def _restore_link(self, now_ms: int) -> list[Entry]:
        if not self._lost_links or now_ms < self._lost_links[0].end_ms:
            return []
        end_ms = self._lost_links.pop(0).end_ms
        return [(end_ms, name, value) for name, value in self._current.items()]

    def _poll(self, entries: list[Entry], until_ms: int, period_ms: int) -> list[Entry]:
        polled: list[Entry] = []
        waiting = entries[::-1]
        while self._poll_ms <= until_ms:
            while waiting and waiting[-1][0] <= self._poll_ms:
                _, name, self._current[name] = waiting.pop()
            polled += [(self._poll_ms, name, value) for name, value in self._current.items()]
            self._poll_ms += period_ms
        self._current.update((name, value) for _, name, value in reversed(waiting))
        return polled
