"""docs/language.md says what is so."""

import re
from pathlib import Path

import pytest
from language.rigs import go

import passline
from passline.dsl import units, vocabulary
from passline.dsl.values import BUILT_IN_FUNCTIONS
from passline.engine.functions import standard_functions

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "language.md").read_text(encoding="utf-8")
EXAMPLES = "\n".join(re.findall(r"```line\n(.*?)```", PAGE, re.DOTALL))


def table(heading):
    """The rows of the table whose first columns have that heading."""
    rows = PAGE.partition(f"\n| {heading}")[2].partition("\n\n")[0].split("\n")[2:]
    assert rows
    return [row.split("|")[1:-1] for row in rows]


def quoted(cell):
    return re.findall("`(.*?)`", cell)


def test_the_examples_make_a_line_that_runs():
    tracker = passline.Tracker(passline.loads(EXAMPLES))
    tracker.step(0, {"EXTRACTOR": 0, "BEAM_STROKES": 0, "RELEASE": 0, "M1_SPEED": 0, "WATCHDOG": 0})
    for time in range(1, 30):
        tracker.step(time, {"WATCHDOG": time, "BEAM_STROKES": min(time // 4, 4), "EXTRACTOR": time == 25})
    assert passline.Alarm("underheated", "B-100") in tracker.alarms
    assert "B-100 was released" in map(str, go(tracker, 30, RELEASE=1))


@pytest.mark.parametrize("row", table("Form | Example"), ids=lambda row: quoted(row[1])[0])
def test_the_expressions_are_sound(row):
    lets = "".join(f"\n let x{number} = {text}" for number, text in enumerate(quoted(row[1])))
    probe = f"\nL1 rule probe:\n when RELEASE rises\n and piece p{lets}\n then stop"
    assert "rule-probe" in passline.loads(EXAMPLES + probe).clips


def test_each_function_exists_and_takes_that_many_values():
    counts = {name: len(function.parameters) for name, function in standard_functions().items()} | BUILT_IN_FUNCTIONS
    calls = [call for row in table("Function |") for call in quoted(row[0])]
    assert {(call.partition("(")[0], call.count(",") + 1) for call in calls} <= counts.items()


def test_each_field_exists_and_is_marked_if_it_can_be_set():
    for kind, fields in table("Kind | Fields"):
        (kind,) = quoted(kind)
        for field, mark in re.findall(r"`(\w+)`(\*?)", fields):
            assert field in vocabulary.FIELDS[kind]
            assert bool(mark) == (field in vocabulary.SETTABLE.get(kind, ()))


def test_each_event_exists_with_its_values():
    for events, _, values in table("Event |"):
        for event in quoted(events):
            assert set(quoted(values)) <= vocabulary.ENGINE_EVENTS[event].keys()


def test_every_field_is_there():
    listed = {quoted(kind)[0]: {"name", *quoted(fields)} for kind, fields in table("Kind | Fields")}
    assert {kind: listed.get(kind, {"name"}) for kind in vocabulary.FIELDS} == {
        kind: set(fields) for kind, fields in vocabulary.FIELDS.items()
    }


def test_every_event_of_the_trackers_is_there():
    by_trigger = {"entry", "exit", "new_state"}
    assert {
        event for row in table("Event |") for event in quoted(row[0])
    } == vocabulary.ENGINE_EVENTS.keys() - by_trigger


def test_the_manual_shows_every_keyword():
    pages = "\n".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    code = " ".join(block or phrase for block, phrase in re.findall(r"(?s)```(.*?)```|`(.*?)`", pages))
    keywords = set(re.findall(r'"([a-z]+)"', (ROOT / "dsl" / "grammar.lark").read_text(encoding="utf-8")))
    assert keywords - set(re.findall(r"\w+", code)) == set()


def test_the_page_of_functions_has_no_function_that_is_gone():
    """`python tests/language/function_page.py` writes it afresh."""
    listed = re.findall(r"^\| `(\w+)\(", (ROOT / "docs" / "functions.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert len(listed) > 70
    assert set(listed) <= standard_functions().keys()


def test_the_units_are_all_there():
    assert {unit for row in table("Of | Units") for unit in quoted(row[1])} == units.UNITS.keys()
