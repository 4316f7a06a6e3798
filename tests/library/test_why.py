import json

import pytest
from click.testing import CliRunner
from language.rigs import BELT, STOCK, belt, go, rule

import passline
from passline.cli.main import main

RULES = """\
L1 rule press_bites:
    when FORCE rises above 500 kN for 1 s
    then emit bite at T1
L2 rule press_works:
    when bite at table t
    and piece p is raw, with head < t.end
    then set p.state to done
    and emit worked of p
L3 rule short_pieces_are_held:
    when worked of piece p
    wait 2 s
    and p.length < 2.5 m
    then hold p
    and alarm short on p, advice "Only {p.length}"
L2 rule pieces_are_stamped:
    when GO rises
    and piece p with held
    then rename p to "{p}1"
    and clear short on p
"""


@pytest.fixture
def tracker():
    tracker = belt(RULES)
    for time, force in ((5, 0), (10, 620), (20, 0)):
        tracker.step(time, {"FORCE": force})
    return tracker


def test_why_tells_the_story_and_goes_down_to_the_signal(tracker):
    assert str(tracker.why("A")).split("\n") == [
        "A: done, identity unknown",
        "",
        "Story",
        "   0.000 s  came onto the line  [stock_is_placed]",
        "   0.000 s  moved to belt, head at 3.00 m  [stock_is_placed]",
        "   0.000 s  became raw  [stock_is_placed]",
        "  11.000 s  became done  [press_works]",
        "  11.000 s  had the event worked  [press_works]",
        "  13.000 s  was held  [short_pieces_are_held]",
        "  13.000 s  raised the alarm short: Only 2 m  [short_pieces_are_held]",
        "",
        "Why it became done",
        "  L2 press_works (<text>:21), on bite at T1",
        "       p = A, head = 3 m, T1.end = 10 m",
        "  L1 press_bites (<text>:18), on signal FORCE = 620 kN at 10.000 s",
        "",
        "Why it moved to belt, head at 3.00 m",
        "  L1 stock_is_placed (<text>:12), on a piece being declared in belt at 0.000 s",
        "",
        "Why it was held",
        "  L3 short_pieces_are_held (<text>:26), on worked of A",
        "       A.length = 2 m",
        "  L2 press_works (<text>:21), and so on as above",
        "",
        "Why it raised the alarm short: Only 2 m",
        "  L3 short_pieces_are_held (<text>:26), and so on as above",
    ]


def test_json_has_every_chain_in_full(tracker):
    reasons = {reason["about"]: reason for reason in json.loads(tracker.why("A").to_json())["reasons"]}
    holding, _, biting = reasons["alarm"]["steps"]
    assert (holding["values"], holding["units"]) == ({"A.length": 2}, {"A.length": "m"})
    assert (biting["rule"], biting["line"], biting["signal"], biting["time_s"]) == ("press_bites", 18, "FORCE", 10)


def test_a_piece_is_found_by_its_old_name_and_a_cleared_alarm_is_not_explained(tracker):
    go(tracker, 30)
    assert tracker.why("A") == tracker.why("A1")
    assert [reason.about for reason in tracker.why("A1").reasons] == ["state", "place", "hold"]


def test_an_unknown_piece_gets_a_hint(tracker):
    with pytest.raises(passline.UnknownPiece, match=r"did you mean A\?"):
        tracker.why("a")


def test_a_piece_that_has_left_can_be_explained():
    tracker = belt(rule("when GO rises", "and piece p", "then end p"))
    go(tracker)
    assert tracker.why("B").reasons[-1].text == "left the line"


def test_a_piece_that_was_cut_off_has_its_parents_state():
    yard = "area yard from 0 m to 9 m:\n table Y, driven by SPEED\n saw S at 4 m, cutting while GO\n"
    cutting = rule("when GO rises", "and piece p in yard", 'then cut p at S giving q named "{p}.1"')
    tracker = belt(f'{yard}piece "C" is raw in yard from 1 m to 8 m\n{cutting}')
    go(tracker)
    assert (tracker.why("C.1").state, tracker.why("C.1").story[0].text) == ("raw", "was cut from C at S")


@pytest.fixture(scope="module")
def why(tmp_path_factory):
    folder = tmp_path_factory.mktemp("why")
    (folder / "belt.line").write_text(f'time zone "Europe/Zurich"\n{BELT}{STOCK}{RULES}')
    rows = [("2027-01-04 23:59:00", 0), ("2027-01-05 00:00:10", 620), ("2027-01-05 00:01:00", 0)]
    (folder / "log.csv").write_text(
        "time,FORCE,GO,SPEED,HMD1,STEPS,CODE\n" + "".join(f"{t},{f},0,0,0,0,x\n" for t, f in rows)
    )
    result = CliRunner().invoke(
        main, ["run", *(str(folder / name) for name in ("belt.line", "log.csv")), "--out", str(folder / "out")]
    )
    assert result.exit_code == 0, result.output
    return lambda *arguments: CliRunner().invoke(main, ["why", str(folder / "out"), *arguments])


def test_the_command_tells_it_in_the_plants_time(why):
    text = why("A").output
    assert "  2027-01-05, UTC+01:00\n  00:00:1" in text
    assert "belt.line:19), on signal FORCE = 620 kN at 00:00:09.990" in text


@pytest.mark.parametrize(
    ("at", "state"),
    [
        ("23:59:30", "raw"),
        ("0:00:05", "raw"),
        ("00:01", "done"),
        ("2027-01-05 00:00:11", "done"),
        ("2027-01-04T23:00:10Z", "raw"),
        ("1799103615s", "done"),
    ],
)
def test_the_command_tells_it_as_it_was_then(why, at, state):
    assert json.loads(why("A", "--at", at, "--json").output)["state"] == state


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["a"], "did you mean A?"),
        (["A", "--at", "noon"], "give a time such as"),
        (["A", "--at", ""], "give a time such as"),
        (["A", "--at", "2027-01-01"], "not on the line yet"),
    ],
)
def test_the_command_refuses_in_words(why, arguments, words):
    result = why(*arguments)
    assert result.exit_code != 0
    assert words in result.stderr
