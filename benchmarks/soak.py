"""Whether names stay right, and time and memory flat, over many simulated hours of faults in one process.

    python benchmarks/soak.py --hours 1000

The plant is simulated, tracked and scored a minute at a time, and nothing is kept of a piece that has left. A piece is
traced if it is shown in its place, under its name, halfway through the last state before it leaves; one that a crane
took is not counted. It is wrong while confirmed if it is so shown on another's metal for 5 s in all. Both are as in
`passline evaluate`. The time is the processor time in `Tracker.step`; the memory includes the simulator's.
"""

import gc
import math
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from endurance import resident_mb, steps_of
from reporting import argument_parser, print_hardware, print_table

import passline
from passline.evaluation.comparison import LASTING_S, LEEWAY_S
from passline.evaluation.files import Place
from passline.simulator import SCENARIOS, simulate
from passline.simulator.records import START_S
from passline.wording import stamp

ROWS = 10
OFFSETS_S = sorted(range(-LEEWAY_S, LEEWAY_S + 1), key=abs)


@dataclass
class Tally:
    left: int = 0
    untraced: list[tuple[int, str]] = field(default_factory=list)  # second, piece
    wrong: list[tuple[int, str, str]] = field(default_factory=list)  # second, piece, area
    steps: int = 0
    busy_s: float = 0.0


class Judge:
    """Holds each second's picture against the truth, once the truth of the leeway after it is known too."""

    def __init__(self, tally):
        self.tally = tally
        self.truth, self.shown = defaultdict(dict), {}
        self._stays = {}  # piece: its state, and the second in which that began
        self._misses = defaultdict(set)  # piece: the seconds in which it was not shown rightly
        self._wrong_s = Counter()
        self._shipped = set()

    def take(self, minute):
        for position in minute.positions:
            self.truth[round(position.time)][position.piece] = position
        self._shipped |= {piece for piece, fate in minute.fates if fate != "removed"}
        for second in list(self.shown)[:-LEEWAY_S]:
            self._judge(second, self.shown.pop(second))
            self.truth.pop(second - LEEWAY_S, None)

    def _judge(self, second, shown):
        true, states = self.truth[second], {}
        for piece in shown:
            if self._is_in_place(piece, second):
                states[piece.name] = piece.state
            elif piece.identity == "confirmed" and any(Place.matches(piece, metal) for metal in true.values()):
                self._wrong_s[piece.name] += 1
                if self._wrong_s[piece.name] == LASTING_S:
                    self.tally.wrong.append((second, piece.name, piece.area))
        for name, metal in true.items():
            if name not in self._stays or self._stays[name][0] != metal.state:
                self._stays[name] = (metal.state, second)
            if states.get(name) != metal.state:
                self._misses[name].add(second)
        for name in self._stays.keys() - true.keys():
            halfway, misses = (self._stays.pop(name)[1] + second) // 2, self._misses.pop(name, ())
            if name in self._shipped:
                self._shipped.remove(name)
                self.tally.left += 1
                if halfway in misses:
                    self.tally.untraced.append((halfway, name))

    def _is_in_place(self, piece, second):
        for offset_s in OFFSETS_S:
            metal = self.truth.get(second + offset_s, {}).get(piece.name)
            if metal and Place.matches(piece, metal):
                return True
        return False


def soak(line, scenario, seed, minutes, cameras):
    """Gives the same tally after each simulated minute."""
    tracker, tally = passline.Tracker(line), Tally()
    judge = Judge(tally)
    for number, minute in enumerate(simulate(line.plant, scenario, seed, minutes, cameras)):
        first = round(START_S) + 60 * number + 1
        for now, values, boxes in steps_of(minute, range(first, first + 60)):
            start = time.process_time()
            tracker.step(now, values, boxes)
            tally.busy_s += time.process_time() - start
            tally.steps += 1
            if values is None and boxes is None:
                judge.shown[now] = tracker.pieces
        judge.take(minute)
        yield tally


def rows_of(tallies, minutes, wrong):
    steps, busy_s = 0, 0.0
    for minute, tally in enumerate(tallies, 1):
        if minute % math.ceil(minutes / ROWS) == 0 or minute == minutes:
            gc.collect()
            step_us = 1e6 * (tally.busy_s - busy_s) / (tally.steps - steps)
            steps, busy_s, wrong[:] = tally.steps, tally.busy_s, tally.wrong
            traced = f"{100 * (1 - len(tally.untraced) / tally.left):.2f}" if tally.left else ""
            yield f"{minute / 60:.1f}", f"{tally.left:,}", traced, len(wrong), f"{step_us:.1f}", resident_mb()


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--hours", type=float, default=1000)
    parser.add_argument("--line", default="pipe-mill")
    parser.add_argument("--scenario", choices=SCENARIOS, default="mixed")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-cameras", action="store_true", help="give the tracker the signals alone")
    arguments = parser.parse_args()
    minutes, cameras, wrong = max(1, round(60 * arguments.hours)), not arguments.no_cameras, []
    tallies = soak(passline.load(arguments.line), arguments.scenario, arguments.seed, minutes, cameras)
    print_table(
        f"One tracker on {arguments.line}, scenario {arguments.scenario}, seed {arguments.seed}, "
        f"{'with' if cameras else 'without'} cameras. The time is since the row above; the rest is from the start.",
        ("Plant hours", "Pieces that left", "Traced, %", "Wrong while confirmed", "Time a step, µs", "Memory, MB"),
        rows_of(tallies, minutes, wrong),
    )
    if wrong:
        rows = ((stamp(second), piece, area) for second, piece, area in wrong)
        print_table("Wrong while confirmed:", ("Since", "Name shown", "Area"), rows)
    print_hardware()


if __name__ == "__main__":
    main()
