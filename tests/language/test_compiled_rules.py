"""What the way that rules are compiled, and handed to CLIPS, must not change."""

import gc
import weakref

import pytest
from language.rigs import belt, go, rule

import passline
from passline import Piece


def test_a_function_is_called_once_and_only_for_what_has_passed_the_tests_above():
    asked = []

    def weight(piece: Piece) -> float:
        asked.append(piece.name)
        return 5.0

    lines = ("when GO rises", "and piece p", "let w = weight(p)", "and p.head > 5 m and w > 1 and weight(p) < 9")
    events = go(belt(rule(*lines, "then hold p"), functions=[weight]))
    assert ([str(event) for event in events], asked) == (["B was held"], ["B"])


def test_a_long_chain_of_values_is_worked_out_in_order():
    def after(value: float) -> float:
        return value + 1

    lets = [f"let v{n + 1} = {'after(' * 15}v{n}{')' * 15}" for n in range(90)]
    text = rule("when GO rises", "let v0 = 0 + 0", *lets, 'then alarm told on line, advice "{v90}"')
    assert go(belt(text, functions=[after]))[0].detail["advice"] == "1350"


@pytest.mark.parametrize(
    ("condition", "held"),
    [
        ("p.mark > 1", ["B"]),
        ("abs(p.mark - 9) > 1", ["B"]),
        ("max(p.mark, 2) > 1", ["A", "B"]),
        ("p.mark > 1 or p is raw", ["A", "B"]),
        ("(p.mark if p is done else 2) > 1", ["A", "B"]),
    ],
)
def test_a_piece_with_an_unknown_number_is_passed_over_only_if_the_test_needs_it(condition, held):
    marking = rule("when CODE changes", "and piece p is done", "then set p.mark to 5", name="marking")
    holding = rule("when GO rises", "and piece p", f"and {condition}", "then hold p")
    events = go(belt("memory mark of piece is number\n" + marking + holding), CODE="x")
    assert sorted(event.subject for event in events) == held


def test_a_join_after_a_wait_finds_the_pieces_of_that_area_alone():
    elsewhere = (
        'area other from 0 m to 9 m:\n    table T3, driven by SPEED\npiece "C" is raw in other from 1 m to 2 m\n'
    )
    lines = ("when GO rises", "and detector d", "wait 0 s", "and piece p in d.area", "then hold p")
    tracker = belt(elsewhere + rule(*lines))
    assert sorted(event.subject for event in go(tracker) + tracker.step(2)) == ["A", "B"]


def test_a_machine_may_have_a_name_that_clips_uses_for_something_else():
    area = "area a from 0 m to 9 m:\n    table T, driven by SPEED\n    detector kind at 4 m\n"
    told = rule("when kind rises", "and detector d", 'then alarm told on d, advice "{d.position}"')
    tracker = passline.Tracker(passline.loads(area + told))
    tracker.step(0, {"kind": False})
    assert [event.detail["advice"] for event in tracker.step(1, {"kind": True})] == ["4 m"]


def test_a_tracker_that_is_let_go_takes_its_rule_engine_with_it():
    bridge = weakref.ref(belt("").session.world.bridge)
    gc.collect()
    assert bridge() is None
