"""Passline's rule core against experta, on the same two rules and the same events.

    python benchmarks/rule_core.py

requirements.txt says how to install experta. The rules are in rule_core.line and rule_core_experta.py. An event is a
detector's rising edge: an L1 rule turns it into a covering, and an L2 rule finds the piece there and counts its pass.
"""

import random
import sys
import time
from pathlib import Path
from typing import NamedTuple

from reporting import argument_parser, count, print_hardware, print_table

import passline
from passline.dsl.clips_rules import event_template
from passline.engine.core import Engine

PIECES = 40
AREA_COUNTS = (1, 5, PIECES)  # the join tests the position of every piece in the detector's area
SPACING_M = 5.0


class Station(NamedTuple):
    """A detector, and the piece beside it."""

    area: str
    detector: str
    position_m: float
    piece: str
    mark_m: float


def stations_in(areas):
    for number in range(PIECES):
        position_m = SPACING_M * (1 + number // areas)
        yield Station(f"area_{number % areas}", f"PC{number}", position_m, f"P{number}", position_m - 0.25)


def rises_at(stations, events):
    """Never the same detector twice running, so that one step can clear the last and cover the next."""
    rng, number = random.Random(0), 0
    return [stations[number := (number + rng.randrange(1, PIECES)) % PIECES].detector for _ in range(events)]


def line_of(stations):
    text = [Path(__file__).with_suffix(".line").read_text()]
    for area in dict.fromkeys(station.area for station in stations):
        text.append(f"area {area} from 0 m to {SPACING_M * (PIECES + 1)} m:\n    table {area}_table, driven by SPEED")
        text += [f"    detector {s.detector} at {s.position_m} m" for s in stations if s.area == area]
    text += [f'piece "{s.piece}" is waiting in {s.area} from {s.mark_m - 2} m to {s.mark_m} m' for s in stations]
    return passline.loads("\n".join(text))


class RuleCore:
    """The compiled CLIPS behind its bridge. This class stands in for the engine's queue and its two actions."""

    def __init__(self, stations):
        line = line_of(stations)
        engine = Engine(line.program, line.compiled)
        engine.advance(0.0)
        self._bridge, self._detectors = engine.world.bridge, engine.world.equipment
        stages = {stage.rule.name: stage for stage in line.compiled.stages}
        self._first, self._second = stages["detector_covered"], stages["piece_passes_detector"]

    def take(self, rises):
        offer, store, detectors, conclusions = self._bridge.offer, self._bridge.store, self._detectors, []
        rise, covering = (event_template(stage.rule.event) for stage in (self._first, self._second))
        [(_, detector_at)], [(piece_at, passes_at)] = self._first.arguments, self._second.arguments
        for name in rises:
            for _, emitted in offer(rise, (detectors[name],)):
                for _, matched in offer(covering, (emitted[detector_at],)):
                    piece, passes = matched[piece_at], matched[passes_at]
                    store(piece, "passes", passes)
                    conclusions.append((piece.name, passes))
        return conclusions


class WholeEngine:
    """From a signal's value to a published event. It also has to find the edges, and takes the falling ones too."""

    def __init__(self, stations):
        self._tracker = passline.Tracker(line_of(stations))
        self._tracker.step(0.0, {station.detector: False for station in stations})

    def take(self, rises):
        conclusions, last = [], rises[0]
        for second, detector in enumerate(rises, 1):
            for event in self._tracker.step(second, {last: False, detector: True}):
                if event.kind == "attribute":
                    conclusions.append((event.subject, event.detail["value"]))
            last = detector
        return conclusions


def best_times_us(engines, stations, rises, turns):
    """The engines take turns, each time from a fresh start that is not timed."""
    times_s, agreed = {engine: [] for engine in engines}, None
    for _ in range(turns):
        for engine in engines:
            started = engine(stations)
            start = time.process_time()
            conclusions = started.take(rises)
            times_s[engine].append(time.process_time() - start)
            agreed = agreed or conclusions
            if len(conclusions) != len(rises) or conclusions != agreed:
                sys.exit(f"{engine.__name__} missed an event, or disagrees with {engines[0].__name__}")
    return [1e6 * min(seconds) / len(rises) for seconds in times_s.values()]


def rows_of(peers, events, turns):
    for areas in AREA_COUNTS:
        stations = list(stations_in(areas))
        times_us = best_times_us((*peers, RuleCore, WholeEngine), stations, rises_at(stations, events), turns)
        ratios = [f"{peer_us / times_us[-2]:.0f}" for peer_us in times_us[: len(peers)]]
        yield PIECES // areas, *(f"{each_us:.1f}" for each_us in times_us), *ratios


def main():
    from rule_core_experta import SameRules, Tuned  # late, so that Passline's side can be tested without experta

    parser = argument_parser(__doc__)
    parser.add_argument("--events", type=count, default=3000)
    parser.add_argument("--turns", type=count, default=5)
    arguments = parser.parse_args()
    print_table(
        f"Processor time for an event with two firings, among {PIECES} pieces; the best of {arguments.turns} turns of "
        f"{arguments.events:,} events. The rule core is the compiled CLIPS through the bridge: offer, match, fire and "
        "store; its goal is 50 times as fast as experta. The whole engine is `Tracker.step`, which adds edge "
        "detection, actions, the trace and published events. experta keeps no trace; tuned, it finds detectors in a "
        "dictionary instead of by a join.",
        (
            "Pieces in an area",
            "experta, µs",
            "experta tuned, µs",
            "Rule core, µs",
            "Whole engine, µs",
            "Core against experta",
            "against tuned",
        ),
        rows_of((SameRules, Tuned), arguments.events, arguments.turns),
    )
    print("All four gave the same piece and the same count for every event.")
    print_hardware()


if __name__ == "__main__":
    main()
