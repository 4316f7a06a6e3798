"""Stands and saws."""

import pytest
from rules.claims import relies_on
from rules.plants import SAW, STAND


@relies_on("stand_bites", "stand_grips", "stand_lets_go")
def test_a_stand_rolls_a_piece_longer(start):
    mill = start(STAND)
    mill.feed("A")
    mill.roll(14)
    assert mill["A"].state == "rolling"
    mill.roll(4)
    assert mill["A"].state == "rolled"
    assert mill["A"].length_m == pytest.approx(4, abs=0.1)
    assert not mill.errors()


@relies_on("bite_can_be_undone", "bite_without_load")
def test_a_piece_that_never_loads_the_stand_is_not_rolled(start):
    mill = start(STAND)
    mill.feed("A")
    mill.roll(11.5)
    mill.jam("A")
    mill.roll(9)
    assert mill["A"].state == "raw"
    assert not mill.errors(within=0.6)
    assert mill.alarms == [("jam", "A")]


@relies_on("stand_takes_load", "load_bears_out_bite")
def test_the_load_bears_out_a_piece_that_a_detector_missed(start):
    mill = start(STAND)
    mill.feed("A")
    mill.stick(D1=True, D2=None)
    mill.roll(11)
    assert mill["A"].identity == "inferred"
    mill.floor.metal["A"].head -= 0.2
    mill.roll(2)
    assert mill["A"].identity == "confirmed"


@relies_on("load_finds_piece")
def test_an_early_load_brings_the_piece_up_to_the_stand(start):
    mill = start(STAND)
    mill.feed("A")
    mill.roll(10)
    mill.floor.metal["A"].head += 0.9
    mill.roll(3)
    assert not mill.errors(within=0.2)


@relies_on("stand_loses_load", "load_ends_early")
def test_a_piece_is_through_the_stand_when_the_load_ends(start):
    mill = start(STAND)
    mill.stick(D2=None)
    mill.floor.elongations["S1"] = 1.25
    mill.feed("A", length=6)
    mill.roll(17)
    assert mill["A"].state == "rolled"


@relies_on("saw_is_done", "saw_cuts", "cut_makes_piece", "last_cut_renames_rest")
def test_a_bar_is_cut_into_named_parts(start):
    mill = start(SAW)
    mill.feed("A", length=6.01, parts=2)
    mill.roll(11)
    mill.rest(1)
    mill.cut()
    assert not mill.errors()
    shown = [(piece.name, piece.parent, piece.state, piece.identity) for piece in mill.tracker.pieces]
    assert sorted(shown) == [("A.1", "A", "cut", "confirmed"), ("A.2", "A", "cut", "confirmed")]


@relies_on("cut_measures_bar", "bar_is_anchored")
def test_a_cut_shows_where_the_bar_really_stopped(start):
    mill = start(SAW)
    mill.stick(D2=None)
    mill.floor.grip = 11 / 10.7
    mill.feed("A", length=6.01, parts=2)
    mill.roll(10.7)
    mill.rest(1)
    mill.cut()
    assert not mill.errors(within=0.05)


@relies_on("load_was_on_already")
def test_a_load_that_comes_just_before_the_reckoning_bears_out_a_doubted_piece(start):
    mill = start(STAND)
    mill.feed("A")
    mill.stick(D1=True, D2=None)
    mill.roll(11)
    assert mill["A"].identity == "inferred"
    mill.floor.metal["A"].head += 0.2
    mill.roll(2)
    assert mill["A"].identity == "confirmed"
