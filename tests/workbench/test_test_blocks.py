"""`passline test`: each expectation can fail, and a wrong test gets a diagnostic."""

import random
import re
import textwrap
from contextlib import suppress
from xml.etree import ElementTree

import pytest
from language.mangling import mangle
from language.rigs import BELT, STOCK
from replay.test_run_command import passline as command

import passline
from passline.dsl.diagnostics import Source
from passline.testing.running import run_case
from passline.testing.suite import read_cases

LINE = (
    BELT
    + STOCK
    + """
fate scrapped
L3 rule go_holds_raw:
    when GO rises
    and piece p is raw
    then hold p
    and alarm halted on p, advice "at {FORCE}"
    and emit halt of p
L3 rule stop_scraps_held:
    when GO falls
    and piece p with held
    then end p as scrapped
"""
)


def cases(steps, more=""):
    return read_cases([Source("t.line", f'{LINE}{more}\ntest "t":\n{textwrap.indent(steps, "    ")}')])


def actual(steps, more=""):
    (case,) = cases(steps, more)
    return [failure.actual for failure in run_case(case).failures]


HALTED = "FORCE = 2 MN\nGO = on\n"
ALARM = "alarm halted on A: at 2000 kN"


@pytest.mark.parametrize(
    ("right", "wrong", "told"),
    [
        ('piece "A" is raw and held in belt', 'piece "A" is done', "A has state = raw"),
        ('piece "A" in T1 with head < 4 m', 'piece "A" with held and head > 4 m', "A has head = 3 m"),
        ('no piece "C"', 'piece "C"', "no piece called C is shown"),
        ("2 pieces in belt", "1 piece in belt", "B, A fit"),
        ("no piece in rack slot 1", "no piece is held", "A fits\nB has held = false"),
        ('alarm halted on "A" saying "2000 kN"', 'alarm halted on "B"', ALARM),
        ("only alarm halted raised", "only alarms halted and halted", ALARM),
        ('no alarm halted on "B"', "no alarms", ALARM),
        ("1 alarm", 'alarm halted saying "3000"', ALARM),
        ('1 event halt of "A", event held', 'event held of "B"', "A was held"),
        ("no piece ended", 'piece "A" ended', "no piece has ended"),
        ("rule go_holds_raw fired", "rule go_holds_raw never fired", "go_holds_raw has fired"),
        ("rule stop_scraps_held never fired", "rule stop_scraps_held fired", "stop_scraps_held has not fired"),
        ("that GO and peak(FORCE, 1 s) is 2 MN", "that GO and FORCE < 1 MN", "FORCE = 2000 kN"),
        ("that not HMD1", 'that CODE is "x"', "CODE = unknown"),
    ],
)
def test_an_expectation_holds_or_says_what_is_so(right, wrong, told):
    assert actual(f"{HALTED}expect {right}, {wrong}") == [told]


def test_the_truth_is_the_floors_and_not_the_signals():
    assert actual("run for 2 s\nexpect all in place") == []
    assert actual('jam "A"\nlift "B"\nlay "C" in rack slot 2\nrun for 1 s\nexpect all in place') == [
        "B is shown in belt from 7.01 m to 10.01 m, but there is no such piece\n"
        "A is shown in belt from 2.01 m to 4.01 m, but is in belt from 1.00 m to 3.00 m\n"
        "C is in rack slot 2, but is not shown"
    ]


@pytest.mark.parametrize(
    "drive",
    ["V * 0.5", "encoder COUNT * 1 mm, wrapping at 1000", "command RUN, 1 m/s at 1, -1 m/s at 2"],
)
def test_any_drive_carries_pieces_both_ways_past_an_inverted_detector(drive):
    area = f"area belt from 0 m to 20 m:\n  table T1, driven by {drive}\n  detector HMD1 at 5 m, inverted"
    there, back = "run for 3 s\nrest 1 s\nexpect that HMD1", "run at -1 m/s for 2 s\nrest 3 s\nexpect that not HMD1"
    steps = f'given {area}\n{there}\n{back}, all in place, piece "A" with head within 5 cm of 4 m'
    assert actual(steps, "signal V in m/min") == []


def test_a_value_for_a_time_goes_back_and_a_mended_signal_is_true_again():
    assert actual('GO = on for 1 s\nexpect piece "A" ended as scrapped') == []
    assert actual("HMD1 = on\nexpect that HMD1\nmend HMD1\nexpect that not HMD1") == []
    assert actual("lose GO\nGO = on\nwait 1 s\nexpect no alarms\nmend GO\nexpect alarm halted") == []


def test_a_given_statement_is_for_one_test_only():
    other = 'test "u":\n given piece "A" is done in belt from 11 m to 12 m\n GO = on\n expect no alarms, 2 pieces'
    assert [run_case(case).failures for case in cases("GO = on\nexpect alarm halted", other)] == [[], []]


def test_a_rule_that_can_not_be_carried_out_fails_the_test():
    loop = "L1 rule again:\n when halt\n then emit halt"
    assert "sets itself off" in actual("GO = on\nexpect 2 pieces", loop)[0]


