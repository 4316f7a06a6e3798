from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest
from language.rigs import BELT, belt, go, problems, rule, said

import passline
from passline import Metres, Piece


def mass(length: Metres) -> Annotated[float, "kg"]:
    return np.float32(100) * length


def middle(piece: Piece) -> Metres | None:
    return (piece.head_m + piece.tail_m) / 2


def label(code: str | None, times: int) -> str:
    return (code or "?") * times


def nothing() -> float:
    return float("nan")


@dataclass(frozen=True, slots=True)
class Area:
    width: Metres
    is_wide: bool


def spread(length: Metres) -> Area:
    return Area(np.float32(length / 2), np.bool_(length > 2))


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("mass(250 cm)", "250 kg"),
        ("mass(b.ahead.length)", "unknown"),
        ("middle(a) + b.middle", "9.5 m"),
        ("label(CODE, 3)", "???"),
        ("nothing()", "unknown"),
        ('"{spread(b.length).width} {spread(b.length).is_wide}"', "1.5 m true"),
        ("spread(a.length) is known", "true"),
    ],
)
def test_rules_call_typed_functions(expression, text):
    assert said(expression, functions=[mass, middle, label, nothing, spread]) == text


def test_a_dataclass_is_kept_in_the_trace():
    tracker = belt(rule("when GO rises", "and piece p", "let s = spread(p.length)", "then hold p"), functions=[spread])
    go(tracker)
    assert "s = (width: 1.5, is_wide: true)" in str(tracker.why("B"))


def test_a_call_is_checked_against_the_annotations():
    text = BELT + rule("when GO rises", "and weight(3 s) > 0", "then stop")
    assert problems(text, functions={"weight": mass}) == [
        ("3 s", "a length is needed here, not a time", "give it in m")
    ]


def test_a_function_can_not_change_a_piece():
    def meddle(piece: Piece) -> bool:
        with pytest.raises(AttributeError):
            piece.state = "done"
        with pytest.raises(TypeError):
            piece.attributes["grade"] = "other"
        return True

    text = "attribute grade is text\n" + rule("when GO rises", "and piece p is raw, with meddle", "then hold p")
    assert [str(event) for event in go(belt(text, functions=[meddle]))] == ["A was held"]


def test_an_exception_names_the_rule_and_the_tracker_goes_on():
    def inverse(value: float) -> float:
        return 1 / value

    failing = rule("when GO rises", "and inverse(FORCE / 1 kN) > 0", "then emit fine", name="failing")
    tracker = belt(failing + rule("when GO rises", "then emit other"), functions=[inverse])
    with pytest.raises(passline.RuleError, match=r"<text>:18: in rule failing, inverse\(\) raised Zero") as raised:
        go(tracker, FORCE=0)
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
    assert [event.detail["event"] for event in raised.value.events] == ["other"]
    tracker.step(2, {"GO": 0})
    assert [(event.sequence, event.detail["event"]) for event in go(tracker, 3, FORCE=1)] == [(8, "fine"), (9, "other")]


def test_a_result_of_the_wrong_type_is_an_error():
    def liar() -> float:
        return "heavy"

    def half_liar() -> Area:
        return Area("wide", True)

    for expression in ("liar()", "half_liar().width"):
        with pytest.raises(passline.RuleError, match="annotation promises"):
            said(expression, functions=[liar, half_liar])


def test_a_function_can_not_step_its_own_tracker():
    def nested() -> bool:
        return bool(tracker.step(5))

    tracker = belt(rule("when GO rises", "and nested()", "then stop"), functions=[nested])
    with pytest.raises(passline.RuleError, match="can't step the tracker"):
        go(tracker)
    assert tracker.step(2) == []


@pytest.mark.parametrize(
    ("signature", "words"),
    [
        ("(x) -> float", "needs a type annotation on x"),
        ("(x: list) -> float", "rules have no type for"),
        ("(x: Annotated[float, 'mm']) -> float", "mm is not one of the units"),
        ("(x: Annotated[str, 'detector']) -> float", "not a detector"),
        ("(x: Piece) -> Piece", "not a piece"),
        ("(*, x: float) -> float", "by position"),
        ("(x: 'Missing') -> float", "'Missing' is not defined"),
    ],
)
def test_a_function_that_rules_could_not_call_is_refused(signature, words):
    names = {"Annotated": Annotated, "Piece": Piece}
    exec(f"def odd{signature}: ...", names)
    with pytest.raises(TypeError, match=f"function odd: .*{words}"):
        passline.loads(BELT, [names["odd"]])


@pytest.mark.parametrize("name", ["head", "max", "fire", "two words"])
def test_a_name_that_is_taken_is_refused(name):
    with pytest.raises(ValueError, match="can't be called"):
        passline.loads(BELT, {name: mass})
