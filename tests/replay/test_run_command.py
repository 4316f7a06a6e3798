import csv
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from passline.cli.main import main
from passline.replay import writing

EXAMPLES = Path(__file__).parents[2] / "examples"
LINE, SHIFT = EXAMPLES / "conveyor" / "conveyor.line", EXAMPLES / "conveyor" / "shift.csv"


def passline(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def edited(tmp_path, source, old, new):
    assert old in source.read_text()
    copy = tmp_path / source.name
    copy.write_text(source.read_text().replace(old, new))
    return copy


def test_a_run_writes_its_four_files_and_a_summary(tmp_path):
    result = passline("run", LINE, SHIFT, "--out", tmp_path / "out", "--every", "500ms")
    assert "3 delivered" in result.stdout
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == [
        "alarms.csv",
        "pieces.csv",
        "positions.csv",
        "run.sqlite",
    ]
    at_ten = [row for row in rows(tmp_path / "out" / "positions.csv") if row["time"] == "2027-01-04T06:00:10.500Z"]
    assert [(row["piece"], float(row["head_m"])) for row in at_ten] == [("billet-1", pytest.approx(4.25, abs=0.02))]
    assert [(row["kind"], row["subject"], row["area"]) for row in rows(tmp_path / "out" / "alarms.csv")] == [
        ("underweight", "billet-2", "belt")
    ]
    with closing(sqlite3.connect(tmp_path / "out" / "run.sqlite")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (2,)
        assert db.execute("SELECT count(*) FROM samples").fetchone() == (len(rows(SHIFT)),)
        assert db.execute("SELECT rule FROM events WHERE kind = 'held'").fetchall() == [("hold_light_billets",)]


def test_a_result_is_replaced_only_when_asked_and_only_by_a_whole_one(tmp_path):
    out = tmp_path / "out"
    passline("run", LINE, SHIFT, "--out", out)
    (out / "notes.txt").write_text("mine")
    before = {file.name: file.read_bytes() for file in out.iterdir()}
    refused = passline("run", LINE, SHIFT, "--out", out, "--every", "2s")
    assert (refused.exit_code, "--force" in refused.stderr) == (1, True)
    failed = passline("run", LINE, edited(tmp_path, SHIFT, "WEIGHT,485", "WEIGHT,48x5"), "--out", out, "--force")
    assert failed.exit_code == 1
    assert "shift.csv, line" in failed.stderr
    assert {file.name: file.read_bytes() for file in out.iterdir()} == before
    assert passline("run", LINE, SHIFT, "--out", out, "--every", "2s", "--force").exit_code == 0
    assert (out / "positions.csv").read_bytes() != before["positions.csv"]
    assert (out / "notes.txt").read_text() == "mine"


def test_a_tag_that_the_recording_lacks_is_named(tmp_path):
    result = passline("run", LINE, edited(tmp_path, SHIFT, "PE3", "PE_3"), "--out", tmp_path / "out")
    assert result.exit_code == 1
    assert '"PE3"' in result.stderr
    assert len(rows(tmp_path / "out" / "pieces.csv")) == 3


def test_rows_a_little_out_of_order_are_sorted_and_later_ones_reported(tmp_path):
    header, *lines = SHIFT.read_text().splitlines(keepends=True)
    early = next(place for place, line in enumerate(lines) if "WEIGHT,480" in line)
    lines[early], lines[early + 1] = lines[early + 1], lines[early]
    (tmp_path / "late.csv").write_text("".join([header, *lines, "2027-01-04T06:00:05Z,WEIGHT,1\n"]))
    result = passline("run", LINE, tmp_path / "late.csv", "--out", tmp_path / "out")
    assert f"late.csv, line {len(lines) + 2}" in result.stderr
    assert [row["weight"] for row in rows(tmp_path / "out" / "pieces.csv")] == ["480", "355", "485"]


def test_a_wrong_date_does_not_fill_the_disk(tmp_path):
    result = passline(
        "run", LINE, edited(tmp_path, SHIFT, "2027-01-04T06:01", "2072-01-04T06:01"), "--out", tmp_path / "out"
    )
    assert (result.exit_code, "is a date wrong?" in result.stderr) == (1, True)


def test_a_name_stays_text_in_a_spreadsheet(tmp_path):
    passline("run", edited(tmp_path, LINE, '"billet"', r'"=1+2,\"x\""'), SHIFT, "--out", tmp_path / "out")
    for name, column in (("positions.csv", "piece"), ("pieces.csv", "piece"), ("alarms.csv", "subject")):
        assert {row[column][:-2] for row in rows(tmp_path / "out" / name)} == {'\'=1+2,"x"'}


def test_a_function_that_raises_is_reported_with_its_rule(tmp_path):
    (tmp_path / "own.py").write_text("def share(a: float) -> float:\n    return 1 / a\n")
    line = edited(tmp_path, LINE, "p.weight < 400 kg", "share(0) < 1")
    result = passline("run", line, SHIFT, "--out", tmp_path / "out", "--functions", tmp_path / "own.py")
    assert result.exit_code == 1
    assert "in rule hold_light_billets, share() raised ZeroDivisionError" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("missing.csv",), "no file or folder missing.csv"),
        ((SHIFT, "--every", "3m"), "give a time"),
        ((SHIFT, "--layers", "L4"), "give layers"),
    ],
)
def test_wrong_arguments_are_explained(tmp_path, arguments, message):
    result = passline("run", LINE, *arguments, "--out", tmp_path / "out")
    assert result.exit_code != 0
    assert message in result.stderr