@pytest.mark.parametrize(
    ("steps", "underlined", "message"),
    [
        ("wait 1 s", '"t"', "this test expects nothing"),
        ("wait 3 m", "3 m", "a time is needed here, not a length"),
        ("wiat 3 s", "wiat", "`wiat` does not belong here"),
        ("FROCE = 1 kN", "FROCE", "there is no signal called FROCE"),
        ("FORCE = 5", "5", "a value in kN is needed here, not a plain number"),
        ('jam "C"', '"C"', "C is not in the plant at this point"),
        ("jam A", "A", "nothing here is called A"),
        ("feed", "feed", "no transfer brings pieces onto this line"),
        ("expect no alarm haltde", "haltde", "there is no alarm called haltde"),
        ("expect no event hlat", "hlat", "there is no event that the tracker tells of called hlat"),
        ("wait 2 s\nat 1 s: GO = on", "1 s", "the test is at 2 s already"),
        ("given nothing", "nothing", "there is no setup called nothing"),
        ("relies on nothing", "nothing", "there is no rule in force called nothing"),
        ("given setting x = 1 m + 1 s", "1 s", "a length is needed here, not a time"),
        ("repeat 2 times:\n given scan 1 s", "given scan 1 s", "this is said of a whole test"),
        ("repeat 2 times:", "repeat 2 times:", "there is nothing under this"),
        ("do twice(1, 2)", "(1, 2)", "twice takes n"),
        ("do pair(1, a = 2)", "2", "a has a value already"),
        ('lay "C" in rack slot 99', "slot 99", "rack has no such slot"),
        ("do twice(1)", "do twice(n)", "stories are nested more than 10 deep, in the test at t.line:"),
        ("repeat 1e12 times:\n wait 0 s", "wait 0 s", "a test may have at most 10,000 steps"),
        ("wait 1e9 s", "wait 1e9 s", "a test may last at most 6 h"),
        (
            "".join(f"{' ' * n}repeat 1 times:\n" for n in range(500)),
            "repeat 1 times:",
            "blocks are nested more than 10",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_in_a_test_has_its_place(steps, underlined, message):
    with pytest.raises(passline.LineError) as raised:
        cases(steps, "story twice(n):\n do twice(n)\nstory pair(a, b = 1):\n wait 0 s")
    (found,) = raised.value.diagnostics
    assert (found.span.text, found.message[: len(message)]) == (underlined, message)


SAMPLE = """\
setup slow:
    scan 100 ms
story go(name, far = 2 m):
    shift name by far
    repeat 2 times as n:
        lay "X{n}" in rack slot n
        step rack, taking 1 s
test "t":
    given slow
    given piece "C" is raw in belt from 12 m to 13 m
    relies on go_holds_raw
    at 1 s: SPEED = 1 m/s, CODE = "x" for 1 s
    do go("A", far = 1 m)
    force HMD1 = on for 0.2 s
    poll every 0.5 s
    slip 5 %
    run T1 at 2 m/s for 3 s
    emit halt of "A" at HMD1
    expect all in place within 1 m, 1 piece is raw in T1 with head > 1 m, only alarm halted on "A" raised
    expect no event held of "A" saying "x", piece "A" ended as scrapped, that FORCE > 0
"""


def test_mangled_tests_run_or_get_diagnostics():
    chance, ran = random.Random(3), 0
    for _ in range(150):
        with suppress(passline.LineError):
            ran += len(
                [run_case(case) for case in read_cases([Source("a", LINE), Source("b", mangle(SAMPLE, chance))])]
            )
    assert 10 < ran < 140


@pytest.fixture
def folder(tmp_path):
    passing = 'test "halts":\n relies on go_holds_raw, stop_scraps_held\n GO = on\n expect alarm halted\n'
    (tmp_path / "plant.line").write_text(LINE + passing)
    return tmp_path


def test_coverage_names_a_rule_that_never_fired(folder):
    result = command("test", folder)
    assert result.exit_code == 0
    assert re.search(r"2 of 3 rules fired\n  .*plant.line:\d+: stop_scraps_held fired in no test", result.output)
    assert command("test", folder, "--coverage").exit_code == 1


def test_a_proof_names_idle_claims_and_rules_that_no_test_needs(folder):
    result = command("test", folder, "--prove")
    assert result.exit_code == 1
    assert "2 of 3 rules are needed" in result.output
    assert "relies on stop_scraps_held, but passes without it" in result.output
    assert "no test fails without stop_scraps_held" in result.output


def test_junit_has_each_test_and_its_failure(folder):
    (folder / "tests.line").write_text('test "<a> & \\"b\\"":\n GO = on\n expect no alarms\n')
    assert command("test", folder, "--junit", folder / "out" / "junit.xml").exit_code == 1
    root = ElementTree.parse(folder / "out" / "junit.xml").getroot()
    assert (root.get("tests"), root.get("failures")) == ("2", "1")
    assert [(case.get("name"), len(case)) for case in root.iter("testcase")] == [("halts", 0), ('<a> & "b"', 1)]
    assert "A was held  [go_holds_raw]" in root.find(".//failure").text


def test_no_test_is_no_success(folder):
    assert command("test", folder, "-k", "nothing").exit_code == 1


def test_the_new_words_are_still_names():
    text = 'signal step is bit\nsignal expect in m\nstates test\npiece "T" is test in rack slot 0\n'
    assert actual("step = on, expect = 1 m\nexpect that step and expect > 0", text) == []
