import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pytest
from language.rigs import BELT, STOCK, belt, go, rule, said

import passline

COUNTING = "attribute count is number = 0\n" + rule("when GO rises", "and piece p", "then set p.count to p.count + 1")


def pulses(tracker, count):
    return [event for time in range(1, 2 * count) for event in tracker.step(time, {"GO": time % 2})]


def counts(tracker):
    return [piece.attributes["count"] for piece in tracker.pieces]


def test_trackers_that_share_a_line_do_not_interfere():
    line = passline.loads(BELT + STOCK + COUNTING)
    one, other = passline.Tracker(line), passline.Tracker(line)
    for time in range(10):
        one.step(time, {"GO": time % 2})
        other.step(time / 2, {"GO": time > 5})
    assert (counts(one), counts(other)) == ([5, 5], [1, 1])


def test_lines_may_have_different_functions_of_one_name():
    def tracker_with(answer):
        def own() -> float:
            return answer

        return belt(rule("when GO rises", 'then alarm told on line, advice "{own()}"'), functions=[own])

    trackers = [tracker_with(1), tracker_with(2)]
    assert [go(tracker)[0].detail["advice"] for tracker in trackers] == ["1", "2"]


def test_each_thread_may_load_and_run_its_own_tracker():
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda _: pulses(belt(COUNTING), 100), range(4)))
    assert runs == [pulses(belt(COUNTING), 100)] * 4


def test_a_reader_in_another_thread_never_sees_half_a_step():
    tracker, seen = belt(COUNTING), set()
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(pulses, tracker, 300)
        while not writing.done():
            seen.add(len(set(counts(tracker))))
            tracker.why("A")
    assert seen <= {1}
    assert counts(tracker) == [300, 300]


@pytest.mark.parametrize(
    ("now", "values", "boxes", "words"),
    [
        (4, {}, None, "time went back by 1 s"),
        (float("nan"), {}, None, "is not a time"),
        (1.8e12, {}, None, "is not a time"),
        ("06:00", {}, None, "is not a time"),
        (datetime(2027, 1, 4), {}, None, "needs its time zone"),
        (9, {"FORCE": "high"}, None, "FORCE is 'high', where the line expects a number"),
        (9, {"HMD1": [1]}, None, "expects a bit"),
        (9, {"FORCE": 10**400}, None, "expects a number"),
        (9, {}, {"C1": []}, "no camera C1"),
    ],
)
def test_a_refused_step_changes_nothing(now, values, boxes, words):
    tracker = belt(COUNTING)
    tracker.step(5, {"SPEED": 1})
    before = tracker.pieces
    with pytest.raises(ValueError, match=words):
        tracker.step(now, {"GO": 1, **values}, boxes)
    assert tracker.pieces == before
    go(tracker, 5)
    assert counts(tracker) == [1, 1]


@pytest.mark.parametrize(
    ("signal", "value", "text"),
    [
        ("FORCE", np.float32(2.5), "2.5 kN"),
        ("FORCE", "2.5", "2.5 kN"),
        ("FORCE", float("inf"), "unknown"),
        ("HMD1", np.bool_(True), "true"),
        ("HMD1", -1, "true"),
        ("CODE", 17, "17"),
        ("CODE", b"H27\0\0old", "H27"),
        ("CODE", '") (exit) \\ 钢', '") (exit) \\ 钢'),
        ("CODE", "nil", "nil"),
        ("CODE", "\udc80", "?"),
    ],
    ids=range(10),
)
def test_values_as_drivers_give_them(signal, value, text):
    assert said("HMD1.covered" if signal == "HMD1" else signal, **{signal: value, "UNUSED": object()}) == text


def test_time_may_be_a_datetime():
    now = datetime(2027, 1, 4, tzinfo=UTC)
    assert go(belt(COUNTING), now)[0].time == now.timestamp()


def test_events_are_numbered_without_gaps_and_name_their_rule():
    events = pulses(belt(COUNTING), 3)
    assert [event.sequence - events[0].sequence for event in events] == list(range(6))
    assert {(event.kind, event.rule) for event in events} == {("attribute", "r")}


def test_using_the_library_starts_no_thread_and_loads_no_vision_package():
    program = """
import sys, threading, passline
assert not {"clips", "lark", "numpy"} & set(sys.modules)
assert all(getattr(passline, name) for name in passline.__all__)
passline.Tracker(passline.load("pipe-mill")).step(0)
print(threading.active_count(), {"cv2", "av", "onnxruntime", "torch", "ultralytics", "pyarrow"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60, check=False)
    assert (done.stdout, done.stderr) == ("1 set()\n", "")
