import json
from pathlib import Path

import pytest
from signals.test_signal_commands import CONVEYOR, passline

OLD = CONVEYOR.with_name("conveyor.line")


@pytest.fixture
def diff(tmp_path):
    def diff(old_text, new_text, *options, exit_code=0):
        new = tmp_path / "new.line"
        assert old_text in OLD.read_text()
        new.write_text(OLD.read_text().replace(old_text, new_text))
        return passline("diff", OLD, new, CONVEYOR, *options, exit_code=exit_code).output

    return diff


def test_moving_a_rule_or_a_limit_to_no_effect_alters_nothing(diff):
    assert "Every firing is the same" in diff("L3 rule", "# A remark.\n\nL3 rule", "--exit-code")
    assert "Every firing is the same" in diff("400 kg", "410 kg", "--exit-code")


def test_a_stricter_limit_holds_one_more_piece(diff):
    data = json.loads(diff("400 kg", "482 kg", "--json", "--exit-code", exit_code=1))
    assert {name: [(found["old"], found["new"]["text"]) for found in of] for name, of in data["pieces"].items()} == {
        "billet-1": [(None, "was held")]
    }
    raised, cleared = (found["new"]["text"] for found in data["alarms"])
    assert raised.startswith("billet-1 raised the alarm underweight: It weighs 480 kg")
    assert cleared == "billet-1 had the alarm underweight cleared"
    old, new = data["first_firing"].values()
    assert (old, new["steps"][0]["rule"], Path(new["steps"][0]["file"]).name) == (
        None,
        "hold_light_billets",
        "new.line",
    )
    assert new["steps"][-1]["signal"] == "PE2"


def test_the_report(diff):
    report = diff("400 kg", "300 kg")
    assert report.startswith("1 of 3 pieces altered\n1 alarm under the old line (-), 0 under the new (+)\n")
    assert "  billet-2\n    - 2027-01-04T06:00:26.000Z  was held  [hold_light_billets]\n" in report
    assert "      billet-2.weight = 355 kg\n      so billet-2 was held\n" in report
    assert report.endswith("  + none\n")


def test_what_only_comes_later_is_shown_as_moved(diff):
    report = diff("    then hold p", "    wait 3 s\n    then hold p")
    assert "~ 2027-01-04T06:00:29.000Z  was held, not at 2027-01-04T06:00:26.000Z" in report


def test_a_slight_change_of_place_differs_in_its_firings_and_alters_no_piece(diff):
    data = json.loads(diff("PE3 at 11 m", "PE3 at 11.01 m", "--json"))
    assert (data["pieces"], data["alarms"]) == ({}, [])
    assert [side["changes"][0]["detail"]["position_m"] for side in data["first_firing"].values()] == [11, 11.01]


def test_pieces_that_only_one_line_has(diff):
    assert len(json.loads(diff('named "billet"', 'named "bloom"', "--json"))["pieces"]) == 6


def test_a_tag_that_the_recording_lacks_is_an_error(diff):
    assert 'did you mean "WEIGHT"' in diff("WEIGHT in kg", 'WEIGHT in kg, from "WEIGTH"', exit_code=1)
