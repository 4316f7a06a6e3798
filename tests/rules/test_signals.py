"""Signals become events, with no fault in them or with one of a pair lost."""

import pytest
from rules.claims import relies_on
from rules.plants import CONVEYOR, FURNACE, PULSED_FURNACE, SAW


@relies_on("detector_covered", "edge_anchors_piece")
def test_a_head_that_reaches_a_detector_corrects_the_reckoning(start):
    mill = start(CONVEYOR)
    mill.floor.grip = 1.025
    mill.feed("A")
    mill.roll(7)
    assert not mill.errors(within=0.04)


@relies_on("detector_cleared")
def test_a_tail_that_leaves_a_detector_corrects_the_reckoning(start):
    mill = start(CONVEYOR)
    mill.feed("A", off_by=0.1)
    mill.roll(1.2)
    assert not mill.errors(within=0.04)


@relies_on("pulse_begins", "pulse_ends", "pulse_is_upheld")
def test_a_pulse_alone_brings_a_piece(start):
    mill = start(CONVEYOR)
    mill.feed("A", length=0.5)
    assert not mill.errors()
    assert mill["A"].identity == "confirmed"


@relies_on("counter_steps", "slots_step")
def test_a_counter_steps_the_slots(start):
    mill = start(FURNACE + 'piece "A" is heating in furnace slot 0\n')
    mill.step("furnace")
    mill.step("furnace")
    assert mill["A"].slot == 2


@relies_on("pulse_steps")
def test_a_pulse_steps_the_slots_and_a_glitch_does_not(start):
    mill = start(PULSED_FURNACE)
    mill.feed("A")
    mill.roll(18)
    mill.transfer("charge")
    mill.step("furnace")
    mill.pulse("furnace", 0.1)
    assert mill["A"].slot == 1


def cut_in_two(mill):
    mill.feed("A", length=6.01, parts=2)
    mill.roll(11)
    mill.rest(1)
    mill.cut()


@relies_on("saw_signal_begins", "saw_signal_ends")
def test_a_cut_is_seen_without_the_current(start):
    mill = start(SAW)
    mill.stick(SAW_CURRENT=0)
    cut_in_two(mill)
    assert not mill.errors()


@relies_on("saw_load_ends")
def test_a_cut_is_seen_by_the_current_alone(start):
    mill = start(SAW)
    mill.stick(SAW_DOWN=False)
    cut_in_two(mill)
    assert not mill.errors()
    assert mill["A.1"].length_m == pytest.approx(3, abs=0.05)
