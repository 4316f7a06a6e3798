import pytest
from language.rigs import belt, emitted, go, rule


def pings(trigger, signal, samples, declarations=""):
    """When a rule fires, for a signal that takes one value a second from 1 s on."""
    tracker = belt(declarations + "\n" + rule(f"when {trigger}", "then emit ping"))
    steps = [(time, {signal: value}) for time, value in enumerate(samples, 1)]
    return [time for time, _ in emitted(tracker, *steps, (len(samples) + 1.25, {}))]


@pytest.mark.parametrize(
    ("trigger", "samples", "times"),
    [
        ("rises", [0, 1, 1, 0, 1], [2, 5]),
        ("falls", [0, 1, 1, 0, 1], [4]),
        ("rises", [1, 1, 0, 1], [4]),
        ("is on", [1, 1, 0, 1], [1, 4]),
        ("is off", [0, 0, 1, 0], [1, 4]),
        ("rises", [0, None, 1], []),
        ("is on", [1, None, 1], [1, 3]),
        ("is off", [None, None], []),
        ("changes", [0, 0, 1, None, 1], [1, 3, 5]),
        ("rises for 1.5 s", [0, 1, 0, 1, 1, 0], [5.5]),
        ("rises for 1 s", [0, 1, 0], [3]),
        ("rises for 1.5 s", [0, 1, None, 1, 1], []),
        ("stalls for 2.5 s", [0, 1, 0, 0, 0, 0, 0], [5.5]),
        ("resumes after 2.5 s", [0, 1, 1, 1, 0, 1], [5]),
    ],
)
def test_a_bit(trigger, samples, times):
    assert pings(f"HMD1 {trigger}", "HMD1", samples) == times


@pytest.mark.parametrize(
    ("trigger", "samples", "times"),
    [
        ("rises above 500 kN", [0, 500, 501, 900, 0, 600], [3, 6]),
        ("rises above 0.5 MN", [600, 0, 600], [3]),
        ("is above 500 kN", [600, 700], [1]),
        ("falls below 500 kN", [600, 400, 300], [2]),
        ("is below 500 kN for 1.5 s", [0, 600, 0, 1], [4.5]),
        ("rises above 500 kN", [0, float("nan"), 600], []),
    ],
)
def test_a_threshold(trigger, samples, times):
    assert pings(f"FORCE {trigger}", "FORCE", samples) == times


def test_a_signal_comes_in_its_declared_unit():
    assert pings("GAP rises above 1 m", "GAP", [0, 900, 1100], "signal GAP in mm") == [3]


def test_text_changes():
    assert pings("CODE changes", "CODE", ["a", "a", "b"]) == [1, 3]


YARD = "area yard from 0 m to 5 m:\n    table Y1, driven by SPEED\n    "


@pytest.mark.parametrize("trigger", ["EYE rises", "signal of detector d rises"])
@pytest.mark.parametrize(
    ("options", "signal", "samples"),
    [
        ("inverted", "EYE", [1, 0, 1]),
        ("reading not RAW", "RAW", [1, 0, 1]),
        ("reading RAW below 200", "RAW", [900, 100, 900]),
    ],
)
def test_a_detector_rises_when_it_is_covered_whatever_its_polarity(trigger, options, signal, samples):
    assert pings(trigger, signal, samples, f"{YARD}detector EYE at 1 m, {options}") == [2]


def test_each_machine_may_have_its_own_duration():
    detectors = f"{YARD}detector D1 at 1 m, on filter 0.5 s\n    detector D2 at 2 m, on filter 2 s\n"
    tracker = belt(detectors + rule("when signal of detector d is on for d.on_filter", "then emit ping at d"))
    events = tracker.step(1, {"D1": 1, "D2": 1}) + tracker.step(9)
    assert [(round(event.time, 3), event.subject) for event in events] == [(1.5, "D1"), (3, "D2")]


def test_a_duration_dates_the_edge_back():
    told = 'then alarm told on line, advice "{event.time} {now} {event.value} {event.previous} {event.lasted}"'
    tracker = belt(rule("when GO rises for 2 s", told))
    go(tracker, 10)
    assert tracker.step(20)[0].detail["advice"] == "10 s 12 s true false 10 s"


@pytest.mark.parametrize("tag", ["Mill 1.Eye[3]", "[3:12]", 'DB1.\\"Eye\\"', "Lichtschranke Süd"])
def test_a_tag_may_be_any_text(tag):
    assert pings("EYE rises", tag.replace("\\", ""), [0, 1], f'signal EYE from "{tag}"') == [2]


def test_pieces_enter_and_leave_tables_and_change_state():
    tracker = belt(
        rule("when piece p leaves T1", 'and p.name is "B"', "then emit left of p", name="leaving")
        + rule("when piece p enters table t", "and t is T2", "then set p.state to raw", name="entering")
        + rule("when piece p becomes raw", "and now > 0 s", "then emit spoilt of p", name="becoming")
    )
    assert emitted(tracker, (0, {"SPEED": 1}), (4, {})) == [(2.5, "left"), (2.5, "spoilt")]


def test_an_event_carries_its_piece_place_and_values():
    told = 'then alarm told on p, advice "{d} {event.mass} {event.note}"'
    tracker = belt(
        "event weighing with mass in t, note is text\n"
        + rule("when GO rises", "and piece p is raw", "then emit weighing of p at HMD1 with mass = 2 t", name="weigh")
        + rule("when weighing of piece p at detector d", told)
    )
    assert [str(event) for event in go(tracker)][-1] == "A raised the alarm told: HMD1 2000 kg unknown"
