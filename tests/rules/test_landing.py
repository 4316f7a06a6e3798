"""What a transfer does to its piece, and pieces that wait where nothing shows them."""

import pytest
from rules.claims import relies_on
from rules.plants import BUNDLER, CONVEYOR, FILMED_FURNACE, FURNACE
from rules.stories import charge, queue_up

UNMEASURED = CONVEYOR.replace("tail at 1 m", "head at 10.05 m").replace(", length LENGTH, parts PARTS", "")


@relies_on("lands_in_slot", "piece_takes_slot", "transfer_is_noted")
def test_a_charged_piece_is_in_the_first_slot(start):
    mill = start(FURNACE)
    charge(mill, "A")
    assert (mill["A"].area, mill["A"].slot, mill["A"].state) == ("furnace", 0, "heating")
    assert not mill.raised


@relies_on("guess_needs_room")
def test_a_piece_hidden_from_the_camera_is_not_guessed_into_a_full_slot(start):
    mill = start(FILMED_FURNACE)
    charge(mill, "A")
    mill.stick(D4=None)
    queue_up(mill, "B")
    mill.floor.metal["B"].hidden = True
    mill.wait(15)
    assert not mill.errors()


@relies_on("landing_displaces_piece", "absent_piece_is_doubted", "adrift_too_long")
def test_a_piece_on_whose_place_another_lands_has_been_lifted(start):
    mill = start(CONVEYOR)
    mill.feed("A", length=0.5, then=5)
    mill.lift("A")
    mill.feed("B")
    assert mill["A"].identity != "confirmed"
    mill.wait(40)
    assert not mill.errors()
    assert mill.alarms == [("removed", "A")]


@relies_on("transfer_explains_edges")
def test_the_edge_of_a_landing_on_turning_rollers_is_not_taken_for_the_head(start):
    mill = start(CONVEYOR)
    mill.roll(1, speed=0.3)
    mill.feed("A", length=1.6)
    assert not mill.errors()
    assert not mill.told("correction")


@relies_on("length_is_yet_to_be_seen", "learn_usual_length")
def test_a_length_that_nobody_sends_is_measured_and_then_expected(start):
    mill = start(UNMEASURED)
    mill.feed("A", length=3.5)
    assert mill["A"].head_m == pytest.approx(10.05, abs=0.1)
    mill.roll(22)
    assert not mill.errors()
    mill.rest(1)
    mill.feed("B", length=3.5)
    assert not mill.errors()


@relies_on("clearing_means_transfer", "presumed_to_have_left", "only_way_out_gives_fate", "guessed_exit_stands")
def test_a_piece_that_leaves_with_no_pulse_has_the_fate_of_the_only_way_out(start):
    mill = start(BUNDLER)
    queue_up(mill, "A")
    mill.transfer("bundle", pulse=0)
    assert not mill.errors()
    mill.wait(125)
    assert mill.fates == {"A": "bundled"}
    assert not mill.raised


@relies_on("next_piece_closes_exit", "guess_rests_on_detector")
def test_the_next_piece_at_the_pickup_settles_that_the_last_one_left(start):
    mill = start(BUNDLER)
    queue_up(mill, "A")
    mill.transfer("bundle", pulse=0)
    queue_up(mill, "B")
    assert mill.fates == {"A": "bundled"}


@relies_on("learn_waiting_time", "piece_reaches_stop", "unseen_piece_has_waited_too_long", "overstay_means_lost_pulse")
def test_a_piece_that_neither_detector_nor_pulse_shows_is_not_left_waiting(start):
    mill = start(BUNDLER)
    queue_up(mill, "A")
    mill.transfer("bundle")
    mill.stick(D4=False)
    queue_up(mill, "B")
    mill.transfer("bundle", pulse=0, then=15)
    assert not mill.errors()
    assert not mill.raised


@relies_on("overstay_means_lifted")
def test_a_piece_that_rested_and_then_missed_every_detector_was_lifted(start):
    mill = start(BUNDLER)
    queue_up(mill, "A")
    mill.transfer("bundle")
    mill.feed("B")
    mill.roll(3)
    mill.rest(10)
    mill.lift("B")
    mill.roll(32)
    assert not mill.errors()
    assert mill.alarms == [("removed", "B")]


@relies_on("pickup_does_not_show_piece", "piece_joins_unseen_queue", "pulse_shows_unseen_piece")
def test_a_queue_behind_a_dead_detector_is_unsure_until_a_pulse_takes_its_front(start):
    mill = start(BUNDLER)
    mill.stick(D4=False)
    queue_up(mill, "A")
    queue_up(mill, "B")
    assert mill.identities == {"A": "inferred", "B": "inferred"}
    mill.rest(1)
    mill.transfer("bundle")
    assert mill.identities == {"B": "confirmed"}
