"""Calibration against a belt whose true figures are known, because its recording is worked out from them."""

import json
import random

import numpy as np
import pytest
from signals.test_signal_commands import passline

from passline import load, loads
from passline.dsl.diagnostics import Source
from passline.fusion.selection import Priors, select
from passline.tuning.calibration import Calibration, Finding, calibrate
from passline.tuning.editing import edited
from passline.tuning.figures import CAMERA_DELAY, DETECTOR_DELAY, ELONGATION, POSITION, RATIO, Key

LINE = """\
use tracking
area belt from 0 m to 30 m:
    table T1, driven by SPEED    # the motor's
    detector A at 2 m
    detector B at 8 m
    detector C at 14 m
    detector D at 20 m
    detector E at 26 m
transfer feed into belt, head at 2 m, named "bar"
transfer out from belt, ends as shipped
"""
PLACES = {"A": 2, "B": 8, "C": 14, "D": 20, "E": 26}


def recording(ratio=1.0, places=PLACES, delays=(), speeds=(0.5, 1.0, 2.0), bars=24, poll=0.02, is_in_step=False):
    randomness, rows, start = random.Random(1), [(0, name, 0) for name in places], 1.0
    for _ in range(bars):
        speed, length = randomness.choice(speeds), 2.3 if is_in_step else randomness.uniform(2, 3)
        rows.append((start - 0.5, "SPEED", round(speed / ratio, 5)))
        for name, place in places.items():
            for covered, travel in ((1, place), (0, place + length)):
                time = start + travel / speed + dict(delays).get(name, 0)
                rows.append((np.ceil(time / poll) * poll, name, covered))
        start += 40 / speed + randomness.random() * (not is_in_step)
    return "time,tag,value\n" + "".join(f"{time:.2f},{name},{value}\n" for time, name, value in sorted(rows))


@pytest.fixture
def calibrated(tmp_path):
    def calibrated(text, *options, exit_code=0):
        (tmp_path / "belt.line").write_bytes(LINE.replace("\n", "\r\n").encode("utf-8-sig"))
        (tmp_path / "shift.csv").write_text(text)
        return passline("calibrate", tmp_path / "belt.line", tmp_path / "shift.csv", *options, exit_code=exit_code)

    return calibrated


def edits(result):
    figures = json.loads(result.stdout)["figures"]
    return {(figure["machine"], figure["figure"]): figure for figure in figures if figure["edit"] is not None}


def test_a_line_that_is_right_is_left_alone(calibrated):
    assert edits(calibrated(recording(), "--json")) == {}


def test_a_ratio_a_position_and_a_delay_are_found_together(calibrated):
    found = edits(calibrated(recording(1.05, PLACES | {"B": 8.4}, {"D": 0.08}), "--json"))
    truth = {("T1", "ratio"): (1.05, 0.003), ("B", "position"): (8.4, 0.03), ("D", "delay"): (0.08, 0.015)}
    assert found.keys() == truth.keys()
    for key, (value, bound) in truth.items():
        assert abs(found[key]["measured"] - value) < min(bound, 3 * found[key]["sd"])


def test_at_one_speed_a_delay_can_not_be_told_from_a_position(calibrated):
    found = edits(calibrated(recording(delays={"D": 0.08}, speeds=(1.0,)), "--json"))
    assert found["D", "position"]["rival"] == {"machine": "D", "figure": "delay"}


def test_a_slow_poll_shows_a_position_once_enough_pieces_have_passed(tmp_path):
    (tmp_path / "a.csv").write_text(recording(places=PLACES | {"C": 14.4}, speeds=(2.0,), bars=80, poll=0.5))
    result = calibrate(loads(LINE + "scan 0.5 s\n"), [tmp_path / "a.csv"])
    found = {one.key: one.edit for one in result.findings if one.edit is not None and one.key.sort is POSITION}
    assert found == {Key("C", POSITION): pytest.approx(14.4, abs=0.1)}
    assert 0.1 < result.vaguest_position[1] < 0.6


def test_a_slow_poll_that_keeps_time_with_the_line_moves_no_detector(tmp_path):
    places = {
        "A": 2.05,
        "B": 8.05,
        "C": 14.55,
        "D": 20.05,
        "E": 26.05,
    }  # C is read the soonest after its edge
    text = LINE.replace("14 m", "14.55 m").replace("at 8 m", "at 8.05 m").replace("20 m", "20.05 m")
    (tmp_path / "a.csv").write_text(recording(places=places, speeds=(2.0,), bars=40, poll=0.5, is_in_step=True))
    result = calibrate(loads(text.replace("26 m", "26.05 m") + "scan 0.5 s\n"), [tmp_path / "a.csv"])
    assert [one.key for one in result.findings if one.edit is not None and one.key.sort is POSITION] == []


