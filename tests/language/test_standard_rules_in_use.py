import re

import pytest
from language.rigs import BELT, go, problems, rule

import passline
from passline import kb

LINE = "use tracking\n" + BELT


def started(text):
    tracker = passline.Tracker(passline.loads(LINE + text))
    tracker.step(0, {"GO": False})
    return tracker


def names(text=""):
    return [each.name for each in passline.loads(LINE + text).program.rules]


def test_starting_pieces_lie_where_they_are_declared():
    pieces = {piece.name: piece for piece in started('piece "C" in rack slot 2').pieces}
    assert (pieces["A"].state, pieces["A"].tail_m, pieces["A"].head_m) == ("raw", 1, 3)
    assert (pieces["C"].area, pieces["C"].slot, pieces["C"].identity) == ("rack", 2, "confirmed")


@pytest.mark.parametrize(("text", "state"), [("", "raw"), ("setting state_threshold = 0.6", "done")])
def test_a_setting_tunes_the_standard_rules(text, state):
    tracker = started(rule("when GO rises", "and piece p is raw", "then p becomes done, confidence 0.7") + text)
    go(tracker)
    assert tracker.why("A").state == state


def test_an_override_takes_the_standard_rules_turn():
    text = "override " + rule("when stock at area a", "then alarm mine on a", name="starting_piece_in_slot")
    assert names(text) == names()
    assert started(text).alarms == [passline.Alarm("mine", "belt")]


def test_a_line_keeps_all_the_text_behind_it():
    kept = {source.name for source in passline.loads(LINE).sources}
    assert kept == {"<text>", *(f"kb/tracking/{file.name}" for file in kb.RULE_SETS["tracking"].glob("*.line"))}


def test_a_rule_can_be_switched_off():
    assert started("switch off starting_piece_on_table").pieces == []


def test_a_plants_own_rule_comes_before_the_standard_ones_of_its_layer():
    assert started(rule("when stock", "then stop")).pieces == []


def test_a_plants_names_do_not_hide_those_of_the_standard_rules():
    own = "attribute slip in kg\nattribute gate is text\nsignal glitch is text\nsignal removed is bit"
    assert names(own) == names()


OWN = rule("when GO rises", "then stop", name="accept_state")


@pytest.mark.parametrize(
    ("text", "underlined", "hint"),
    [
        ("switch off acept_state", "acept_state", r"did you mean accept_state\?"),
        (OWN, "accept_state", "write `override` before it to replace that"),
        (f"override {OWN}override {OWN}", "accept_state", "see <text>:13"),
        ("setting glitch = 3 m", "3 m", "give it in s"),
        ("setting glitch = 3 s\nsetting glitch = 4 s", "glitch", "see <text>:13"),
        ("area gate with 2 slots, stepped when GO rises", "gate", "choose another name"),
        ('states removed\npiece "C" is removed in rack slot 1', "removed", "choose another name"),
    ],
)
def test_a_clash_is_reported_once_and_in_the_plants_own_text(text, underlined, hint):
    with pytest.raises(passline.LineError) as raised:
        passline.loads(LINE + text)
    (found,) = raised.value.diagnostics
    assert (found.span.source.name, found.span.text) == ("<text>", underlined)
    assert re.fullmatch(hint, found.hint)


def test_there_is_nothing_to_override_without_the_standard_rules():
    assert [hint for _, _, hint in problems(f"{BELT}override {OWN}")] == ["add `use tracking`"]
