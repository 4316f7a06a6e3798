"""The wall time of whole commands, as users call them, on a small and a large simulated input.

    python benchmarks/commands.py

The small input is examples/conveyor where a line is wanted, and a few minutes of the pipe mill where a recording or a
run is. The large one is ten pipe mills in one line, with a test each, and hours of one mill's signals under mixed
faults. A cold `check` has an empty cache, and an edited line has one more comment than when it was last checked.
"""

import csv
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from reporting import argument_parser, count, print_hardware, print_table

import passline

ROOT = Path(__file__).parents[1]
MILL = "pipe-mill"
MILL_FILES = ROOT / "kb" / "lines" / MILL
COLD, EDITED = "check, cold", "check, edited"
SAID_ONCE = re.compile(r"^(line|use|scan|link|setting|states|attribute) .*\n", re.MULTILINE)
TEST = """
test "M1 carries a billet":
    given piece "A" is heated in mill from 1 m to 4 m
    run M1 for 8 s
    expect all in place, no alarms
"""


class Shell:
    """Runs `passline` with a cache of checked lines of its own, and with its bytecode compiled, as installs have."""

    def __init__(self, folder):
        self.folder = folder

    def seconds_of(self, *arguments, is_cold=False):
        cache = tempfile.mkdtemp(dir=self.folder) if is_cold else str(self.folder / "cache")
        environment = os.environ | {"XDG_CACHE_HOME": cache, "PYTHONDONTWRITEBYTECODE": ""}
        command, start = [sys.executable, "-m", "passline", *map(str, arguments)], time.perf_counter()
        finished = subprocess.run(command, env=environment, capture_output=True, text=True)
        if finished.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{finished.stdout[-2000:]}{finished.stderr}")
        return time.perf_counter() - start


def many_mills(folder, mills):
    """Each mill's machines, signals and rules have its number after their names. They share one link to the PLC."""
    plant, text = passline.load(MILL).plant, "\n".join([*map(Path.read_text, sorted(MILL_FILES.glob("*.line"))), TEST])
    names = {*plant.equipment, *plant.signals, *re.findall(r"rule (\w+):", text)} - {"plc", "HEARTBEAT"}
    own_name = re.compile(rf"\b({'|'.join(names)})\b(?! \w+ at )")  # `saw` is a keyword too
    folder.mkdir()
    for number in range(mills):
        (folder / f"{number}.line").write_text(
            own_name.sub(rf"\1_{number}", SAID_ONCE.sub("", text) if number else text)
        )
    return folder


def commands_on_a_line(shell, line):
    shell.seconds_of("fmt", line)
    shell.seconds_of("check", line)
    return {
        "--help": ["--help"],
        COLD: ["check", line],
        "check": ["check", line],
        EDITED: ["check", line],
        "test": ["test", line],
        "fmt --check": ["fmt", "--check", line],
    }


def commands_on_a_run(shell, minutes, seed):
    """They ask about the piece that was last to come, and the last moment."""
    folder = shell.folder / f"{minutes} minutes"
    options = ("--scenario", "mixed", "--seed", seed, "--minutes", minutes, "--no-cameras", "--out", folder)
    shell.seconds_of("simulate", MILL, *options)
    recording, result, edited = folder / "recording", folder / "result", folder / "edited"
    shell.seconds_of("run", MILL, recording, "--out", result)
    with (result / "pieces.csv").open(encoding="utf-8") as file:
        last = max(csv.DictReader(file), key=lambda piece: piece["created"])
    shutil.copytree(MILL_FILES, edited)
    (edited / "edit.line").write_text("L3 rule hold_all:\n    when piece p becomes pierced\n    then hold p\n")
    out = ("--out", folder / "out", "--force")
    return {
        "run": ["run", MILL, recording, "--out", folder / "again", "--force"],
        "why": ["why", result, last["piece"]],
        "why-not": ["why-not", result, "note_furnace_time", "--at", last["created"]],
        "diff": ["diff", MILL, edited, recording],
        "report": ["report", result, *out],
        "export events": ["export", result, "events", *out],
        "export ocel": ["export", result, "ocel", *out],
        "signals": ["signals", recording],
        "evaluate": ["evaluate", result, folder / "truth"],
    }


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--minutes", type=count, nargs=2, default=(5, 1440), metavar=("SMALL", "LARGE"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--turns", type=count, default=3)
    parser.add_argument("--only", nargs="+", metavar="COMMAND", help="time only these")
    arguments, conveyor = parser.parse_args(), ROOT / "examples" / "conveyor"
    with tempfile.TemporaryDirectory() as scratch:
        shell = Shell(Path(scratch))
        small, large = (commands_on_a_run(shell, minutes, arguments.seed) for minutes in arguments.minutes)
        small = commands_on_a_line(shell, shutil.copytree(conveyor, shell.folder / "conveyor")) | small
        large = commands_on_a_line(shell, many_mills(shell.folder / "mills", 10)) | large

        def seconds_of(name, command):
            if name == EDITED:
                with min(command[1].glob("*.line")).open("a") as file:
                    file.write("# edited\n")
            return shell.seconds_of(*command, is_cold=name == COLD)

        def timed(name, command):
            return f"{median(seconds_of(name, command) for _ in range(arguments.turns)):.2f}"

        names = [name for name in small if not arguments.only or name.split()[0].strip(",-") in arguments.only]
        lengths = " and ".join(map(str, arguments.minutes))
        print_table(
            f"Seconds, the median of {arguments.turns} turns. The recordings are of {lengths} minutes.",
            ("`passline ...`", "Small", "Large"),
            ((f"`{name}`", timed(name, small[name]), timed(name, large[name])) for name in names),
        )
    print_hardware()


if __name__ == "__main__":
    main()
