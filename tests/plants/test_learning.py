"""What the tracker learns as it runs, and that it keeps no more than it needs."""

import gc

import pytest
from plants.runs import line_of, recording_of, scans

import passline
from passline.simulator import simulate

CAMERA_BELT = """
use tracking
area belt from 0 m to 40 m:
    table rollers, driven by SPEED within 10 %
    detector PE1 at 1 m
    detector PE2 at 12 m
    detector PE3 at 25 m
transfer feed into belt, head at 1 m within 1 cm, length 2 m, named "box"
transfer out from belt, ends as done
camera eye:
    sees belt from 4 m to 20 m
    point (0 m, -1 m) is pixel (0, 200)
    point (20 m, -1 m) is pixel (2000, 200)
    point (20 m, 1 m) is pixel (2000, 0)
    point (0 m, 1 m) is pixel (0, 0)
"""


def errors_on_belt(ratio, delay_s, boxes):
    """The worst error of each of five boxes, between the detectors."""
    tracker, worst = passline.Tracker(passline.loads(CAMERA_BELT)), [0.0] * 5
    for tick in range(7500):
        time = tick * 0.02
        heads = [2 * ratio * (time - 30 * number - 1) for number in range(5)]
        readings = {f"PE{n}": any(head - 2 <= at <= head for head in heads) for n, at in ((1, 1), (2, 12), (3, 25))}
        late = [head - 2 * ratio * delay_s for head in heads]
        frame = [(100 * (head - 2), 90, 200, 20, 0.9) for head in late if 6.1 < head < 19.9]
        tracker.step(time, {"SPEED": 2.0, **readings}, {"eye": frame} if boxes and tick % 10 == 0 else None)
        for piece in tracker.pieces:
            number = int(piece.name[4:]) - 1
            worst[number] = max(worst[number], abs(piece.head_m - heads[number]))
    return worst


def test_a_drive_ratio_is_learnt():
    first, *_, last = errors_on_belt(1.05, 0, boxes=False)
    assert first > 0.06
    assert 0 < last < 0.02


@pytest.mark.parametrize("delay_s", [0.05, 0.4])
def test_a_cameras_delay_is_learnt(delay_s):
    assert 0 < errors_on_belt(1.0, delay_s, boxes=True)[-1] < 0.08  # unlearnt, it would be 0.3 m or more


def test_memory_stops_growing():
    tracker, counts = passline.Tracker(line_of("pipe-mill")), []
    for minute, stretch in enumerate(simulate(tracker.line.plant, "mixed", 41, 240, cameras=False), 1):
        for scan in scans(stretch):
            tracker.step(*scan)
        if minute in (120, 240):
            gc.collect()
            counts.append(len(gc.get_objects()))
    assert abs(counts[1] - counts[0]) < 25_000  # a piece's trace is about 2,000 objects, and 140 have passed


def test_rules_attach_measurements_to_pieces():
    tracker = passline.Tracker(line_of("pipe-mill"))
    for scan in scans(recording_of("pipe-mill", "clean", 21, 25)):
        tracker.step(*scan)
    pipes = [piece.attributes for piece in tracker.pieces if piece.area == "bed"]
    assert len(pipes) > 3
    assert all(12 < pipe["furnace_time"] < 25 and pipe["piercing_force"] > 400 for pipe in pipes)
