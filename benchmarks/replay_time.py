"""The wall time of `passline run pipe-mill` against that of a baseline tracker, on the same recording.

    python benchmarks/replay_time.py RECORDING_FOLDER BASELINE_SCRIPT

The baseline is called as `python BASELINE_SCRIPT RECORDING_FOLDER OUT`. Whole commands are timed, from start to exit,
and take turns, so that a change in the machine's load falls on all of them.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from reporting import argument_parser, count, print_hardware, print_table

BASELINE, SIGNALS, CAMERAS = "Baseline, signals", "Passline, signals", "Passline, signals and cameras"
COLD = "Passline, signals, with an empty cache"
GOALS = {SIGNALS: "at most 1", COLD: "at most 1", CAMERAS: "at most 6"}


def commands_for(recording, baseline):
    """Each lacks its last argument, the folder to write."""
    run = [sys.executable, "-m", "passline", "run", "pipe-mill"]
    commands = {
        BASELINE: [sys.executable, baseline, recording],
        SIGNALS: [*run, *sorted(recording.glob("signals.*")), "--out"],
    }
    commands[COLD] = commands[SIGNALS]
    if (recording / "cameras").is_dir():
        commands[CAMERAS] = [*run, recording, "--out"]
    return commands


def wall_time_s(command, bytecode_folder, is_cold=False):
    # An ordinary install has its bytecode compiled, and an editable one may be forbidden to write any.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": bytecode_folder}
    with tempfile.TemporaryDirectory() as out:
        environment |= {"XDG_CACHE_HOME": out} if is_cold else {}
        start = time.perf_counter()
        finished = subprocess.run([*command, out], env=environment, capture_output=True, text=True)
        seconds = time.perf_counter() - start
    if finished.returncode:
        sys.exit(f"{' '.join(map(str, finished.args))} failed:\n{finished.stderr}")
    return seconds


def take_turns(commands, turns):
    times_s = {name: [] for name in commands}
    with tempfile.TemporaryDirectory() as bytecode_folder:
        for command in commands.values():
            wall_time_s(command, bytecode_folder)
        for _ in range(turns):
            for name, command in commands.items():
                times_s[name].append(wall_time_s(command, bytecode_folder, name == COLD))
    return times_s


def rows_of(times_s):
    for name, seconds in times_s.items():
        ratios = [f"{summary(seconds) / summary(times_s[BASELINE]):.1f}" for summary in (min, median)]
        yield name, f"{min(seconds):.2f}", f"{median(seconds):.2f}", *ratios, GOALS.get(name, "")


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("recording", type=Path, help="a folder with signals.csv.gz and cameras/")
    parser.add_argument("baseline", type=Path, help="a Python script")
    parser.add_argument("--turns", type=count, default=7)
    arguments = parser.parse_args()
    if not any(arguments.recording.glob("signals.*")):
        parser.error(f"{arguments.recording} has no signals file")
    times_s = take_turns(commands_for(arguments.recording, arguments.baseline), arguments.turns)
    print_table(
        f"Wall time of whole commands over {arguments.turns} turns, after one untimed turn that compiles the bytecode "
        "and fills the caches. Passline's time includes loading the line and writing its trace.",
        ("Command", "Best, s", "Median, s", "Times the baseline, best", "Times the baseline, median", "Goal"),
        rows_of(times_s),
    )
    print_hardware()


if __name__ == "__main__":
    main()
