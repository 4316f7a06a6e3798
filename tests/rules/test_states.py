"""Proposals of a state are weighed, and pieces declared at the start are there."""

from rules.claims import relies_on
from rules.plants import FURNACE

STOCKED = (
    FURNACE
    + """\
piece "A" is raw in entry from 4 m to 6 m
piece "B" is heating in furnace slot 1
signal GLOW is bit
signal COLD is bit

L2 rule glow_suggests_heat:
    when GLOW rises
    and piece p in furnace
    then p becomes heated, confidence 0.8

L2 rule cold_suggests_raw:
    when COLD rises
    and piece p in furnace
    then p becomes raw
"""
)


def blip(mill, signal):
    mill.glitch(0.2, **{signal: False})
    mill.glitch(0.2, **{signal: True})


@relies_on("starting_piece_on_table", "starting_piece_in_slot", "weigh_state", "accept_state", "show_identity")
def test_starting_pieces_are_shown_as_declared(start):
    mill = start(STOCKED)
    assert not mill.errors()
    assert [(mill[name].state, mill[name].identity) for name in "AB"] == [
        ("raw", "confirmed"),
        ("heating", "confirmed"),
    ]


@relies_on("keep_weak_state")
def test_weak_proposals_add_up_only_within_the_window(start):
    mill = start(STOCKED)
    blip(mill, "GLOW")
    mill.wait(3)
    blip(mill, "GLOW")
    assert mill["B"].state == "heating"
    blip(mill, "GLOW")
    assert mill["B"].state == "heated"


@relies_on("no_impossible_transition")
def test_a_piece_is_held_rather_than_given_an_impossible_state(start):
    mill = start(STOCKED)
    blip(mill, "COLD")
    assert (mill["B"].state, mill["B"].held) == ("heating", True)
    assert mill.alarms == [("transition", "B")]
