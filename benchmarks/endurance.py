"""Whether an embedded Tracker slows down or grows, on a simulated pipe mill that never stops.

    python benchmarks/endurance.py

An event is one fact offered to the rules: an edge, a deadline, a sighting, or what another rule emitted. A sample that
changes nothing is no event, but the time that it takes is counted. The simulator runs in a process of its own, so
neither its time nor its memory is in the figures.
"""

import gc
import multiprocessing
import os
import sys
import time
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from reporting import argument_parser, count, print_hardware, print_table

import passline
from passline.simulator import SCENARIOS, simulate

LINE = "pipe-mill"
YEAR_MINUTES = 365 * 24 * 60
CHECKPOINTS_PCT = (1, 5, 10, 20, 40, 60, 80, 100)


class OfferCounter:
    def __init__(self, tracker):
        bridge = tracker.session.world.bridge
        self.offers, self._offer = 0, bridge.offer
        bridge.offer = self._counted_offer

    def _counted_offer(self, *arguments):
        self.offers += 1
        return self._offer(*arguments)


def send_minutes(connection, scenario, seed, cameras):
    for minute in simulate(passline.load(LINE).plant, scenario, seed, YEAR_MINUTES, cameras):
        connection.send(steps_of(minute))


def steps_of(minute, seconds=()):
    """The arguments of `Tracker.step`, in order of time. A bare one stands for each of `seconds`."""
    steps = [
        (now, {signal: value for _, signal, value in samples}, None)
        for now, samples in groupby(minute.samples, itemgetter(0))
    ]
    steps += [(frame.time, None, {frame.camera: frame.boxes}) for frame in minute.frames]
    return sorted([*steps, *((second, None, None) for second in seconds)], key=itemgetter(0))


def resident_mb():
    pages = Path("/proc/self/statm")
    if not pages.exists():
        return "unknown"
    return f"{int(pages.read_text().split()[1]) * os.sysconf('SC_PAGE_SIZE') / 1e6:.1f}"


def endure(next_minute, events):
    """A row for each checkpoint, at the end of the simulated minute in which it is passed."""
    tracker = passline.Tracker(passline.load(LINE))
    counter, minutes = OfferCounter(tracker), 0
    for percent in CHECKPOINTS_PCT:
        offers_before, busy_s = counter.offers, 0.0
        while counter.offers < events * percent / 100:
            busy_s += time_steps(tracker, next_minute())
            minutes += 1
        if offered := counter.offers - offers_before:
            gc.collect()
            memory = resident_mb(), f"{sys.getallocatedblocks():,}"
            each_us = 1e6 * busy_s / offered
            yield f"{counter.offers:,}", f"{minutes / 60:.1f}", len(tracker.pieces), f"{each_us:.0f}", *memory


def time_steps(tracker, steps):
    start = time.process_time()
    for step in steps:
        tracker.step(*step)
    return time.process_time() - start


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--events", type=count, default=1_000_000)
    parser.add_argument("--scenario", choices=SCENARIOS, default="clean")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cameras", action="store_true", help="give the tracker the boxes too")
    arguments = parser.parse_args()
    receiving, sending = multiprocessing.Pipe(duplex=False)
    simulator = multiprocessing.Process(
        target=send_minutes, args=(sending, arguments.scenario, arguments.seed, arguments.cameras), daemon=True
    )
    simulator.start()
    sending.close()  # or a simulator that failed would be waited for without end
    print_table(
        f"One tracker on {LINE}, scenario {arguments.scenario}, {'with' if arguments.cameras else 'without'} cameras. "
        "An event is a fact offered to the rules. Its time is all the processor time in `Tracker.step` since the row "
        "above, samples that change nothing included, over the events in that span.",
        ("Events", "Plant hours", "Pieces on the line", "Time an event, µs", "Resident memory, MB", "Python's blocks"),
        endure(receiving.recv, arguments.events),
    )
    print_hardware()


if __name__ == "__main__":
    main()