def test_a_camera_that_the_line_lacks_is_named(tmp_path):
    (tmp_path / "in" / "cameras").mkdir(parents=True)
    shutil.copy(SHIFT, tmp_path / "in")
    (tmp_path / "in" / "cameras" / "C9.csv").write_text("time,left,top,width,height\n")
    assert "no camera called C9" in passline("run", LINE, tmp_path / "in", "--out", tmp_path / "out").stderr


def test_an_edited_line_is_not_taken_from_the_cache(tmp_path):
    for limit, alarms in (("400 kg", 1), ("400 kg", 1), ("482 kg", 2)):
        passline("run", edited(tmp_path, LINE, "400 kg", limit), SHIFT, "--out", tmp_path / "out", "--force")
        assert len(rows(tmp_path / "out" / "alarms.csv")) == alarms


def test_a_result_of_format_1_opens(tmp_path):
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as db:
        db.executescript((Path(__file__).parent / "format_1.sql").read_text())
    explanation = json.loads(passline("why", tmp_path, "billet-2", "--json").stdout)
    assert explanation["state"] == "weighed"
    assert "hold_light_billets" in [happening["rule"] for happening in explanation["story"]]


def test_a_result_of_a_later_format_is_refused(tmp_path):
    passline("run", LINE, SHIFT, "--out", tmp_path)
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    assert "from a later Passline" in passline("why", tmp_path, "billet-1").stderr


def test_the_demo_explains_a_finished_pipe():
    result = passline("demo")
    assert result.exit_code == 0
    assert "left the line, bundled" in result.stdout
    assert "on signal" in result.stdout


def test_the_store_is_the_same_however_many_rows_go_in_at_once(tmp_path, monkeypatch):
    def dump(out):
        passline("run", LINE, SHIFT, "--out", out)
        with closing(sqlite3.connect(out / "run.sqlite")) as db:
            return list(db.iterdump())

    at_once = dump(tmp_path / "at_once")
    monkeypatch.setattr(writing, "_VALUES_AT_ONCE", 23)
    assert dump(tmp_path / "by_few") == at_once


def test_a_store_that_does_not_fit_on_the_disk_is_reported_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_SCHEMA", writing._SCHEMA + "PRAGMA max_page_count = 1;")
    result = passline("run", LINE, SHIFT, "--out", tmp_path / "out")
    assert (result.exit_code, "run.sqlite can't be written: database or disk is full" in result.stderr) == (1, True)
    assert not list((tmp_path / "out").iterdir())
