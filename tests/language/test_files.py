import textwrap

import pytest
from click.testing import CliRunner
from language.rigs import BELT, emitted, rule

import passline
from passline.cli.main import main

PING = BELT + rule("when GO rises", "and FORCE > 1 kN", "or not HMD1", "then emit ping")
COMMENTED = """\
# first or last
signal GO is bit  # "open
signal FORCE,  # goes on
# in the margin

    in kN
L1 rule r:  # :
# in the margin
    when GO rises#tight

    and FORCE > 9 kN  # or this
    # or that

      or FORCE > 1 kN
    then emit ping  # last
    # after"""


@pytest.mark.parametrize(
    "content",
    [
        PING.replace("\n", "\r\n").encode(),
        PING.replace("\n", "\r").encode(),
        PING.encode("utf-8-sig"),
        PING.replace("    ", "\t").encode(),
        PING.replace(" kN", "\N{NO-BREAK SPACE}kN").encode(),
        PING.replace("\n", "  \n").encode(),
        f"\n\n  {PING}".encode(),
        COMMENTED.encode(),
    ],
    ids=["crlf", "cr", "bom", "tabs", "no-break space", "trailing blanks", "indented first", "comments"],
)
def test_what_editors_leave_in_a_file_does_no_harm(tmp_path, content):
    (tmp_path / "a.line").write_bytes(content)
    for line in (passline.load(tmp_path / "a.line"), passline.loads(content.decode())):
        assert emitted(passline.Tracker(line), (0, {"GO": 0, "FORCE": 2}), (1, {"GO": 1})) == [(1, "ping")]


def test_text_may_be_indented_as_a_whole():
    assert passline.loads(textwrap.indent(PING, "    ")).clips == passline.loads(PING).clips


def test_a_folder_is_one_line_in_any_order(tmp_path):
    (tmp_path / "a.line").write_text(rule("when GO rises", "then emit ping"))
    (tmp_path / "b.LINE").write_text(BELT)
    for ignored in ("notes.txt", ".#a.line"):
        (tmp_path / ignored).write_text("not the language")
    assert [each.name for each in passline.load(tmp_path).program.rules] == ["r"]


def test_what_is_not_a_line_is_refused_in_words(tmp_path):
    (tmp_path / "wide.txt").write_text(BELT, encoding="utf-16")
    for given, words in [
        (tmp_path, "has no .line files"),
        (tmp_path / "wide.txt", "is not UTF-8 text"),
        ("pipe-mil", "did you mean pipe-mill?"),
        (BELT, "`loads` takes the text itself"),
    ]:
        with pytest.raises(passline.LineError, match=words):
            passline.load(given)


def test_the_version_follows_the_text():
    assert passline.loads(PING).version == passline.loads(PING).version != passline.loads(BELT).version


def test_check_lists_the_problems_of_every_file(tmp_path):
    (tmp_path / "a.line").write_text(BELT + "scan 1 m")
    (tmp_path / "b.line").write_text(rule("when HMD01 rises", "then stop"))
    result = CliRunner().invoke(main, ["check", str(tmp_path)])
    assert result.exit_code == 1
    assert "a.line:12:6: a time is needed here" in result.stderr
    assert "b.line:2:10: there is no signal called HMD01" in result.stderr
    assert result.stderr.endswith("2 problems\n")


def test_check_and_compile_take_a_file_of_functions(tmp_path):
    line, functions = tmp_path / "a.line", tmp_path / "own.py"
    line.write_text(BELT + rule("when GO rises", "and twice(2) > 3", "then emit ping"))
    functions.write_text("from math import sqrt\ndef twice(x: float) -> float:\n    return 2 * x\n")

    def run(command):
        return CliRunner().invoke(main, [command, str(line), "--functions", str(functions)])

    assert run("check").output.endswith("no problems in 6 signals, 1 own rule, 0 standard rules\n")
    assert "(defrule rule-r" in run("compile").output
    functions.write_text("def twice(x):\n    return 2 * x\n")
    assert run("check").stderr == "Error: function twice: it needs a type annotation on x, return\n"
