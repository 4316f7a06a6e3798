"""Whether a transfer has happened, and which piece it took."""

from rules.claims import relies_on
from rules.plants import BUNDLER, CONVEYOR, FURNACE, PULSED_FURNACE, SAW, TIPPER, TWO_LANES
from rules.stories import charge, give_clean_pulses, heat, heat_and_send_on, queue_up, send_through


@relies_on("detector_bears_out_pulse", "agreed_transfer", "transfer_brings_piece", "lands_on_table")
def test_a_pulse_and_a_detector_together_bring_a_piece_at_once(start):
    mill = start(CONVEYOR)
    mill.feed("A", then=0.2)
    assert not mill.errors()
    assert (mill["A"].state, mill["A"].identity) == ("raw", "confirmed")


@relies_on("edge_transfer")
def test_a_transfer_told_by_an_edge_needs_no_whole_pulse(start):
    mill = start(CONVEYOR.replace("FEED pulses for 1 s", "FEED rises"))
    mill.feed("A", length=0.5, pulse=0.1)
    assert not mill.errors()


@relies_on("learn_pulse_length")
def test_an_unusual_pulse_that_no_detector_bears_out_brings_nothing(start):
    mill = start(CONVEYOR + TIPPER)
    give_clean_pulses(mill)
    mill.feed("A")
    mill.roll(5)
    mill.announce("B")
    mill.pulse("feed", 1.5)
    assert not mill.errors()


@relies_on("learn_pulse_noise")
def test_a_line_that_has_no_false_pulses_comes_to_trust_a_lone_one(start):
    mill = start(CONVEYOR)
    for number in range(20):
        mill.feed(f"P{number}")
        mill.roll(3)
        mill.rest(0.5)
    mill.stick(D1=False)
    mill.feed("A")
    assert mill["A"].identity == "confirmed"


@relies_on("lone_pulse_needs_room")
def test_a_lone_pulse_lands_nothing_on_top_of_another_piece(start):
    mill = start(CONVEYOR)
    mill.feed("A")
    mill.announce("B")
    mill.pulse("feed")
    assert not mill.errors()


@relies_on("late_pulse_bears_out_guess")
def test_a_pulse_that_comes_after_the_detector_confirms_the_piece(start):
    mill = start(CONVEYOR)
    mill.feed("A", pulse=0, then=0.2)
    mill.pulse("feed")
    assert mill.identities == {"A": "confirmed"}


@relies_on("pulse_is_believed", "transfer_takes_waiting_piece", "pulse_is_yet_to_end")
def test_a_piece_leaves_by_the_way_whose_pulse_came(start):
    mill = start(BUNDLER)
    queue_up(mill, "A")
    mill.transfer("bundle")
    assert mill.fates == {"A": "bundled"}


@relies_on("undo_false_agreement")
def test_a_false_pulse_that_meets_a_false_edge_is_undone(start):
    mill = start(FURNACE)
    queue_up(mill, "A")
    mill.glitch(0.2, CHARGE=True, D4=False)
    mill.wait(2)
    assert not mill.errors()
    assert mill["A"].state == "raw"
    assert not mill.raised


@relies_on("pulse_refutes_blind_guess")
def test_a_piece_lifted_from_the_queue_is_not_left_in_the_slot_that_the_next_one_takes(start):
    mill = start(FURNACE)
    queue_up(mill, "A")
    queue_up(mill, "B")
    mill.lift("B")
    mill.transfer("charge")
    mill.step("furnace")
    charge(mill, "C")
    assert not mill.errors()
    assert mill.alarms == [("removed", "B")]


@relies_on("pulse_replaces_guess", "guess_was_too_early")
def test_the_true_pulse_replaces_a_transfer_guessed_from_a_stuck_detector(start):
    mill = start(FURNACE)
    heat(mill, "A")
    mill.stick(E1=True)
    mill.wait(10)
    mill.transfer("discharge")
    mill.wait(1)
    assert not mill.errors()
    assert mill.alarms == [("sensor", "E1")]


@relies_on("name_already_on_line")
def test_a_repeated_pulse_does_not_bring_a_name_twice(start):
    mill = start(CONVEYOR + TIPPER)
    give_clean_pulses(mill)
    mill.feed("A")
    mill.roll(5)
    mill.pulse("feed")
    assert not mill.errors()


@relies_on("nothing_is_waiting", "transfer_takes_stranger")
def test_a_piece_that_was_in_the_furnace_before_tracking_began_is_held(start):
    mill = start(FURNACE)
    mill.lay("X", "lane", head=3)
    mill.pulse("discharge")
    stranger = mill.only_piece
    assert (stranger.state, stranger.identity, stranger.held) == ("heated", "unknown", True)
    assert mill.alarms == [("review", stranger.name)]


@relies_on("empty_slot_held_missing_piece")
def test_a_piece_lost_before_the_furnace_gets_its_name_back_when_it_comes_out(start):
    more_detectors = "    detector D5 at 5 m\n    detector D6 at 16 m\n    detector D2"
    mill = start(FURNACE.replace("    detector D2", more_detectors) + TIPPER)
    give_clean_pulses(mill)
    mill.stick(D1=False, D2=False, D3=False, D4=False, D5=False, D6=False)
    mill.feed("A")
    mill.roll(20)
    mill.transfer("charge", pulse=0, then=40)
    mill.step("furnace")
    mill.step("furnace")
    mill.transfer("discharge")
    assert not mill.errors()
    assert mill.identities == {"A": "inferred"}


@relies_on("transfer_takes_next_in_order")
def test_a_piece_that_comes_out_a_step_early_keeps_its_name(start):
    mill = start(PULSED_FURNACE)
    heat_and_send_on(mill, "A")
    charge(mill, "B")
    mill.step("furnace")
    mill.step("furnace", pulse=0)
    mill.transfer("discharge")
    assert not mill.errors()


@relies_on("transfer_takes_overdue_piece")
def test_a_transfer_takes_the_piece_that_was_last_seen_before_it(start):
    mill = start(FURNACE)
    mill.stick(D2=False, D3=False, D4=False, T2_SPEED=0)
    charge(mill, "A")
    assert not mill.errors()


@relies_on("run_off_is_a_transfer", "leaves_line")
def test_a_piece_that_runs_off_the_end_has_the_fate_of_that_way_out(start):
    mill = start(CONVEYOR)
    send_through(mill, "A")
    assert mill.fates == {"A": "shipped"}
    assert not mill.raised


@relies_on("run_off_ends_piece")
def test_a_piece_that_runs_off_where_there_is_no_way_out_ends_with_no_fate(start):
    mill = start(SAW)
    send_through(mill, "A")
    assert mill.fates == {"A": None}


@relies_on("weigh_lone_pulse")
def test_a_whole_pulse_outweighs_a_dead_detector_but_leaves_a_doubt(start):
    mill = start(CONVEYOR + TIPPER)
    give_clean_pulses(mill)
    mill.stick(D1=False)
    mill.feed("A")
    assert not mill.errors()
    assert mill.identities == {"A": "inferred"}


def test_a_pulse_takes_the_piece_in_the_last_slot_and_not_an_older_guess(start):
    mill = start(TWO_LANES)
    charge(mill, "A")
    mill.step("furnace")
    charge(mill, "B")
    mill.step("furnace")
    with mill.unsent("DISCHARGE"):
        mill.transfer("discharge")
    mill.step("furnace")
    mill.transfer("divert")
    assert mill["B"].area == "siding"
