"""Each figure, on a small truth whose answer can be worked out by hand."""

import json
from dataclasses import asdict
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from passline.cli.evaluate import evaluate as command
from passline.evaluation import EvaluationError, evaluate

LAST = 360  # a tenth of an hour
POSITIONS = "time,piece,area,state,head_m,tail_m,slot"
ALARMS = "time,kind,subject,area,position_m,slot,advice,rule,cleared"


def stamp(second):
    return datetime.fromtimestamp(1_800_000_000 + second, UTC).isoformat()


def true_rows():
    """A and B travel 10 m apart and leave at 200 s. C lies in a slot throughout."""
    for second in range(LAST + 1):
        yield {"second": second, "piece": "C", "area": "rack", "state": "stored", "head": None, "slot": 2}
        for piece, start_m in (("A", 20), ("B", 10)) if second < 200 else ():
            state = "hot" if second < 100 else "cold"
            head_m = start_m + second / 10
            yield {"second": second, "piece": piece, "area": "belt", "state": state, "head": head_m, "slot": ""}


def line(row):
    ends = "," if row["head"] is None else f"{row['head']:.3f},{row['head'] - 2:.3f}"
    return f"{stamp(row['second'])},{row['piece']},{row['area']},{row['state']},{ends},{row['slot']}"


def write(path, header, lines):
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join([header, *lines, ""]))


@pytest.fixture
def score(tmp_path):
    """Scores the truth against itself, after `change` has altered (or dropped) each reported row."""

    def run(change=dict, extra=(), alarms=(), anomalies=(), fates=("A,shipped", "B,scrapped")):
        write(tmp_path / "truth/positions.csv", POSITIONS, map(line, true_rows()))
        write(tmp_path / "truth/fates.csv", "piece,fate", ["A,shipped", "B,scrapped"])
        happened = [f"{stamp(start)},{stamp(end)},{what}" for start, end, what in anomalies]
        write(tmp_path / "truth/anomalies.csv", "start,end,kind,subject", happened)
        shown = [
            f"{line(row)},{row.get('identity', 'confirmed')}" for row in [*map(change, true_rows()), *extra] if row
        ]
        write(tmp_path / "run/positions.csv", f"{POSITIONS},identity", shown)
        write(tmp_path / "run/alarms.csv", ALARMS, [f"{stamp(second)},{what}" for second, what in alarms])
        write(tmp_path / "run/pieces.csv", "piece,fate", fates)
        return evaluate(tmp_path / "run", tmp_path / "truth")

    return run


def swapped(start, end, identity="confirmed"):
    def change(row):
        if row["piece"] != "C" and start <= row["second"] < end:
            return {**row, "piece": {"A": "B", "B": "A"}[row["piece"]], "identity": identity}
        return row

    return change


def test_a_perfect_run(score):
    figures = asdict(score())
    assert {name: value for name, value in figures.items() if value} == {
        "stays": 5,
        "sar_pct": 100,
        "traced_pct": 100,
        "confirmed_pct": 100,
        "fates_pct": 100,
    }
    assert [name for name, value in figures.items() if value is None] == [
        f"{name}_pct" for name in ("arr", "adr", "named", "alp", "bsr")
    ]


def test_a_swap_that_is_never_mended(score):
    scores = score(swapped(120, 200))
    assert (scores.sar_pct, scores.traced_pct, scores.confirmed_pct) == (60, 0, 0)
    assert (scores.wrong_while_confirmed, scores.wrong_in_last_area, scores.id_switches) == (2, 2, 2)
    assert (scores.interruptions, scores.arr_pct) == (2, 0)


def test_a_doubted_swap_that_is_mended(score):
    scores = score(swapped(10, 30, "ambiguous"))
    assert (scores.sar_pct, scores.wrong_while_confirmed, scores.id_switches, scores.arr_pct) == (100, 0, 4, 100)


def test_a_brief_swap_is_forgiven(score):
    scores = score(swapped(10, 12))
    assert (scores.wrong_while_confirmed, scores.id_switches, scores.interruptions) == (0, 0, 0)


def test_a_piece_lost_until_the_truth_ends_may_yet_be_recovered(score):
    scores = score(lambda row: None if row["piece"] == "C" and row["second"] > 300 else row)
    assert (scores.interruptions, scores.id_switches) == (0, 0)


