"""Settings, files and the command."""

import csv
import gzip

import pytest
from click.testing import CliRunner

import passline
from passline.cli.simulate import simulate as command
from passline.dsl.diagnostics import LineError
from passline.simulator import simulate

SHOP = """
transfer feed into shop, tail at 0 m, length 2 m, named ID, when DROP rises
area shop from 0 m to 40 m, with end stop:
    table A to 20 m, driven by command A_RUN, 1 m/s at 1
    table B, driven by B_SPEED
    stand mill at 20 m, driven by MILL_SPEED, loaded while FORCE above 100 kN
transfer out from shop, when TAKE rises, ends as shipped
"""


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}


def rows(path):
    with gzip.open(path, "rt", newline="") as file:
        return list(csv.reader(file))


def invoke(out, *options):
    return CliRunner().invoke(command, ["bar-mill", "--minutes", "2", "--out", str(out), *options])


@pytest.mark.parametrize(
    ("owner", "assignment", "said"),
    [
        ("B", "sped = 1 m/s", "did you mean speed?"),
        ("B", "speed = 2 m", "speed must be a speed"),
        ("B", 'speed = "fast"', "speed must be a speed"),
        ("B", "speed = 0 m/s", "must be above 0"),
        ("B", "jam_chance = 3", "can't be above 100 %"),
        ("B", "queue = 1.5", "whole number"),
        ("A", "queue = 2", "only an area's last table"),
        ("shop", "rest = 3 s", "it has none"),
        ("feed", "wait = 5 s to 1 s", "from the lower value"),
        ("feed", "wait = -1 s", "can't be negative"),
        ("feed", 'names = "{nomber}"', "must hold {number}"),
        ("feed", "names = 3", "a text in quotes"),
        ("line", 'charging = "eager"', '"free" or "paced"'),
        ("mill", "load = 300 A", "a value in kN"),
        ("mill", "load = 50 kN", "must be above the threshold"),
        ("mill", "passes = 2", "odd"),
        ("mill", "passes = 3", "A_RUN has no command that reverses"),
    ],
)
def test_a_bad_setting_is_underlined(plant_from, owner, assignment, said):
    with pytest.raises(LineError) as raised:
        simulate(plant_from(f"{SHOP}simulation:\n    {owner}: {assignment}\n"))
    (diagnostic,) = raised.value.diagnostics
    assert said in str(diagnostic)
    assert diagnostic.span.text == assignment


def test_all_bad_settings_are_reported_together(plant_from):
    with pytest.raises(LineError) as raised:
        simulate(plant_from(f"{SHOP}simulation:\n    B: sped = 1 m/s, hold = 2 m\n    feed: share = 0\n"))
    assert len(raised.value.diagnostics) == 3


def test_a_camera_that_faces_away_is_named_before_the_run(plant_from):
    camera = """camera askew:
    sees shop from 0 m to 40 m
    frame (1920, 1080)
    mounted at (20 m, 0 m, 2 m), looking at (40 m, 0 m), focal length 900 px
"""
    with pytest.raises(ValueError, match=r"camera askew: .* is behind the camera"):
        simulate(plant_from(SHOP + camera))


def test_equipment_overrides_the_line(plant_from):
    plant = plant_from(f"{SHOP}simulation:\n    line: speed = 3 m/s\n    mill: speed = 0.5 m/s\n")
    samples = simulate(plant, minutes=3).collect().samples
    fastest = [max(value for _, name, value in samples if name == signal) for signal in ("B_SPEED", "MILL_SPEED")]
    assert fastest == pytest.approx([3, 0.5], abs=0.02)


def test_cameras_and_a_longer_run_change_nothing_else():
    plant = passline.load("bar-mill").plant
    short = simulate(plant, "redundant-10", minutes=2.5, cameras=False).collect()
    long = simulate(plant, "redundant-10", minutes=4).collect()
    assert long.frames
    assert not short.frames
    assert long.samples[: len(short.samples)] == short.samples


def test_the_same_seed_gives_the_same_bytes(tmp_path):
    for name, seed in (("a", "1"), ("b", "1"), ("c", "2")):
        assert invoke(tmp_path / name, "--seed", seed, "--scenario", "mixed").exit_code == 0
    assert contents(tmp_path / "a") == contents(tmp_path / "b") != contents(tmp_path / "c")
    assert set(contents(tmp_path / "a")) == {
        "recording/signals.csv.gz",
        "recording/cameras/stand_view.csv.gz",
        "recording/cameras/shear_view.csv.gz",
        "truth/positions.csv.gz",
        "truth/anomalies.csv",
        "truth/fates.csv",
    }


def test_nothing_is_overwritten_unasked(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    invoke(tmp_path)
    before = contents(tmp_path)
    refused = invoke(tmp_path, "--seed", "9")
    assert refused.exit_code == 1
    assert "--force" in refused.output
    assert contents(tmp_path) == before
    assert invoke(tmp_path, "--force", "--no-cameras").exit_code == 0
    assert set(contents(tmp_path)) == {name for name in before if "cameras" not in name}


@pytest.mark.parametrize(
    ("options", "said"),
    [(["--scenario", "foggy"], "there are clean, slow"), (["--minutes", "0"], "at least a second")],
)
def test_bad_arguments_are_explained(tmp_path, options, said):
    result = invoke(tmp_path, *options)
    assert result.exit_code == 1
    assert said in result.output
    assert not contents(tmp_path)


def test_files_use_the_plants_tags_and_columns(plant_from, tmp_path):
    tags = 'time column "when"\ndecimal comma\nsignal B_SPEED from "Belt, speed" where station is "7" in m/s\n'
    simulate(plant_from(tags + SHOP), minutes=1).write(tmp_path)
    header, *body = rows(tmp_path / "recording/signals.csv.gz")
    assert header == ["when", "station", "tag", "value"]
    assert ["2027-01-04T06:00:01.000Z", "7", "Belt, speed", "0,0"] in body


def test_a_polled_recording_has_a_column_a_tag(plant_from, tmp_path):
    plant = plant_from(SHOP)
    simulate(plant, "slow", minutes=1).write(tmp_path)
    header, *body = rows(tmp_path / "recording/signals.csv.gz")
    assert header == ["time", *sorted(plant.signals)]
    assert len(body) == 119
    assert all(map(all, body))