def test_a_line_with_functions_of_its_own_is_calibrated_too(tmp_path):
    def doubled(count: float) -> float:
        return 2 * count

    (tmp_path / "a.csv").write_text(recording(ratio=1.05, bars=6))
    result = calibrate(loads(LINE, [doubled]), [tmp_path / "a.csv"])
    assert result.findings[0].edit == pytest.approx(1.05, abs=0.005)


def test_write_changes_only_the_figures(calibrated, tmp_path):
    assert "+    detector C at 13.6 m" in calibrated(recording(places=PLACES | {"C": 13.6}), "--write").stdout
    assert (tmp_path / "belt.line").read_bytes() == LINE.replace("14", "13.6").replace("\n", "\r\n").encode("utf-8-sig")


def test_a_recording_with_no_piece_is_no_proof_that_all_is_well(calibrated):
    assert "nothing could be measured" in calibrated(recording(bars=0) + "9,SPEED,1\n", exit_code=1).stderr


def test_a_bundled_line_is_not_written_to():
    assert "bundled" in passline("calibrate", "pipe-mill", "none", "--write", exit_code=1).stderr


def test_the_pipe_mill_with_cameras(tmp_path):
    passline("simulate", "pipe-mill", "--minutes", 18, "--out", tmp_path)
    wrong = {Key("PC2", POSITION): 13.6, Key("piercer", ELONGATION): 2.73, Key("C1", CAMERA_DELAY): 0.0}
    for source in load("pipe-mill").sources:
        if not source.standard:
            (tmp_path / source.name.removeprefix("pipe-mill/")).write_text(edited(source, wrong).text)
    found = edits(passline("calibrate", tmp_path, tmp_path / "recording", "--json"))
    assert [key for key in found if key[1] == "position"] == [("PC2", "position")]
    assert found["PC2", "position"]["edit"] == pytest.approx(14, abs=0.03)
    assert found["piercer", "elongation"]["edit"] == pytest.approx(2.6, rel=0.01)
    assert 0.08 <= found["C1", "delay"]["edit"] <= 0.4


@pytest.mark.parametrize(
    ("before", "sort", "value", "after"),
    [
        ("table X, driven by encoder N * -2 mm", RATIO, -0.0021, "table X, driven by encoder N * -2.1 mm"),
        ("table X, driven by V within 2 %", RATIO, 1.02, "table X, driven by V * 1.02 within 2 %"),
        (
            "table X, driven by command R, 60 m/min at 1, -0.5 m/s at 2",
            RATIO,
            1.1,
            "table X, driven by command R, 66 m/min at 1, -0.55 m/s at 2",
        ),
        ("detector X at 4000 mm  # in", POSITION, 4.25, "detector X at 4250 mm  # in"),
        ("detector X at 4 m  # in", DETECTOR_DELAY, 0.04, "detector X at 4 m, delay 40 ms  # in"),
        ("stand X at 4 m, driven by V", ELONGATION, 1.03, "stand X at 4 m, driven by V, elongation 1.03"),
    ],
)
def test_edits_keep_the_units_and_the_comments(before, sort, value, after):
    area = "area belt from 0 m to 9 m:\n    "
    assert edited(Source("a.line", area + before), {Key("X", sort): value}).text == area + after


def test_of_two_figures_seen_only_as_a_difference_the_one_with_a_witness_is_cleared():
    rows = np.array([[1, -1, 0], [0, 1, -1]]) / 0.01
    priors = Priors(*np.transpose([(0.005, 0.25, 150, -np.inf)] * 3))
    selection = select(rows.T @ rows, rows.T @ rows @ [0.4, 0, 0], priors)
    assert selection.freed.tolist() == [True, False, False]
    assert selection.errors[0] == pytest.approx(0.4, abs=0.01)


def test_of_two_suspects_the_one_that_leaves_fewer_edits_is_taken(monkeypatch):
    one, other, third = (Key(name, POSITION) for name in "ABC")

    def settled(line, paths, on_pass, trusted):
        moved = {other: None} if one in trusted else {one: other, third: None}
        return Calibration([Finding(key, 1.0, 1.4, 0.01, 1.4, 9, rival) for key, rival in moved.items()], [], True)

    monkeypatch.setattr("passline.tuning.calibration._settle", settled)
    assert [finding.key for finding in calibrate(loads(LINE), []).findings] == [other]
