import pytest
from language.rigs import belt, emitted, go, rule, said


def chosen(*conditions, **values):
    tracker = belt(rule("when GO rises", *conditions, "then hold p"))
    return sorted(event.subject for event in go(tracker, **values))


@pytest.mark.parametrize(
    ("conditions", "pieces"),
    [
        (["and piece p"], "AB"),
        (["and piece p is raw"], "A"),
        (["and piece p in rack"], ""),
        (["and piece p in T1"], "AB"),
        (["and piece p is done in belt"], "B"),
        (["and piece p is done, with tail within 1.5 m of HMD1"], "B"),
        (["and piece p with head < HMD1"], "A"),
        (["and piece p", "and piece q with tail > p.head"], "A"),
        (["and piece p", "and no piece q with tail > p.head"], "B"),
        (["and piece p", "and no piece q is raw"], ""),
        (["and piece p", "and no piece q in rack", "and piece q is raw", "and q is not p"], "B"),
        (["and piece p with the least length"], "A"),
        (["and piece p with the greatest length"], "B"),
        (["and piece p with the greatest length", "and p is raw"], ""),
        (["and piece p", "and p is raw", "and the greatest p.length"], "A"),
        (["and piece p with the least slot"], ""),
        (["and detector d", "and piece p in d.area, with the least abs(tail - d.position)"], "B"),
        (["and piece q is raw", "let p = q.ahead"], "B"),
        (["and piece q is done", "let p = q.ahead"], ""),
        (["and piece p", "let gap = HMD1 - p.head", "and gap > 0"], "A"),
    ],
)
def test_joins(conditions, pieces):
    assert chosen(*conditions) == list(pieces)


def test_a_tie_gives_one_match():
    assert len(chosen("and piece p with the least age")) == 1


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("FORCE > 0", False),
        ("FORCE <= 0", False),
        ("not FORCE > 0", False),
        ("FORCE > 0 or GO", True),
        ("not (FORCE > 0 and not GO)", True),
        ("FORCE is unknown", True),
        ("FORCE is known", False),
        ("FORCE is not 0", True),
        ("HMD1", False),
        ("not HMD1", False),
        ("HMD1 is off", False),
        ("HMD1 is not on", True),
    ],
)
def test_a_condition_on_an_unknown_value(condition, holds):
    assert bool(chosen(f"and {condition}", "and piece p")) == holds


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("1 m + 2 * 50 cm - -1 mm", "2.001 m"),
        ("(b.head - a.head) / 2 s", "3 m/s"),
        ("60 m/min * 1 min", "60 m"),
        ("10 % * b.length", "0.3 m"),
        ("1 m / (a.length - 2 m)", "unknown"),
        ("FORCE + 1 kN", "unknown"),
        ("max(FORCE, 1 kN)", "1 kN"),
        ("hypot(3 m, -4 m)", "5 m"),
        ("abs(a.head - b.head)", "6 m"),
        ("a.name if a.head > b.head else b.name", "B"),
        ("1 if FORCE > 0 else 2", "2"),
        ("FORCE > 0", "unknown"),
        ("b.ahead.ahead.name", "unknown"),
        ("a.ahead.table.area", "belt"),
        ("a.time_in(belt) + time_in(a, done)", "1 s"),
        ('"{a} is {a.state}, \\"{a.held}\\" \\{as is\\} \\\\"', 'A is raw, "false" {as is} \\'),
    ],
)
def test_expressions(expression, text):
    assert said(expression) == text


def test_settings_are_worked_out_from_each_other():
    settings = "setting fast = true\nsetting base = 2 m\nsetting reach = base * (3 if fast and base > 1 m else 1)"
    assert said("reach", settings) == "6 m"


def test_peak_looks_back_over_a_time():
    tracker = belt(rule("when GO rises", 'then alarm told on line, advice "{peak(FORCE, 5 s)}, {peak(FORCE, 9 s)}"'))
    for time, force in enumerate([100, 900, 200, 300, 400, 700, 50], 1):
        tracker.step(time, {"FORCE": force})
    assert go(tracker, 10)[0].detail["advice"] == "700 kN, 900 kN"


def test_conditions_after_a_wait_are_read_afresh_and_a_let_is_kept():
    lines = ("when GO rises", "let before = FORCE", "wait 5 s", "and FORCE > before", "then emit grown")
    steps = [(1, {"FORCE": 1, "GO": 1}), (2, {"FORCE": 2, "GO": 0}), (3, {"GO": 1}), (20, {})]
    assert emitted(belt(rule(*lines)), *steps) == [(6, "grown")]


def test_waiting_no_time_lets_the_rest_of_the_scan_in():
    tracker = belt(rule("when GO rises", "wait 0 s", "and FORCE > 0", "then emit ping"))
    assert emitted(tracker, (1, {"GO": 1, "FORCE": 5}), (2, {"FORCE": 0})) == [(1, "ping")]


SEEN = rule("when HMD1 rises", "then emit seen at HMD1", name="seeing")


@pytest.mark.parametrize(("seen_at", "overdue"), [(3, []), (6, []), (6.5, [(6, "late")])])
def test_absence_in_time(seen_at, overdue):
    tracker = belt(SEEN + rule("when GO rises", "and no seen at HMD1 within 5 s", "then emit late"))
    events = emitted(tracker, (1, {"HMD1": 0, "GO": 1}), (seen_at, {"HMD1": 1}), (20, {}))
    assert [event for event in events if event[1] == "late"] == overdue


def test_absence_is_of_one_piece():
    watch = rule("when GO rises", "and piece p", "and no seen of p within 5 s", "then hold p")
    tracker = belt(watch + rule("when GO falls", "and piece p is raw", "then emit seen of p", name="seeing"))
    go(tracker)
    tracker.step(2, {"GO": 0})
    assert [str(event) for event in tracker.step(20)] == ["B was held"]


@pytest.mark.parametrize("awaited", ["seen of p", "seen at HMD1"])
def test_absence_in_metres_does_not_run_while_the_line_stands(awaited):
    tracker = belt(SEEN + rule("when GO rises", "and piece p is raw", f"and no {awaited} within 3 m", "then emit late"))
    steps = [(1, {"GO": 1, "SPEED": 1}), (3, {"SPEED": 0}), (1000, {"SPEED": 0.5}), (1010, {})]
    assert emitted(tracker, *steps) == [(1002, "late")]


def test_a_wait_ends_with_its_piece():
    ending = rule("when GO falls", "and piece p is raw", "then end p", name="ending")
    tracker = belt(ending + rule("when GO rises", "and piece p", "wait 5 s", "then emit ping of p"))
    go(tracker)
    tracker.step(2, {"GO": 0})
    assert [event.subject for event in tracker.step(20)] == ["B"]
