"""A snapshot has all the state: the image exactly, and the plain handover but for the cameras' tracks."""

import math
import pickle
import random
from collections import deque
from functools import partial
from pathlib import Path
from types import MethodType

import numpy as np
import orjson
import pytest
from durability.shifts import SHOP, after, loaded, places, shift_of, shop
from plants.runs import line_of

import passline
from passline.course import Course, finish_handover
from passline.engine.handover.giving import hand_over
from passline.engine.handover.taking import Taker
from passline.engine.things import Thing
from passline.journal.image import ImageError, make_image, open_image
from passline.scans import Scans
from passline.session import Session

SHIFTS = [("pipe-mill", 22), ("bar-mill", 15)]
# Made anew from the line, kept in the store, or only a cache.
NOT_STATE = {"program", "bridge", "stages", "templates", "sites", "_executor", "trace", "firing", "cause", "view"}
# The same in effect but not in form, which the events that follow bear out.
REBUILT = {"stored", "_due", "_order", "next_due", "_open", "_references", "distance_waits", "_refusal"}
CAMERA_TRACKS = {"_followed", "track"}


def handed_over(session):
    taker = Taker(orjson.loads(orjson.dumps(hand_over(session.engine))))
    new = Session(session.line, taker.restore)
    finish_handover(new, taker)
    assert not taker.dropped
    return new


def imaged(session):
    return open_image(session.line, make_image(session))


def followed(line, shift, copy=None, copies=0):
    """Every firing, and the sessions just before and after each copy."""
    course, scans, firings = Course(Session(line)), Scans(line.plant), []
    moments = set(random.Random(5).sample(range(len(shift) // 4, len(shift)), copies))
    for index, (time, values, boxes) in enumerate(shift):
        course.step(time, scans.samples(values), [scans.frame(camera, time, frame) for camera, frame in boxes.items()])
        firings += [(f.number, f.time, f.site.rule, f.values, f.changes) for f in course.session.world.trace.take()]
        course.session.world.left.clear()
        if index in moments:
            course.session = copy(course.session)
    return firings


def differences(one, other, path, seen):
    if isinstance(one, Thing) and isinstance(other, Thing) and one.name != other.name:
        yield path
    elif isinstance(one, float) and isinstance(other, float):
        yield from [path] * (one != other and not math.isnan(one))
    elif type(one) is not type(other):
        yield path
    elif isinstance(one, np.ndarray):
        yield from [path] * (not np.array_equal(one, other))
    elif (parts := parts_of(one)) is None:
        yield from [path] * (one != other)
    elif id(one) not in seen:
        seen[id(one)], others = one, parts_of(other)
        for name in (parts.keys() | others.keys()) - NOT_STATE - REBUILT - CAMERA_TRACKS:
            yield from differences(parts.get(name), others.get(name), f"{path}.{name}", seen)


def parts_of(value):
    match value:
        case dict():
            return {label(key): item for key, item in value.items()}
        case list() | tuple() | deque():
            return dict(enumerate(value))
        case set():
            return {label(item): True for item in value}
        case MethodType():
            return {"name": value.__name__}
        case partial():
            return {"function": value.func, "arguments": value.args}
    if not type(value).__module__.startswith(("passline.engine", "passline.fusion")):
        return None
    state = object.__getstate__(value)
    return {name: item for part in (state if type(state) is tuple else [state]) for name, item in (part or {}).items()}


def label(key):
    return tuple(map(label, key)) if isinstance(key, tuple) else getattr(key, "instance", key)


def uncaptured(session):
    """A body that has left its tables may still be named as what stopped another, which is free again."""
    found = differences(session.engine, handed_over(session).engine, "engine", {})
    return sorted(path for path in found if not path.endswith(("branch.body.blocker", "branch.body.piece")))


@pytest.mark.parametrize("name", dict(SHIFTS))
def test_a_handover_has_every_attribute_of_the_engine(name):
    def check(session):
        assert uncaptured(session) == [], "see engine/handover: hand it over, or say here why it is no state"
        return session

    followed(line_of(name), shift_of(name, 8, True), check, copies=3)


def test_state_that_a_handover_misses_is_noticed():
    session = shop().session
    assert uncaptured(session) == []
    next(iter(session.world.tracks.values())).wear_m = 3.0
    assert [path.rpartition(".")[2] for path in uncaptured(session)] == ["wear_m"]


@pytest.mark.parametrize(("name", "minutes"), SHIFTS)
def test_handing_over_to_the_same_rules_changes_no_firing(name, minutes):
    line, shift = line_of(name), shift_of(name, minutes, False)
    expected = followed(line, shift)
    assert len(expected) > 500
    assert followed(line, shift, handed_over, copies=6) == expected


@pytest.mark.parametrize("name", dict(SHIFTS))
def test_going_on_from_an_image_changes_no_firing_even_with_cameras(name):
    line, shift = line_of(name), shift_of(name, 8, True)
    assert followed(line, shift, imaged, copies=5) == followed(line, shift)


def test_an_image_refuses_state_that_it_cannot_copy():
    session = shop().session
    session.world.clock.at(2000, lambda: None)
    with pytest.raises(ImageError):
        make_image(session)


def test_an_image_can_name_nothing_outside_the_engine(tmp_path):
    class Foreign:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    with pytest.raises(ImageError):
        open_image(loaded(SHOP), pickle.dumps(Foreign()))
    assert not (tmp_path / "touched").exists()


def test_a_long_chain_of_pieces_needs_no_deep_recursion():
    text = "use tracking\narea bed with 600 slots, stepped by counter N\nmemory next of piece is piece\n"
    tracker = passline.Tracker(passline.loads(text + "".join(f'piece "P{n}" in bed slot {n}\n' for n in range(600))))
    tracker.step(0)
    world = tracker.session.world
    pieces = list(world.pieces.values())
    for piece, following in zip(pieces, pieces[1:], strict=False):  # noqa: RUF007
        world.store(piece, "next", following)
    assert len(imaged(tracker.session).world.pieces) == 600


def test_a_journal_of_format_2_resumes_in_this_release(tmp_path, format_2_journal):
    """It has no image, as after any upgrade, and inputs after its snapshot, as after a crash."""
    with shop(format_2_journal) as tracker:
        assert places(tracker) == {"hot": ("furnace", 3), "B7.1": ("belt", 14.0), "B7.2": ("belt", 12.0)}
        assert {piece.identity for piece in tracker.pieces} == {"confirmed"}
        assert [piece.name for piece in tracker.pieces if piece.held] == ["B7.2"]
        assert "shift B" in str(tracker.why("B7.1"))
        assert "hot raised the alarm soak" in map(str, after(tracker, 100))
