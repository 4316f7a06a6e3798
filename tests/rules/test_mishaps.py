"""Pieces that stall, and pieces that are lifted off."""

from rules.claims import relies_on
from rules.plants import BUNDLER, CONVEYOR, FURNACE, SAW, STAND, STRICT, TIPPER
from rules.stories import give_clean_pulses, heat, queue_up

FORGETFUL = CONVEYOR + "setting missing_kept = 200 s\n"


def lift_from_under_a_detector(mill):
    mill.feed("A")
    mill.roll(8)
    mill.rest(5)
    mill.lift("A")
    mill.wait(1)


@relies_on("flicker_is_no_witness")
def test_steam_that_blurs_a_tail_puts_no_name_in_doubt(start):
    mill = start(CONVEYOR)
    mill.feed("A")
    mill.roll(8.9)
    mill.glitch(0.34, D2=True)
    mill.wait(0.04)
    mill.glitch(0.2, D2=True)
    mill.wait(3)
    assert [event.detail["identity"] for event in mill.told("identity")] == ["confirmed"]


@relies_on("weigh_overdue", "doubted_piece_is_adrift", "piece_has_stalled")
def test_a_piece_that_misses_detector_after_detector_has_jammed(start):
    mill = start(CONVEYOR)
    mill.feed("A")
    mill.roll(12)
    mill.jam("A")
    mill.roll(28)
    assert mill.alarms == [("jam", "A")]
    assert mill["A"].identity == "inferred"


@relies_on("claim_is_a_jam")
def test_a_short_jam_is_reported_when_the_piece_arrives_and_is_cleared_at_once(start):
    mill = start(CONVEYOR)
    mill.feed("A")
    mill.roll(12)
    mill.jam("A")
    mill.roll(4)
    mill.free("A")
    mill.roll(6)
    assert not mill.errors()
    assert mill.raised == [("jam", "A")]
    assert not mill.alarms


@relies_on("claim_rewinds_piece")
def test_a_piece_reckoned_through_a_stand_that_it_never_reached_is_unrolled(start):
    mill = start(STAND)
    mill.stick(FORCE=None)
    mill.feed("A")
    mill.roll(4)
    mill.jam("A")
    mill.roll(14)
    mill.free("A")
    mill.roll(4)
    assert not mill.errors()
    assert mill["A"].state == "raw"


@relies_on("clearing_means_lifted", "resting_piece_vanishes", "lost_piece_is_missing", "missing_piece_was_lifted")
def test_a_piece_that_goes_from_under_a_detector_at_rest_was_lifted(start):
    mill = start(CONVEYOR)
    lift_from_under_a_detector(mill)
    assert not mill.errors()
    assert mill.alarms == [("removed", "A")]


@relies_on("missing_piece_leaves_tables")
def test_metal_that_comes_minutes_after_a_piece_was_lifted_does_not_get_its_name(start):
    mill = start(CONVEYOR)
    lift_from_under_a_detector(mill)
    mill.wait(150)
    mill.lay("X", "entry", head=11)
    mill.wait(1)
    assert list(mill.identities.values()) == ["unknown"]


@relies_on("missing_record_is_closed")
def test_the_record_of_a_lifted_piece_is_closed_in_the_end(start):
    mill = start(FORGETFUL)
    lift_from_under_a_detector(mill)
    mill.wait(200)
    assert mill.fates == {"A": "removed"}


@relies_on("no_overtaking", "overtaken_piece_leaves_tables")
def test_a_piece_that_seems_to_be_overtaken_was_lifted_and_lends_nobody_its_name(start):
    mill = start(CONVEYOR)
    mill.feed("A")
    mill.roll(14)
    mill.rest(5)
    mill.lift("A")
    mill.feed("B")
    mill.roll(18)
    assert not mill.errors()
    assert mill.alarms == [("removed", "A")]
    mill.lay("X", "entry", head=35)
    mill.roll(2)
    assert "A" not in mill.names


