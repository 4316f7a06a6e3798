"""Edges that fit the reckoning, edges that nearly do, and edges that are false."""

import pytest
from rules.claims import relies_on
from rules.plants import CONVEYOR, FURNACE, STRICT
from rules.stories import queue_up


def test_a_glitch_makes_no_piece_and_moves_none(start):
    mill = start(CONVEYOR)
    mill.feed("A")
    mill.roll(5)
    mill.glitch(0.2, D2=True, D3=True)
    mill.roll(1)
    assert not mill.errors()
    assert not mill.raised


@relies_on("edge_fits_no_piece", "unexplained_edge_lasts", "lasting_edge_corrects_slip")
def test_a_piece_that_is_a_little_early_is_moved_up(start):
    mill = start(CONVEYOR)
    mill.feed("A")
    mill.roll(15)
    mill.floor.metal["A"].head += 0.7
    mill.roll(2)
    assert mill.only_piece.head_m == pytest.approx(20.7, abs=0.1)


@relies_on("slipping_piece_is_loosened")
def test_a_piece_that_has_slipped_is_shown_as_less_sure_of_its_place(start):
    mill = start(CONVEYOR)
    mill.feed("A")
    mill.roll(8)
    mill.floor.metal["A"].head -= 0.7
    mill.roll(3)
    assert not mill.errors()
    assert mill["A"].sd_m > 0.1


@relies_on("lasting_edge_anchors_loose_piece")
def test_a_roughly_placed_piece_is_fixed_by_the_first_lasting_edge(start):
    mill = start(CONVEYOR.replace("tail at 1 m", "tail at 4 m within 2 m"))
    mill.feed("A", off_by=1.8)
    mill.roll(3)
    assert not mill.errors()
    assert not mill.raised


@relies_on("late_edge_is_claimed", "claim_moves_piece", "piece_is_relocated", "overdue_piece_branches")
def test_a_piece_that_comes_late_is_still_the_same_piece(start):
    mill = start(CONVEYOR)
    mill.feed("A")
    mill.roll(12)
    mill.jam("A")
    mill.roll(8)
    mill.free("A")
    mill.roll(6)
    assert not mill.errors()
    assert mill["A"].identity == "confirmed"
    assert [event.detail["field"] for event in mill.told("correction", "A")] == ["head"]


@relies_on("queue_is_shorter", "crowding_means_lifted")
def test_a_piece_that_runs_on_into_the_queue_shows_that_one_has_gone(start):
    mill = start(FURNACE)
    queue_up(mill, "A", length=3.5)
    queue_up(mill, "B", length=3.5)
    mill.lift("B")
    queue_up(mill, "C", length=3.5)
    assert not mill.errors()
    assert mill.alarms == [("removed", "B")]


@relies_on("covering_finds_missing_piece")
def test_a_piece_given_up_is_found_when_its_detector_shows_it_again(start):
    mill = start(CONVEYOR)
    mill.feed("A")
    mill.roll(8)
    mill.rest(5)
    mill.glitch(3, D2=False)
    mill.wait(2)
    assert not mill.errors()
    assert not mill.alarms


def test_other_metal_laid_where_a_piece_was_lifted_is_not_confirmed_as_that_piece(start):
    mill = start(CONVEYOR)
    mill.feed("A")
    mill.roll(8)
    mill.rest(5)
    mill.lift("A")
    mill.rest(60)
    mill.lay("B", "entry", head=11)
    mill.rest(3)
    mill.roll(12)
    assert mill.only_piece.identity != "confirmed"


@relies_on("picture_disagrees", "covering_means_stranger")
def test_metal_without_a_record_gets_a_placeholder_and_a_hold(start):
    mill = start(CONVEYOR)
    mill.lay("X", "entry", head=18)
    mill.roll(5)
    stranger = mill.only_piece
    assert (stranger.identity, stranger.held) == ("unknown", True)
    assert (stranger.tail_m, stranger.head_m) == pytest.approx((21, 23), abs=0.1)
    assert mill.alarms == [("review", stranger.name)]


@relies_on("fitting_edge_ends_flicker")
def test_a_flicker_before_a_true_edge_does_not_excuse_the_fault_after_it(start):
    mill = start(CONVEYOR + STRICT)
    mill.feed("A")
    mill.roll(20.62)
    mill.glitch(0.14, D4=True)
    mill.wait(0.28)
    mill.glitch(1, D4=False)
    assert mill.raised == [("sensor", "D4")]
