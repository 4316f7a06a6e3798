"""What must hold of the picture at every instant, on both plants and whatever goes wrong."""

from collections import defaultdict
from itertools import pairwise

import pytest
from plants.runs import line_of, recording_of, scans

import passline
from passline.dsl.model import Stand
from passline.session import Session

RUNS = [
    ("pipe-mill", "mixed", 21),
    ("bar-mill", "mixed", 22),
    ("bar-mill", "faults", 23),
    ("bar-mill", "missing-20", 24),
]


def pictures(name, scenario, seed):
    tracker, next_look = passline.Tracker(line_of(name)), 0
    for time, values, boxes in scans(recording_of(name, scenario, seed, 40, cameras=True)):
        tracker.step(time, values, boxes)
        if time >= next_look:
            next_look = time + 1
            yield tracker.pieces


@pytest.mark.parametrize(("name", "scenario", "seed"), RUNS)
def test_one_place_a_piece_and_no_overtaking(name, scenario, seed):
    plant, before, pairs = line_of(name).plant, {}, 0
    for pieces in pictures(name, scenario, seed):
        assert len({piece.name for piece in pieces}) == len(pieces)
        slots = [(piece.area, piece.slot) for piece in pieces if piece.slot is not None]
        assert len(set(slots)) == len(slots)
        assert all(0 <= slot < plant.equipment[area].slots for area, slot in slots)
        on_tables = defaultdict(list)
        for piece in pieces:
            if piece.head_m is not None and piece.identity == "confirmed":
                on_tables[piece.area].append(piece)
        for lying in on_tables.values():
            for rear, front in pairwise(sorted(lying, key=lambda piece: piece.head_m)):
                pairs += 1
                assert rear.head_m <= front.tail_m + 0.15
                was_rear, was_front = before.get((rear.key, rear.area)), before.get((front.key, front.area))
                assert not (was_rear and was_front) or was_rear.head_m < was_front.head_m
        before = {(piece.key, piece.area): piece for lying in on_tables.values() for piece in lying}
    assert pairs > 50


@pytest.mark.parametrize("name", ["pipe-mill", "bar-mill"])
def test_length_changes_only_in_a_stand_or_by_a_cut(name):
    stands = list(line_of(name).plant.each(Stand))
    before, cuts = {}, 0
    for pieces in pictures(name, "clean", 21):
        for piece in pieces:
            if earlier := before.get(piece.key):
                parts = [part for part in pieces if part.key not in before and part.parent == earlier.name]
                cuts += len(parts)
                is_rolling = any(stand.during in (piece.state, earlier.state) for stand in stands)
                length_m = piece.length_m + sum(part.length_m for part in parts)
                assert is_rolling or length_m == pytest.approx(earlier.length_m, rel=0.03, abs=0.03)
        before = {piece.key: piece for piece in pieces}
    assert cuts > 10


def test_every_change_to_a_piece_is_in_the_trace_with_its_rule():
    line = line_of("pipe-mill")
    session, rules = Session(line), {rule.name for rule in line.program.rules}
    engine, world = session.engine, session.world
    index = {name: place for place, name in enumerate(line.plant.signals)}
    before, changed = {}, 0
    for time, values, _ in scans(recording_of("pipe-mill", "mixed", 21, 40, cameras=True)):
        engine.advance(time)
        samples = [value if isinstance(value, str) else float(value) for value in values.values()]
        engine.feed([time] * len(values), map(index.get, values), samples)
        firings = world.trace.take()
        traced = {change.key for firing in firings for change in firing.changes}
        assert {firing.site.rule for firing in firings} <= rules
        fields = ("name", "area", "slot", "stand", "state", "identity", "held", "missing", "fate")
        now = {key: [piece.fields[field] for field in fields] for key, piece in world.pieces.items()}
        differing = {key for key in now.keys() | before.keys() if now.get(key) != before.get(key)}
        assert differing <= traced
        before, changed = now, changed + len(differing)
    assert changed > 1000


def test_without_rules_nothing_happens_to_any_piece():
    tracker = passline.Tracker(passline.load("pipe-mill", layers=(1,)))
    assert [event for scan in scans(recording_of("pipe-mill", "clean", 21, 10)) for event in tracker.step(*scan)] == []
    assert tracker.pieces == []
