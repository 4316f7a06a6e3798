"""The tutorial as written, and the example lines on logs made up in the shape of the real ones."""

import json
import re
import shlex
from datetime import datetime, timedelta
from pathlib import Path

from replay.test_run_command import EXAMPLES, passline, rows

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


def test_the_tutorial_runs_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shift.csv").write_bytes((EXAMPLES / "conveyor" / "shift.csv").read_bytes())
    text, commands = "", 0
    for kind, block in re.findall(r"```([\w ]+)\n(.*?)```", TUTORIAL.read_text(), re.DOTALL):
        if kind.startswith("line"):
            (tmp_path / "conveyor.line").write_text(f"{text}\n{block}".lstrip())
            text = text if kind == "line wrong" else f"{text}\n{block}".lstrip()
        for command, shown in (
            re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE) if kind == "console" else ()
        ):
            program, *arguments = shlex.split(command)
            printed = passline(*arguments).output if program == "passline" else Path(arguments[0]).read_text()
            pattern = ".*".join(map(re.escape, re.split(r"\s*\.\.\.\s*", shown.strip())))
            assert re.fullmatch(pattern, printed.strip(), re.DOTALL), f"{command}\n{printed}"
            commands += 1
    assert commands >= 6
    assert text == (EXAMPLES / "conveyor" / "conveyor.line").read_text()


def test_a_carrier_makes_one_round_trip_although_a_barrier_clears_under_it(tmp_path):
    # (half seconds, crane barrier, gripper barrier, motor); a barrier reads 0 while it is blocked
    script = [(8, 1, 1, 0), (9, 0, 1, 0), (1, 0, 1, -512), (1, 1, 1, -512), (9, 1, 0, 0), (1, 1, 1, 0), (2, 1, 1, 512)]
    script += [(1, 1, 0, 512), (2, 1, 1, 512), (9, 0, 1, 0), (12, 1, 1, 0)]
    snapshots = [readings for repeats, *readings in script for _ in range(repeats)]
    with (tmp_path / "log.txt").open("w") as log:
        for tick, (crane, gripper, motor) in enumerate(snapshots):
            row = {
                "timestamp": str(datetime(2027, 1, 4, 9) + timedelta(seconds=tick * 0.51)),
                "i4_light_barrier": crane,
            }
            print(json.dumps({**row, "station": "HBW_1", "i1_light_barrier": gripper, "m1_speed": motor}), file=log)
            print(json.dumps({**row, "station": "SM_1", "i1_light_barrier": tick % 2, "m1_speed": 512}), file=log)
    passline("run", EXAMPLES / "model-factory", tmp_path / "log.txt", "--out", tmp_path / "out")
    assert [(row["piece"], row["round_trips"], row["fate"]) for row in rows(tmp_path / "out" / "pieces.csv")] == [
        ("carrier-1", "1", "shelved")
    ]


def test_a_package_is_carried_by_encoders_that_reset(tmp_path):
    belts, counts, lines = ("BRU", "BHR", "BHL", "BLO"), [0] * 4, []
    for direction in (1, -1) * 3:
        for belt in range(4)[::direction]:
            for step in range(10):
                counts[belt] = direction * 80 * step
                lines.append(",".join(map(str, (63_601_502_741 + len(lines) / 4, *counts))))
    (tmp_path / "log.csv").write_text("\n".join(["timestamp," + ",".join(f"I_w_{belt}_Weg" for belt in belts), *lines]))
    passline("run", EXAMPLES / "high-storage", tmp_path / "log.csv", "--out", tmp_path / "out")
    assert [(row["piece"], row["arrivals"]) for row in rows(tmp_path / "out" / "pieces.csv")] == [("package", "3")]
