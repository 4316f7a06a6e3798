import pytest

from passline.perception.cameras.calibration import Calibration, CalibrationError
from passline.perception.cameras.projection import Lane, LaneProjection

PLANT = [(0.0, -1.0), (20.0, -1.0), (20.0, 1.0), (0.0, 1.0)]
PIXELS = [(40.0, 650.0), (1880.0, 630.0), (1800.0, 460.0), (100.0, 470.0)]
POSES = {
    "side": (1400.0, (960.0, 540.0), (8.0, -14.0, 12.0), (10.0, 0.0)),
    "mirrored": (1400.0, (960.0, 540.0), (12.0, 14.0, 12.0), (10.0, 0.0)),
    "along": (900.0, (960.0, 540.0), (-8.0, 1.0, 9.0), (8.0, 0.0)),
    "against": (900.0, (960.0, 540.0), (28.0, -2.0, 9.0), (12.0, 0.0)),
    "rolled": (1200.0, (960.0, 540.0), (10.0, 0.0, 20.0), (10.0, 0.0), 25.0),
}


def box_of(calibration, tail_m, head_m):
    us, vs = zip(*(calibration.to_pixels(x, y) for x in (tail_m, head_m) for y in (-0.25, 0.25)), strict=True)
    return min(us), min(vs), max(us) - min(us), max(vs) - min(vs), 0.9


def test_four_points_map_exactly_both_ways():
    calibration = Calibration.from_points(list(zip(PLANT, PIXELS, strict=True)))
    for place, pixel in zip(PLANT, PIXELS, strict=True):
        assert calibration.to_pixels(*place) == pytest.approx(pixel)
        assert calibration.to_plant(*pixel) == pytest.approx(place, abs=1e-9)


def test_a_camera_looking_straight_down():
    calibration = Calibration.from_pose(1000.0, (960.0, 540.0), (5.0, 2.0, 10.0), (5.0, 2.0))
    assert calibration.to_pixels(6.0, 4.0) == pytest.approx((1060.0, 340.0))
    rolled = Calibration.from_pose(1000.0, (960.0, 540.0), (5.0, 2.0, 10.0), (5.0, 2.0), roll_deg=90.0)
    assert rolled.to_pixels(6.0, 2.0) == pytest.approx((960.0, 440.0))


@pytest.mark.parametrize("pose", POSES)
def test_points_recover_a_pose(pose):
    posed = Calibration.from_pose(*POSES[pose])
    fitted = Calibration.from_points([(place, posed.to_pixels(*place)) for place in [*PLANT, (7.0, 0.3)]])
    assert fitted.to_plant(960.0, 540.0) == pytest.approx(POSES[pose][3], abs=1e-6)


@pytest.mark.parametrize(
    ("plant", "pixels", "cause"),
    [
        (PLANT[:3], PIXELS[:3], "at least 4"),
        ([*PLANT[:3], PLANT[0]], PIXELS, "repeated in the plant"),
        ([(x, 0.0) for x in range(4)], PIXELS, "all lie on one line in the plant"),
        ([*PLANT[:3], (10.0, -1.0)], PIXELS, "no three in line"),
        (PLANT, [PIXELS[1], PIXELS[0], *PIXELS[2:]], "swapped"),
        (PLANT, [*PIXELS[:3], (float("nan"), 0.0)], "finite"),
        ([*PLANT, (5.0, 0.0), (15.0, 0.0)], [*PIXELS, (500.0, 550.0), (1100.0, 550.0)], "disagree"),
    ],
)
def test_unusable_points_are_refused_with_the_cause(plant, pixels, cause):
    with pytest.raises(CalibrationError, match=cause):
        Calibration.from_points(list(zip(plant, pixels, strict=True)))


def test_impossible_poses_and_places_are_refused():
    with pytest.raises(CalibrationError, match="above the pieces"):
        Calibration.from_pose(1000.0, (960.0, 540.0), (0.0, 0.0, 0.0), (5.0, 0.0))
    calibration = Calibration.from_pose(*POSES["along"])
    with pytest.raises(CalibrationError, match="behind the camera"):
        calibration.to_pixels(-50.0, 0.0)
    with pytest.raises(CalibrationError, match="horizon"):
        calibration.to_plant(960.0, -500.0)
    with pytest.raises(CalibrationError, match="outside the picture"):
        LaneProjection(calibration, Lane("table", 90.0, 0.0, 20.0, 0.5), (1920, 1080))


@pytest.mark.parametrize("pose", POSES)
def test_ends_allow_for_width_and_perspective(pose):
    calibration = Calibration.from_pose(*POSES[pose])
    projection = LaneProjection(calibration, Lane("table", 0.0, 0.0, 20.0, 0.5), (1920, 1080))
    for tail_m in (2.0, 9.0, 15.0):
        span = projection.span(box_of(calibration, tail_m, tail_m + 3.0), 0.0, 1.0)
        assert (span.tail_m, span.head_m) == pytest.approx((tail_m, tail_m + 3.0))
        assert not span.tail_open
        assert not span.head_open


def test_the_frame_cuts_a_lane_short():
    calibration = Calibration.from_pose(1000.0, (500.0, 300.0), (10.0, 0.0, 10.0), (10.0, 0.0))
    projection = LaneProjection(calibration, Lane("table", 0.0, 0.0, 40.0, 0.5), (1000, 600))
    span = projection.span((800.0, 275.0, 199.0, 50.0, 0.9), 0.0, 1.0)
    assert (span.tail_m, span.head_m) == pytest.approx((13.0, 15.0))
    assert (span.tail_open, span.head_open) == (False, True)
