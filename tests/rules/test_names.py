"""Length is evidence of identity, above all once a piece has gone from a queue and nobody saw which."""

import pytest
from rules.claims import relies_on
from rules.plants import CONVEYOR, HOT_MILL, STAND
from rules.stories import queue_up

FORGETFUL = HOT_MILL + "setting missing_kept = 400 s\n"


def lose_one_from_the_queue(mill, names="ABCD", third_length=2.0, second_stands=3):
    """The second is lifted, which shows only when the fourth comes. The longer one stood last, the likelier it went."""
    first, second, third, fourth = names
    queue_up(mill, first, length=1.5)
    queue_up(mill, second, length=1.5, stand_for=second_stands)
    mill.lift(second)
    queue_up(mill, third, length=third_length, stand_for=10)
    queue_up(mill, fourth, length=1.5)


def charge_the_queue(mill):
    """Three pieces, which fill the furnace."""
    mill.transfer("charge", then=4)
    for _ in range(2):
        mill.step("furnace")
        mill.transfer("charge", then=4)


def empty_the_furnace(mill, run_for):
    for _ in range(3):
        mill.transfer("discharge")
        mill.step("furnace")
        mill.roll(run_for, "L1", "S1")
        mill.rest(1)


@relies_on("length_does_not_fit", "odd_length_is_believed", "odd_length_puts_name_in_doubt")
def test_a_piece_that_is_not_as_long_as_its_name_says_is_held(start):
    mill = start(CONVEYOR)
    mill.stick(LENGTH=2.0)
    mill.feed("A", length=2.5)
    mill.roll(12)
    assert not mill.errors()
    assert (mill["A"].identity, mill["A"].held) == ("ambiguous", True)
    assert mill.alarms == [("review", "A")]


@relies_on("length_fits_after_all")
def test_a_piece_whose_length_was_misread_once_is_released(start):
    mill = start(CONVEYOR)
    mill.feed("A")
    mill.roll(8)
    mill.glitch(1.5, D2=True)
    mill.roll(8.5)
    assert mill["A"].held
    mill.roll(12)
    assert not mill.errors()
    assert (mill["A"].identity, mill["A"].held) == ("confirmed", False)
    assert not mill.alarms


@relies_on("stand_changes_length")
def test_a_wrong_elongation_puts_no_name_in_doubt(start):
    mill = start(STAND)
    mill.floor.elongations["S1"] = 1.7
    mill.feed("A")
    mill.roll(38)
    assert not mill.errors()
    assert not mill.raised


@relies_on("rolled_length_is_corrected")
def test_a_rolled_length_is_corrected_when_it_is_measured(start):
    mill = start(STAND)
    mill.floor.elongations["S1"] = 1.83
    mill.feed("A", length=4)
    mill.roll(28)
    assert not mill.errors(within=0.05)


@relies_on("gap_in_a_queue", "gap_is_reported", "names_near_gap_are_weighed", "ambiguous_name_is_held")
def test_names_around_a_gap_in_a_queue_are_held_with_their_candidates(start):
    mill = start(HOT_MILL)
    lose_one_from_the_queue(mill)
    assert mill.identities == {"A": "confirmed", "B": "ambiguous", "D": "confirmed"}
    assert mill["B"].held
    assert mill.alarms == [("removed", "C"), ("review", "B")]
    for alarm in mill.told("alarm"):
        assert "B (" in alarm.detail["advice"]
        assert "C (" in alarm.detail["advice"]


@relies_on("queue_measures_length", "new_length_moves_gaps", "gap_moves_one_place", "new_name_gives_length")
def test_the_queue_moving_up_measures_a_piece_and_gives_it_its_true_name(start):
    mill = start(HOT_MILL)
    lose_one_from_the_queue(mill)
    charge_the_queue(mill)
    assert not mill.errors()
    assert mill["C"].length_m == pytest.approx(2, abs=0.05)
    assert ("removed", "B") in mill.alarms
    assert ("removed", "C") not in mill.alarms
    assert ("B", "C") in [(event.detail["was"], event.detail["value"]) for event in mill.told("correction")]


@relies_on("length_is_noted")
def test_a_length_measured_after_the_furnace_gives_a_piece_its_true_name(start):
    mill = start(HOT_MILL)
    lose_one_from_the_queue(mill)
    mill.stick(D4=None)
    charge_the_queue(mill)
    empty_the_furnace(mill, run_for=6)
    assert not mill.errors()


@relies_on("chance_of_name_is_final")
def test_a_later_gap_does_not_confirm_a_name_that_an_earlier_one_left_in_doubt(start):
    mill = start(HOT_MILL)
    lose_one_from_the_queue(mill, third_length=1.5)
    charge_the_queue(mill)
    empty_the_furnace(mill, run_for=4)
    mill.roll(20, "L1", "S1")
    lose_one_from_the_queue(mill, "EFGH")
    assert (mill["B"].identity, mill["B"].held) == ("ambiguous", True)


@relies_on("gap_is_closed")
def test_a_later_gap_does_not_settle_the_fate_of_a_name_that_nothing_told(start):
    mill = start(FORGETFUL)
    lose_one_from_the_queue(mill, third_length=1.5)
    charge_the_queue(mill)
    empty_the_furnace(mill, run_for=50)
    lose_one_from_the_queue(mill, "EFGH")
    charge_the_queue(mill)
    mill.wait(120)
    assert mill.fates["C"] is None


@relies_on("confirmed_name_is_released")
def test_a_held_piece_whose_length_bears_out_its_likelier_name_is_released(start):
    mill = start(HOT_MILL)
    lose_one_from_the_queue(mill, second_stands=30)
    assert mill["C"].held
    charge_the_queue(mill)
    assert not mill.errors()
    assert (mill["C"].identity, mill["C"].held) == ("confirmed", False)
    assert mill.alarms == [("removed", "B")]
