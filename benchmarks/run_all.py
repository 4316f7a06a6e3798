"""Runs every benchmark, one after the other, and prints their commands and tables as one page of Markdown.

The usual sizes take about twenty minutes on two cores. A benchmark that lacks its data or its peers'
environment is named as left out, and so is the soak without --hours. The exit status is 1 if any fails.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from reporting import argument_parser

FOLDER = Path(__file__).parent
NEEDS_PEERS = ("mot17", "look_alikes")  # their packages bring an OpenCV that would overwrite ours


class Benchmark(NamedTuple):
    """A word in capitals stands for an option of this script, or for the RESULT of a run of the RECORDING."""

    command: str
    quick: str = ""
    usual: str = ""
    full: str = ""


BENCHMARKS = (
    Benchmark("replay_time RECORDING BASELINE", "--turns 1", "--turns 5"),
    Benchmark("rule_core", "--events 50 --turns 1", "--turns 2"),
    Benchmark("line_size", "--belts 1 --pieces 10 --turns 1", "--pieces 500"),
    Benchmark("endurance", "--events 500"),
    Benchmark("reading --parts wide", "--minutes 1 --turns 1"),
    Benchmark("reading --parts formats", "--minutes 1 --turns 1", "--turns 3"),
    Benchmark("reading --parts memory", "--minutes 1", "--minutes 45"),
    Benchmark("commands", "--minutes 1 2 --turns 1", "--minutes 5 480 --turns 1"),
    Benchmark("step_time", "--minutes 1"),
    Benchmark("kills", "--kills 2 --minutes 1", "--minutes 20"),
    Benchmark("serving latency", "--changes 2"),
    Benchmark("serving kills", "--kills 1", "--kills 10"),
    Benchmark("serving played RECORDING"),
    Benchmark("console_speed RESULT", "--turns 1"),
    Benchmark("comparisons", "--scenarios mixed --seeds 1 --minutes 2", "--seeds 2"),
    Benchmark("mot17 MOT17", "--turns 1", "--turns 2"),
    Benchmark("look_alikes --first-seed 100", "--seeds 1 --frames 100", "--seeds 1 --frames 400"),
    Benchmark("detector_scores", "--scenes 3 --runs 1", "--scenes 60 --runs 3"),
    Benchmark("video_speed", "--seconds 1", "--seconds 3"),
    Benchmark("runtimes"),
    Benchmark("molten_metal accuracy", "--minutes 0.05"),
    Benchmark("molten_metal parts", "--minutes 0.05", "--minutes 0.5"),
    Benchmark("molten_metal speed", "--minutes 0.05", "--minutes 0.5"),
    Benchmark("soak --hours HOURS"),
)


def name_of(benchmark):
    return benchmark.command.split()[0]


def passline(*arguments):
    subprocess.run([sys.executable, "-m", "passline", *arguments], check=True, stdout=subprocess.DEVNULL)


def inputs_for(chosen, arguments, scratch):
    """What the words in capitals stand for. A recording is simulated if none is given."""
    recording, result, is_quick = arguments.recording, scratch / "result", arguments.size == "quick"
    wanted = {word for benchmark in chosen for word in benchmark.command.split()}
    if not recording and wanted & {"RECORDING", "RESULT"}:
        passline("simulate", "pipe-mill", "--minutes", "2" if is_quick else "90", "--out", scratch)
        recording = scratch / "recording"
    if "RESULT" in wanted:
        passline("run", "pipe-mill", recording, "--out", result)
    hours = arguments.hours or {"quick": "0.05", "full": "1000"}.get(arguments.size)
    given = {"BASELINE": arguments.baseline, "MOT17": arguments.mot17, "HOURS": hours, "PEERS": arguments.peers}
    return given | {"RECORDING": recording, "RESULT": result}


def run(benchmark, size, inputs):
    """False if it failed."""
    name, *words = f"{benchmark.command} {getattr(benchmark, size)}".split()
    print(f"\n## `python benchmarks/{shlex.join([f'{name}.py', *words])}`\n", flush=True)
    if lacking := [word for word in words + ["PEERS"] * (name in NEEDS_PEERS) if inputs.get(word, word) is None]:
        print(f"Left out: it needs --{lacking[0].lower()}.", flush=True)
        return True
    python, environment = sys.executable, os.environ
    if name in NEEDS_PEERS:
        python, environment = inputs["PEERS"], os.environ | {"PYTHONPATH": str(FOLDER.parent / "src")}
    start = time.perf_counter()
    command = [python, FOLDER / f"{name}.py", *(inputs.get(word, word) for word in words)]
    has_failed = subprocess.run(command, env=environment, check=False).returncode
    print(f"\nIt {'FAILED after' if has_failed else 'took'} {time.perf_counter() - start:.0f} s.", flush=True)
    return not has_failed


def main():
    parser = argument_parser(__doc__)
    sizes = parser.add_mutually_exclusive_group()
    for size, meaning in (("quick", "only show that each works"), ("full", "each at its own defaults: some hours")):
        sizes.add_argument(f"--{size}", dest="size", action="store_const", const=size, default="usual", help=meaning)
    parser.add_argument("--peers", metavar="PYTHON", help="of the environment that has the peers of the box trackers")
    parser.add_argument("--baseline", metavar="SCRIPT", help="a tracker of the pipe mill, for replay_time.py")
    parser.add_argument("--recording", metavar="FOLDER", help="of the pipe mill, in place of a simulated one")
    parser.add_argument("--mot17", metavar="FOLDER", help="the sequences for mot17.py")
    parser.add_argument("--hours", help="of the soak")
    names = list(dict.fromkeys(map(name_of, BENCHMARKS)))
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="NAME", help=", ".join(names))
    arguments = parser.parse_args()
    for path in filter(None, (arguments.peers, arguments.baseline, arguments.recording, arguments.mot17)):
        if not Path(path).exists():
            parser.error(f"there is no {path}")
    chosen = [benchmark for benchmark in BENCHMARKS if name_of(benchmark) in arguments.only]
    with tempfile.TemporaryDirectory() as scratch:
        inputs = inputs_for(chosen, arguments, Path(scratch))
        failed = [benchmark.command for benchmark in chosen if not run(benchmark, arguments.size, inputs)]
    if failed:
        sys.exit(f"These failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
