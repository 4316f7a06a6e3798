"""What a detector's lasting disagreement with the picture turns out to mean."""

from rules.claims import relies_on
from rules.plants import CONVEYOR, SAW, TWO_LANES
from rules.stories import charge, heat


@relies_on("covering_means_transfer", "witness_closes_branch")
def test_a_piece_that_lands_with_no_pulse_is_inferred_and_then_confirmed(start):
    mill = start(CONVEYOR)
    mill.feed("A", pulse=0)
    assert not mill.errors()
    assert mill.identities == {"A": "inferred"}
    mill.roll(2)
    assert mill.identities == {"A": "confirmed"}


@relies_on("covering_downstream_means_transfer", "late_landing_is_placed")
def test_a_landing_that_nothing_showed_is_inferred_at_the_next_detector(start):
    mill = start(CONVEYOR)
    mill.wait(60)
    mill.stick(D1=False)
    mill.feed("A", pulse=0)
    mill.roll(8)
    assert not mill.errors()
    assert not mill.raised


@relies_on("covering_means_other_landing")
def test_a_piece_guessed_into_the_wrong_lane_is_moved_to_the_right_one(start):
    mill = start(TWO_LANES)
    heat(mill, "A")
    mill.rest(1)
    mill.transfer("divert", pulse=0)
    mill.roll(1, "L1")
    mill.step("furnace")
    assert mill["A"].identity == "inferred"
    mill.roll(8, "L2")
    assert not mill.errors()
    assert not mill.raised


def test_the_piece_that_waits_next_is_not_taken_for_one_guessed_into_the_wrong_lane(start):
    mill = start(TWO_LANES)
    charge(mill, "A")
    mill.step("furnace")
    charge(mill, "B")
    mill.step("furnace")
    mill.rest(1)
    mill.transfer("divert", pulse=0)
    mill.roll(1, "L1")
    with mill.unsent("L2_SPEED"):
        mill.step("furnace")
        mill.roll(9, "L2")
    assert (mill["A"].area, mill["B"].area) == ("siding", "furnace")


@relies_on("covering_after_gap_means_transfer")
def test_a_piece_that_landed_and_set_off_while_the_link_was_down_is_found(start):
    mill = start(CONVEYOR)
    mill.announce("A")
    with mill.link_down():
        mill.feed("A")
        mill.roll(5)
    mill.roll(3)
    assert not mill.errors()


@relies_on("clearing_means_cut", "inferred_part_is_placed")
def test_a_cut_with_no_signal_is_inferred_when_the_part_goes_on_alone(start):
    mill = start(SAW)
    mill.stick(SAW_DOWN=False, SAW_CURRENT=0)
    mill.feed("A", length=6.01, parts=2)
    mill.roll(11)
    mill.rest(1)
    mill.cut()
    mill.roll(3, "T2")
    assert not mill.errors()
    assert not mill.raised


@relies_on("covering_finds_lost_piece")
def test_a_piece_given_up_for_lost_turns_up_at_the_next_detector(start):
    mill = start(CONVEYOR)
    mill.feed("A")
    mill.roll(8)
    mill.rest(5)
    mill.stick(D2=False, T1_SPEED=0.5)
    mill.roll(9.5)
    assert not mill.errors(within=0.5)
    assert not mill.alarms


@relies_on("stranger_does_not_arrive")
def test_a_stranger_that_only_one_detector_ever_showed_is_retracted(start):
    mill = start(CONVEYOR)
    mill.roll(1)
    mill.stick(D2=True)
    mill.wait(14)
    assert not mill.errors()
    assert not mill.alarms


@relies_on("cut_means_transfer", "bar_is_found_at_saw", "found_bar_is_cut")
def test_a_bar_that_only_the_saw_shows_is_the_announced_one(start):
    mill = start(SAW)
    mill.stick(D1=False, D2=False)
    mill.feed("A", length=6.01, parts=2, pulse=0)
    mill.roll(11)
    mill.rest(1)
    mill.cut()
    assert not mill.errors()
