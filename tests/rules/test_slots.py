"""Slot machines whose steps or pulses are late or lost."""

from rules.claims import relies_on
from rules.plants import FURNACE, PULSED_FURNACE, TWO_LANES
from rules.stories import charge, heat, heat_and_send_on, queue_up

BED = """\
use tracking
states cooling
area bed with 2 slots, stepped by counter STEPS
piece "A" is cooling in bed slot 1
"""


@relies_on("slot_is_occupied", "late_step_makes_room")
def test_a_late_counter_does_not_put_two_pieces_in_one_slot(start):
    mill = start(FURNACE)
    charge(mill, "A")
    queue_up(mill, "B")
    with mill.stuck(STEPS=0):
        mill.step("furnace")
        mill.transfer("charge")
    mill.wait(5)
    assert not mill.errors()


@relies_on("no_step_comes", "lost_step_pulse")
def test_a_lost_step_pulse_is_inferred_for_every_piece(start):
    mill = start(PULSED_FURNACE.replace("3 slots", "5 slots").replace("slot 2", "slot 4"))
    heat(mill, "A")
    charge(mill, "B")
    mill.step("furnace", pulse=0)
    charge(mill, "C")
    mill.wait(3)
    assert not mill.errors()


@relies_on("occupant_moves_on", "displacing_piece_takes_slot")
def test_a_piece_in_the_way_of_the_next_went_in_a_step_earlier(start):
    mill = start(FURNACE)
    queue_up(mill, "A")
    with mill.stuck(D4=True):
        mill.transfer("charge", pulse=0)
        mill.step("furnace")
    mill.pulse("charge")
    charge(mill, "B")
    mill.wait(3)
    assert not mill.errors()
    assert mill.identities == {"A": "inferred", "B": "confirmed"}


@relies_on("dated_to_about_the_step")
def test_a_charge_and_a_step_in_one_poll_leave_the_slot_in_doubt(start):
    mill = start(FURNACE, poll=0.5)
    queue_up(mill, "A")
    mill.transfer("charge", then=0.1)
    mill.step("furnace")
    assert (mill["A"].area, mill["A"].identity) == ("furnace", "inferred")


@relies_on("loaded_about_the_step", "step_came_first")
def test_a_step_that_is_read_just_after_a_charge_came_before_it(start):
    mill = start(FURNACE)
    queue_up(mill, "A")
    with mill.unsent("STEPS"):
        mill.step("furnace", then=1.5)
        mill.transfer("charge", then=0.4)
    mill.wait(2)
    assert not mill.errors()
    assert mill.identities == {"A": "inferred"}


@relies_on("step_bears_out_guess")
def test_a_charge_with_no_pulse_is_confirmed_by_the_next_step(start):
    mill = start(FURNACE)
    queue_up(mill, "A")
    mill.transfer("charge", pulse=0)
    assert mill.identities == {"A": "inferred"}
    mill.step("furnace")
    assert not mill.errors()
    assert mill.identities == {"A": "confirmed"}


@relies_on("step_bears_out_unloading", "learn_lag")
def test_a_discharge_with_no_pulse_is_confirmed_by_a_step_at_the_usual_time(start):
    mill = start(FURNACE)
    heat_and_send_on(mill, "A")
    heat(mill, "B")
    mill.transfer("discharge", pulse=0)
    assert mill.identities == {"B": "inferred"}
    mill.step("furnace")
    assert mill.identities == {"B": "confirmed"}


@relies_on("piece_steps_off_the_end", "lost_unloading_pulse", "unseen_landing_is_loose")
def test_a_piece_unloaded_with_no_pulse_went_where_the_rollers_started(start):
    mill = start(TWO_LANES)
    heat(mill, "A")
    mill.rest(1)
    mill.transfer("divert", pulse=0)
    mill.roll(1, "L2")
    mill.step("furnace")
    assert mill["A"].identity == "inferred"
    assert not mill.errors(within=3 * mill["A"].sd_m)
    mill.wait(5)
    assert not mill.errors()
    assert mill["A"].identity == "confirmed"


@relies_on("no_way_off_the_end")
def test_a_piece_that_steps_off_where_there_is_no_transfer_has_left(start):
    mill = start(BED)
    mill.step("bed")
    assert mill.fates == {"A": None}


@relies_on("lost_loading_pulse")
def test_a_charge_that_neither_pulse_nor_detector_shows_is_inferred_from_the_step(start):
    mill = start(FURNACE)
    mill.step("furnace")
    queue_up(mill, "A", stand_for=6)
    mill.transfer("charge")
    mill.step("furnace")
    mill.stick(D4=False)
    queue_up(mill, "B", stand_for=6)
    mill.transfer("charge", pulse=0)
    mill.step("furnace")
    assert not mill.errors()
    assert mill.identities == {"A": "confirmed", "B": "inferred"}


def test_no_charge_is_inferred_from_a_step_until_steps_are_known_to_follow_charges(start):
    mill = start(FURNACE)
    mill.stick(D4=False)
    mill.step("furnace")
    queue_up(mill, "A", stand_for=8)
    mill.step("furnace")
    assert not mill.errors()


@relies_on("pulse_is_refuted", "step_upholds_refuted_pulse")
def test_a_step_at_the_usual_time_upholds_a_pulse_against_a_stuck_detector(start):
    mill = start(FURNACE)
    charge(mill, "A")
    mill.step("furnace")
    queue_up(mill, "B")
    mill.stick(D4=True)
    mill.transfer("charge")
    mill.step("furnace")
    assert not mill.errors()
    assert mill.alarms == [("sensor", "D4")]


@relies_on("step_pulses_are_not_trusted")
def test_a_slot_counted_by_pulses_is_not_sure_on_a_line_whose_pulses_are_noisy(start):
    mill = start(PULSED_FURNACE)
    for _ in range(3):
        mill.pulse("feed", 0.2)
    charge(mill, "A")
    assert not mill.errors()
    assert mill.identities == {"A": "inferred"}


@relies_on("next_piece_bears_out_guess")
def test_a_charge_with_no_pulse_is_confirmed_when_the_detector_shows_the_next_piece(start):
    mill = start(FURNACE)
    queue_up(mill, "A")
    mill.transfer("charge", pulse=0)
    queue_up(mill, "B")
    assert not mill.errors()
    assert mill.identities == {"A": "confirmed", "B": "confirmed"}


@relies_on("false_step_pulse")
def test_a_false_step_pulse_does_not_push_a_piece_out_of_the_last_slot(start):
    mill = start(PULSED_FURNACE)
    heat(mill, "A")
    mill.pulse("furnace")
    assert not mill.errors()