def test_the_wrong_slot_is_the_wrong_place(score):
    assert score(lambda row: {**row, "slot": 3} if row["piece"] == "C" else row).sar_pct == 80


def test_confirmed_is_the_share_in_the_worst_state(score):
    scores = score(lambda row: {**row, "identity": "inferred"} if (row["piece"], row["state"]) == ("A", "hot") else row)
    assert (scores.sar_pct, scores.confirmed_pct) == (100, 50)


def test_position_errors_and_unreported_pieces(score):
    def change(row):
        return row if row["head"] is None else None if row["second"] > 180 else {**row, "head": row["head"] + 0.07}

    scores = score(change)
    assert (scores.error_p50_cm, scores.error_p95_cm) == (7, 9900)


def test_phantoms(score):
    ghosts = [{**row, "piece": "ghost", "slot": 0} for row in true_rows() if row["piece"] == "C"]
    assert score(extra=ghosts).phantom_pct == round(100 * 361 / (361 + 761), 2)


@pytest.mark.parametrize(
    ("fates", "expected"), [(["A,shipped", "B,"], (50, 0)), (["A,unknown", "B,shipped", "C,divided"], (0, 1))]
)
def test_an_unknown_fate_is_neither_right_nor_wrong(score, fates, expected):
    scores = score(fates=fates)
    assert (scores.fates_pct, scores.wrong_fates) == expected


def test_alarms(score):
    scores = score(
        anomalies=[
            (50, 60, "jam,A"),
            (50, 60, "jam,B"),
            (150, 160, "sensor,EYE"),
            (200, 210, "link,plc"),
            (340, 350, "camera,C1"),  # not due before the truth ends
        ],
        alarms=[
            (55, "jam,A,belt,24.0"),
            (55, "removed,B,belt,40.0"),
            *[(second, "sensor,EYE") for second in (155, 156, 157)],  # the third is one too many
            (271, "link,plc"),  # a second late
            (345, "camera,C1"),
            (100, "review,A"),
        ],
    )
    assert (scores.anomalies, scores.adr_pct, scores.named_pct) == (4, 75, 50)
    assert (scores.alp_pct, scores.bsr_pct) == (66.67, 100)
    assert (scores.false_alarms_per_h, scores.reviews_per_h) == (20, 10)


@pytest.mark.parametrize(
    ("change", "bsr_pct"),
    [
        (swapped(55, 70), 0),
        (swapped(55, 70, "ambiguous"), 100),
        (swapped(20, 70), 100),
        (lambda row: {**row, "state": "cold"} if row["piece"] == "A" and row["second"] > 55 else row, 0),
    ],
)
def test_an_anomaly_is_blocked_if_no_wrong_update_follows(score, change, bsr_pct):
    assert score(change, anomalies=[(50, 60, "sensor,EYE")], alarms=[(58, "sensor,EYE")]).bsr_pct == bsr_pct


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("positions.csv", "time,piece\n", r"positions.csv:1: there is no column area, state"),
        ("positions.csv", f"{POSITIONS}\n{stamp(0)},A,belt,hot,far,1,\n", r"positions.csv:2: 'far' is not a number"),
        ("alarms.csv", "time,kind,subject\nnoon,jam,A\n", r"alarms.csv:2: 'noon' is not an ISO 8601 time"),
        ("alarms.csv", "time,kind,subject\n2027-01-04T06:00:00,jam,A\n", "has no zone"),
        ("pieces.csv", None, "there is no pieces.csv in"),
    ],
)
def test_a_bad_file_is_named_with_its_line(score, tmp_path, name, text, said):
    score()
    (tmp_path / "run" / name).unlink()
    if text:
        (tmp_path / "run" / name).write_text(text)
    with pytest.raises(EvaluationError, match=said):
        evaluate(tmp_path / "run", tmp_path / "truth")


def test_the_command_prints_text_or_json(score, tmp_path):
    scores, folders = score(swapped(120, 200)), [str(tmp_path / "run"), str(tmp_path / "truth")]
    assert json.loads(CliRunner().invoke(command, [*folders, "--json"]).output) == asdict(scores)
    assert "right (SAR) 60.0 %" in " ".join(CliRunner().invoke(command, folders).output.split())
    muddled = CliRunner().invoke(command, folders[::-1])
    assert muddled.exit_code == 1
    assert "there is no fates.csv" in muddled.output
