"""How each scenario shows in signals and boxes."""

from collections import Counter
from itertools import pairwise
from statistics import mean, pstdev

import pytest

from passline.perception.cameras.calibration import Calibration
from passline.simulator import START_S


def named(run, signal):
    return [sample for sample in run.samples if sample[1] == signal]


def anomalies(run, kind):
    found = [anomaly for anomaly in run.anomalies if anomaly.kind == kind]
    assert found
    return found


def rises(run):
    last, count = {}, 0
    for _, name, value in run.samples:
        count += name.startswith(("PC", "HMD")) and value == 1 and last.get(name) == 0
        last[name] = value
    return count


@pytest.fixture
def faults(bundled_run):
    return bundled_run("pipe-mill", "faults", minutes=50, cameras=True)[1]


def test_signal_scenarios_leave_the_metal_alone(bundled_run):
    clean = bundled_run("pipe-mill")[1]
    for scenario in ("slow", "missing-20", "redundant-20"):
        assert bundled_run("pipe-mill", scenario)[1].positions == clean.positions


def test_missing_loses_whole_coverings_and_samples_but_no_message(bundled_run):
    clean, missing = (bundled_run("pipe-mill", scenario)[1] for scenario in ("clean", "missing-20"))
    assert set(missing.samples) < set(clean.samples)
    assert rises(missing) / rises(clean) == pytest.approx(0.8, abs=0.05)
    assert len(named(missing, "T3_SPEED")) / len(named(clean, "T3_SPEED")) == pytest.approx(0.8, abs=0.03)
    assert all(before[2] != after[2] for before, after in pairwise(named(missing, "PC6")))
    for signal in ("HEARTBEAT", "RACK_A_ID", "RACK_B_LENGTH"):
        assert named(missing, signal) == named(clean, signal)


def test_redundant_repeats_rows_and_adds_glitches(bundled_run):
    clean, redundant = (bundled_run("pipe-mill", scenario)[1] for scenario in ("clean", "redundant-20"))
    assert len(redundant.samples) / len(set(redundant.samples)) == pytest.approx(1.2, abs=0.02)
    assert rises(redundant) / rises(clean) == pytest.approx(1.2, abs=0.06)


def test_slow_polls_every_signal_twice_a_second(bundled_run):
    plant, run = bundled_run("pipe-mill", "slow")
    polls = Counter(time for time, _, _ in run.samples)
    assert set(polls.values()) == {len(plant.signals)}
    assert {after - before for before, after in pairwise(polls)} == {0.5}


def test_a_jammed_piece_stands_on_turning_rollers(faults):
    for jam in anomalies(faults, "jam"):
        rows = [row for row in faults.positions if row.piece == jam.subject and jam.start < row.time < jam.end]
        assert len({row.head_m for row in rows}) == 1
        table = {"lane_a": "LA", "lane_b": "LB"}.get(rows[0].area) or ("M2" if rows[0].state == "pierced" else "M3")
        assert all(speed > 1 for time, _, speed in named(faults, f"{table}_SPEED") if jam.start < time < jam.end)


def test_a_removed_piece_vanishes_from_rest_away_from_an_end_stop(faults):
    for removal in anomalies(faults, "removed"):
        last = [row for row in faults.positions if row.piece == removal.subject][-1]
        assert 0 <= removal.start - last.time <= 1
        assert last.head_m not in (50, 60, 130)
        assert (removal.subject, "removed") in faults.fates


def test_a_stuck_detector_holds_one_value(faults):
    for stuck in anomalies(faults, "sensor"):
        assert len({value for time, _, value in named(faults, stuck.subject) if stuck.start <= time < stuck.end}) <= 1
        assert any(time > stuck.end + 1 for time, _, _ in named(faults, stuck.subject))


def test_a_lost_link_passes_only_announcements_and_then_sends_everything(faults):
    (lost,) = anomalies(faults, "link")
    signals = {name for _, name, _ in faults.samples}
    announcements = {name for name in signals if name.endswith(("_ID", "_LENGTH", "_BILLETS"))}
    assert {name for time, name, _ in faults.samples if lost.start <= time < lost.end} <= announcements
    assert {name for time, name, _ in faults.samples if time == lost.end} >= signals - announcements


def test_a_blind_camera_sends_no_frames_at_all(faults):
    (blind,) = anomalies(faults, "camera")
    stamps = [frame.time for frame in faults.frames if frame.camera == blind.subject]
    gaps = [(before, after) for before, after in pairwise(stamps) if after - before > 0.21]
    assert len(gaps) == 1
    assert gaps[0] == pytest.approx((blind.start, blind.end), abs=0.21, rel=0)


def test_boxes_of_a_posed_camera_lie_on_the_metal_and_come_late(bundled_run):
    _, run = bundled_run("bar-mill", cameras=True)
    calibration = Calibration.from_pose(1000, (960, 540), (57, -14, 16), (57, 0))
    frames = [frame for frame in run.frames if frame.camera == "shear_view"]
    delay_s = frames[0].time - START_S - 0.2
    assert 0.079 < delay_s < 0.401
    boxes = {round(frame.time - delay_s, 2): frame.boxes for frame in frames}
    errors_px = [
        box.left + box.width - max(calibration.to_pixels(row.head_m, y_m)[0] for y_m in (-0.1, 0.1))
        for row in run.positions
        if row.area == "mill" and row.state in ("rolling", "rolled") and 40 < row.head_m < 58
        for box in boxes.get(row.time, ())
        if box.left < calibration.to_pixels(row.head_m - 1, 0)[0] < box.left + box.width and box.width > 150
    ]
    assert len(errors_px) > 100
    assert (mean(errors_px), pstdev(errors_px)) == pytest.approx((0, 1.2), abs=0.3)


def test_touching_billets_are_sometimes_one_box(faults):
    widths = [box.width for frame in faults.frames if frame.camera == "C2" for box in frame.boxes]
    assert 0.05 < mean(width > 500 for width in widths) < 0.4
