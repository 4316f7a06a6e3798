"""Tiny lines that need none of the standard rules."""

import pytest

import passline

BELT = """\
signal GO is bit
signal FORCE in kN
signal CODE is text
states raw -> done
area belt from 0 m to 20 m:
    table T1 to 10 m, driven by SPEED
    table T2, driven by SPEED
    detector HMD1 at 5 m
area rack with 4 slots, stepped by counter STEPS
piece "A" is raw in belt from 1 m to 3 m
piece "B" is done in belt from 6 m to 9 m
"""

STOCK = """\
L1 rule stock_is_placed:
    when stock at area a
    then create piece p named event.name
    and measure p as event.head - event.tail within 1 cm
    and place p in a, tail at event.tail within 1 cm
    and set p.state to event.state
"""


def belt(text, **options):
    """A tracker at 0 s, with the pieces A and B lying still. Changes happen when they are sampled."""
    tracker = passline.Tracker(passline.loads(BELT + STOCK + text + "\nscan 0 s", **options))
    tracker.step(0, {"GO": False, "SPEED": 0})
    return tracker


def rule(*lines, name="r", layer=2):
    return "\n    ".join([f"L{layer} rule {name}:", *lines]) + "\n"


def emitted(tracker, *steps):
    """The time and name of each event that rules emit, for steps of (time, values)."""
    events = [event for time, values in steps for event in tracker.step(time, values)]
    return [(round(event.time, 2), event.detail["event"]) for event in events if event.kind == "emitted"]


def go(tracker, time=1, **values):
    """What comes of a rising edge of GO, once the values are in."""
    return tracker.step(time, {**values, "GO": True})


def said(expression, declarations="", functions=(), **values):
    """An expression's value as text, with `a` and `b` for the two pieces."""
    lines = ("when GO rises", 'and piece a with name is "A"', 'and piece b with name is "B"', f"let it = {expression}")
    tracker = belt(declarations + "\n" + rule(*lines, 'then alarm told on line, advice "{it}"'), functions=functions)
    (event,) = go(tracker, **values)
    return event.detail["advice"]


def problems(text, **options):
    """The underlined text, message and hint of each."""
    with pytest.raises(passline.LineError) as raised:
        passline.loads(text, **options)
    return [(found.span.text, found.message, found.hint) for found in raised.value.diagnostics]
