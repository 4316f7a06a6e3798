import pytest
from language.rigs import STOCK

import passline


def travel(drive, samples, every_s, declarations=""):
    """How far a piece has been carried, once its drive's signal X has taken those values and then stayed as it is."""
    area = f'area belt from 0 m to 50 m:\n    table T, {drive}\npiece "A" in belt from 20 m to 22 m\n'
    tracker = passline.Tracker(passline.loads(area + STOCK + declarations))
    for index, value in enumerate([*samples, *samples[-1:] * 3]):
        tracker.step(index * every_s, {"X": value})
    (piece,) = tracker.pieces
    assert piece.length_m == pytest.approx(2)
    return piece.head_m - 22


@pytest.mark.parametrize(
    ("drive", "samples", "metres"),
    [
        ("driven by X", [0, 2, 2, 0], 20),
        ("driven by X * 0.5", [0, 2, 2, 0], 10),
        ("driven by X", [0, -1, -1, 0], -10),
        ("driven by command X, 0.5 m/s at 1", [False, True, True, False], 5),
        ("driven by command X, 2 m/s at 1, -0.5 m/s at 2", [0, 1, 2, 7, 0], 7.5),
    ],
)
def test_a_speed_or_a_command_carries_a_piece(drive, samples, metres):
    assert travel(drive, samples, every_s=5) == pytest.approx(metres, abs=0.05)


def test_a_speed_may_come_in_any_unit():
    assert travel("driven by X", [0, 60, 0], 5, "signal X in m/min") == pytest.approx(5, abs=0.05)


@pytest.mark.parametrize("every_s", [0.1, 5])
@pytest.mark.parametrize(
    ("options", "samples", "metres"),
    [
        ("* 1 cm", [500, 600, 700], 2),
        ("* -1 cm", [500, 600, 700], -2),
        ("* 1 cm, wrapping at 1000", [800, 950, 100], 3),
        ("* 1 cm, wrapping at 1000", [100, 950, 800], -3),
        ("* 1 cm, resetting", [0, 100, 200, 300, 0, 100], 4),
        ("* 1 cm, resetting", [0, 100, 200, 100, 0], 0),
    ],
)
def test_an_encoder_carries_a_piece(options, samples, metres, every_s):
    assert travel(f"driven by encoder X {options}", samples, every_s) == pytest.approx(metres, abs=0.05)
