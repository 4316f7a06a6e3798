"""The build fails below these figures."""

import pytest
from plants.runs import scores_of


@pytest.mark.parametrize(
    ("scenario", "cameras", "states_pct", "median_cm", "false_alarms_per_h"),
    [
        ("clean", False, 99.9, 1.5, 0),
        ("clean", True, 99.9, 1.2, 0),
        ("slow", False, 99.5, 11, 0),
        ("redundant-20", False, 98.5, 2.5, 6),
        ("missing-20", False, 92, 5, 6),
        ("missing-20", True, 98.2, 3, 6),
        ("faults", True, 99, 1.5, 1.5),
        ("mixed", True, 99, 2.5, 6),
    ],
)
def test_the_pipe_mill(tmp_path, scenario, cameras, states_pct, median_cm, false_alarms_per_h):
    scores = scores_of(tmp_path, "pipe-mill", scenario, 11, cameras)
    assert scores.stays > 500
    assert scores.sar_pct >= states_pct
    assert scores.error_p50_cm <= median_cm
    assert scores.false_alarms_per_h <= false_alarms_per_h
    assert (scores.wrong_while_confirmed, scores.wrong_fates) == (0, 0)
    if scenario in ("faults", "mixed"):
        assert scores.anomalies >= 5
        assert scores.adr_pct >= 85


def test_from_signals_alone_no_pipe_ships_under_a_wrong_confirmed_name(tmp_path):
    scores = scores_of(tmp_path, "pipe-mill", "faults", 11, cameras=False)
    assert scores.wrong_in_last_area == 0
    assert scores.sar_pct >= 88


@pytest.mark.parametrize(
    ("scenario", "cameras", "states_pct"),
    [
        ("clean", False, 99),
        ("clean", True, 99),
        ("redundant-10", True, 95),
        ("missing-10", True, 90),
        ("faults", True, 90),
    ],
)
def test_the_bar_mill(tmp_path, scenario, cameras, states_pct):
    scores = scores_of(tmp_path, "bar-mill", scenario, 11, cameras, minutes=90)
    assert scores.stays > 300
    assert scores.sar_pct >= states_pct
    assert scores.error_p50_cm <= 2
    assert scores.wrong_in_last_area == 0


def test_a_track_that_leaves_with_the_front_of_a_cut_bar_is_handed_to_it(tmp_path):
    scores = scores_of(tmp_path, "bar-mill", "clean", 301, True, minutes=90)
    assert scores.sar_pct == 100
    assert scores.wrong_while_confirmed == 0