@relies_on("detector_drops_piece")
def test_a_detector_that_drops_a_moving_piece_is_at_fault(start):
    mill = start(CONVEYOR + STRICT)
    mill.feed("A", length=5)
    mill.roll(5)
    mill.stick(D2=False)
    mill.roll(1)
    assert not mill.errors()
    assert mill.alarms == [("sensor", "D2")]


@relies_on("table_is_overfull", "crowding_means_lost_pulse")
def test_a_fourth_piece_on_a_table_that_holds_three_means_that_the_first_has_left(start):
    mill = start(BUNDLER)
    mill.stick(D4=None)
    for name in "ABC":
        queue_up(mill, name, length=1.5)
    mill.transfer("bundle", pulse=0)
    queue_up(mill, "D", length=1.5)
    assert not mill.errors()
    assert not mill.raised


@relies_on("unseen_twice_means_lifted")
def test_a_piece_seen_neither_to_go_into_the_furnace_nor_to_come_out_was_lifted(start):
    mill = start(FURNACE)
    queue_up(mill, "A")
    queue_up(mill, "B")
    mill.lift("B")
    mill.transfer("charge")
    mill.step("furnace", then=10)
    mill.step("furnace")
    mill.transfer("discharge")
    mill.step("furnace")
    mill.roll(30, "L1")
    mill.rest(1)
    mill.step("furnace")
    mill.roll(26, "L1")
    assert not mill.errors()
    assert mill.alarms == [("removed", "B")]


@relies_on("doubted_guess_is_recalled")
def test_a_piece_discharged_by_a_false_pulse_goes_back_into_its_slot(start):
    mill = start(FURNACE + TIPPER)
    give_clean_pulses(mill)
    heat(mill, "A")
    mill.pulse("discharge")
    assert mill.identities == {"A": "inferred"}
    mill.roll(24, "L1")
    assert not mill.errors()
    assert (mill["A"].state, mill["A"].identity) == ("heating", "confirmed")


@relies_on("claim_has_a_rival")
def test_a_late_edge_that_could_be_either_of_two_pieces_confirms_neither(start):
    mill = start(CONVEYOR)
    mill.feed("A")
    mill.roll(10)
    mill.rest(5)
    mill.jam("A")
    mill.roll(8)
    mill.rest(1)
    mill.feed("B", pulse=0)
    mill.stick(D1=None, D2=None)
    mill.free("A")
    mill.roll(8)
    assert mill.identities == {"A": "inferred", "B": "inferred"}


@relies_on("follower_was_seen")
def test_the_piece_that_shows_a_queue_to_be_shorter_is_itself_confirmed(start):
    mill = start(BUNDLER)
    with mill.stuck(D4=False):
        queue_up(mill, "A")
    mill.transfer("bundle", pulse=0)
    queue_up(mill, "B")
    assert not mill.errors()
    assert mill.identities == {"B": "confirmed"}


@relies_on("doubted_run_off_waits")
def test_a_jammed_piece_is_not_shipped_by_its_reckoning(start):
    mill = start(CONVEYOR)
    mill.feed("A")
    mill.roll(12)
    mill.jam("A")
    mill.roll(45)
    assert not mill.fates
    mill.free("A")
    mill.roll(6)
    assert not mill.errors()


@relies_on("doubted_run_off_stands")
def test_a_piece_lifted_on_the_move_is_given_up_in_the_end(start):
    mill = start(CONVEYOR)
    mill.feed("A")
    mill.roll(12)
    mill.lift("A")
    mill.roll(80)
    assert not mill.errors()
    assert mill.alarms == [("removed", "A")]


def test_a_bar_under_the_saw_is_not_taken_for_lifted_when_its_detector_fails(start):
    mill = start(SAW)
    mill.feed("A", length=4.01, parts=2)
    mill.roll(12)
    mill.rest(3)
    mill.stick(D2=False)
    mill.cut()
    assert mill.names == ["A.1", "A.2"]
    assert ("removed", "A") not in mill.raised
