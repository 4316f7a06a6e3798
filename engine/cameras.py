"""What cameras report, held against the picture. Only what is news becomes an event."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from passline.dsl.model import Lane
from passline.engine.clock import Timer
from passline.engine.motion.body import Body
from passline.engine.motion.track import Track
from passline.engine.sightings import STRAY_M, Sighting, Tracked, visible_ends
from passline.engine.things import Area, Camera, Event, Piece
from passline.fusion.matching import arbitrate
from passline.fusion.reckoning import HEAD, TAIL

if TYPE_CHECKING:
    from passline.engine.world import World

SILENCE_S = 5.0  # without a frame
THERE, GONE = "there", "gone"
_OWN_LENGTH = 0.15  # a box that is further off than this share is of something else
_MISFITS_KEPT = 200
_VIEWS_OF_A_RESTING_PIECE = 3  # after that many, another look at it tells nothing new
_VIEWS_PASSED_OVER = 2  # between two reports of a piece that moves just as it is reckoned to
_AT_REST_M = 0.01  # from one view to the next


class Expected(NamedTuple):
    """What a camera's present frame should show of a piece."""

    piece: Piece
    tail_m: float
    head_m: float
    speed: float


@dataclass(slots=True)
class _Followed:
    """A track that a rule has matched to a piece."""

    head_m: float = math.inf
    views_at_rest: int = 0
    views_passed_over: int = _VIEWS_PASSED_OVER

    def has_news(self, sighting: Sighting, body: Body) -> bool:
        """Takes each view in turn. One that only bears out a good reckoning is seldom worth the rules' time."""
        was_m, self.head_m = self.head_m, body.ends[HEAD]
        self.views_at_rest = self.views_at_rest + 1 if abs(self.head_m - was_m) < _AT_REST_M else 0
        sd_m, fields = sighting.seen.sd_m, body.piece.fields
        if self.views_at_rest:
            is_due, leeway_m = self.views_at_rest < _VIEWS_OF_A_RESTING_PIECE, 0.025 + 3 * sd_m
        else:
            is_due = self.views_passed_over >= _VIEWS_PASSED_OVER or body.sd(HEAD) > 2 * sd_m or sighting.is_sole
            leeway_m = 0.01 + 1.5 * sd_m
        has_news = is_due or fields["branched"] or fields["stalled"] or sighting.gap_m(body) >= leeway_m
        self.views_passed_over = 0 if has_news else self.views_passed_over + 1
        return has_news


@dataclass(slots=True)
class _WatchedLane:
    camera: Camera
    track: Track
    spec: Lane

    def delay_s(self) -> float:
        return self.camera.spec.delay + self.track.shared.mean.item(self.track.delays[self.camera])

    def is_empty(self, now: float) -> bool:
        for _, head_m, tail_m in self.track.picture(now):
            if head_m >= self.spec.start and tail_m <= self.spec.end:
                return False
        return True


class CameraWatch:
    def __init__(self, world: "World") -> None:
        self._world = world
        cameras = world.machines(Camera)
        self.hit_rates = dict.fromkeys(cameras, 0.9)  # the share of frames in which a tracked piece has a box
        self._timers = {camera: Timer(world.clock, partial(self.note_silence, camera)) for camera in cameras}
        self._silent: set[Camera] = set()
        self.troubles: dict[str, str | None] = {}  # by name, why a camera's frames are being withheld
        self._misfits: dict[tuple[Camera, Area], tuple[float, int]] = {}  # of lengths, beyond noise: mean and count
        self._followed: dict[tuple[Camera, Area], dict[int, _Followed]] = {}  # by track
        self._lanes = {
            (camera.name, lane.area): _WatchedLane(camera, world.tracks[area], lane)
            for camera in cameras
            for lane in camera.spec.lanes
            if isinstance(area := world.equipment[lane.area], Area)
        }

    def travel(self, camera: str, area: str, position_m: float, stamp_from: float, stamp_to: float) -> float:
        """What the rollers there did between two of that camera's stamps: the prior for its tracker."""
        lane = self._lanes[camera, area]
        drive, delay_s = lane.track.drive_at(position_m), lane.delay_s()
        if not drive.drive.signal:  # its speed came from this very tracker
            return 0.0
        return drive.at(stamp_to - delay_s) - drive.at(stamp_from - delay_s)

    def in_lane(self, camera: str, area: str) -> Sequence[tuple[float, float]]:
        """Tails and heads of the pieces wholly in view, from upstream, if there are several that a box may join."""
        lane = self._lanes[camera, area]
        if len(lane.track.bodies) < 2:
            return ()
        start_m, end_m = lane.spec.start, lane.spec.end
        return [
            (body.ends[TAIL], body.ends[HEAD])
            for body in reversed(lane.track.bodies)
            if start_m < body.ends[TAIL] and body.ends[HEAD] < end_m and not body.piece.fields["missing"]
        ]

    def expected(self, camera: str) -> dict[str, list[Expected]]:
        """By area."""
        return {area: self._expected_in(lane) for (name, area), lane in self._lanes.items() if name == camera}

    def _expected_in(self, lane: _WatchedLane) -> list[Expected]:
        now, expected = self._world.clock.now, []
        for body in self._world.settled(lane.track).bodies:
            head_m, tail_m = visible_ends(body, lane.spec, now - lane.delay_s(), now)
            if tail_m < head_m and not body.piece.fields["missing"]:
                expected.append(Expected(body.piece, tail_m, head_m, body.speed(HEAD)))
        return expected

    def expect_frames(self) -> None:
        """From the first frame of any camera, all are expected."""
        if not self._silent and all(timer.due == math.inf for timer in self._timers.values()):
            for timer in self._timers.values():
                timer.set(self._world.clock.now + 2 * SILENCE_S)

    def note_frames(self, camera: Camera) -> None:
        now, timer = self._world.clock.now, self._timers[camera]
        if timer.due == math.inf:
            self.expect_frames()
        timer.set(now + SILENCE_S)
        if camera in self._silent:
            self._silent.remove(camera)
            self._world.emit(Event("frames", None, camera, now))

    def note_silence(self, camera: Camera) -> None:
        if camera not in self._silent:
            self._silent.add(camera)
            self._world.emit(Event("no_frames", None, camera, self._world.clock.now - SILENCE_S))

    def view(self, camera: str, area: str, stamp: float, frames: int, tracked: Sequence[Tracked]) -> None:
        """Takes what a camera has made of one lane over its last `frames` frames."""
        world, lane = self._world, self._lanes[camera, area]
        eye, track = lane.camera, lane.track
        self.note_frames(eye)
        if not tracked and (not track.bodies or lane.is_empty(world.clock.now)):
            return
        delay_s, key = lane.delay_s(), (eye, track.area)
        time, bias_m = stamp - delay_s, max(0.0, self._misfits.get(key, (0.0, 0))[0])
        found = {seen.track: seen for seen in tracked if seen.seen}
        bodies = world.settled(track).bodies
        owners = {int(number): body for body in bodies if (number := body.piece.fields["track"]) is not None}
        before = self._followed.get(key, {})
        followed = self._followed[key] = {}
        for number, seen in found.items():
            self.hit_rates[eye] = arbitrate(self.hit_rates[eye], seen.seen / frames, memory=0.99)
            sighting = Sighting(eye, track, lane.spec, time, delay_s, seen, bias_m)
            if body := owners.get(number):
                self._learn_bias(key, seen, body)
                followed[number] = before.get(number) or _Followed()
            if body is None or followed[number].has_news(sighting, body):
                self._report(sighting, body)
        for body in bodies:
            piece = body.piece
            if body.ends[HEAD] < lane.spec.start or body.ends[TAIL] > lane.spec.end or piece.fields["missing"]:
                continue
            if piece.fields["track"] in found:
                piece.camera_reports.append((time, THERE))
                piece.sighted_at, body.rested_s = time, 0.0
            elif _is_vacant(body, lane, time, found, owners):
                piece.camera_reports.append((time, GONE))
                world.emit(Event("vacancy", piece, eye, time))

    def _report(self, sighting: Sighting, body: Body | None) -> None:
        track, kind = sighting.track, "sole_sighting" if sighting.is_sole else "sighting"
        if body:
            _lend_speed(sighting, body)
        fields = {"sighting": sighting, "area": track.area, "track": sighting.seen.track}
        self._world.emit(Event(kind, body.piece if body else None, sighting.camera, sighting.time, fields=fields))

    def _learn_bias(self, key: tuple[Camera, Area], seen: Tracked, body: Body) -> None:
        """A detector errs in much the same way from frame to frame. Only a piece of known length shows how far."""
        length_m = body.length_m
        misfit_m = abs(seen.head_m - seen.tail_m - length_m)
        if seen.heads and seen.tails and misfit_m < _OWN_LENGTH * length_m and not body.grips:
            mean_m, count = self._misfits.get(key, (0.0, 0))
            count = min(count + 1, _MISFITS_KEPT)
            beyond_m = min(misfit_m, STRAY_M) - seen.sd_m - body.sd(2)
            self._misfits[key] = mean_m + (beyond_m - mean_m) / count, count


def _is_vacant(
    body: Body, lane: _WatchedLane, time: float, found: Mapping[int, Tracked], owners: Mapping[int, Body]
) -> bool:
    """Enough of it should have been in view for a second, and no track that could be its own lies there."""
    head_m = min(body.end_at(HEAD, time - 1, lane.track.clock.now), lane.spec.end)
    tail_m = max(body.ends[TAIL], lane.spec.start)
    if head_m - tail_m < min(body.length_m / 2, 1.0) + 3 * body.sd(HEAD) or time - 1 < body.shaped_at:
        return False
    for number, seen in found.items():
        owner = owners.get(number)
        has_room = owner is None or seen.head_m - seen.tail_m > owner.length_m + body.length_m / 2
        if has_room and min(head_m, seen.head_m) - max(tail_m, seen.tail_m) > (head_m - tail_m) / 3:
            return False
    return True


def _lend_speed(sighting: Sighting, body: Body) -> None:
    """To a table that has no signal, or has lost it."""
    is_free = not (body.grips or body.blocked or body.stalled)
    if (sighting.is_sole or body.odometer.blind_since is not None) and (speed := sighting.speed) is not None:
        if sighting.is_sole:
            sighting.drive.run_at(sighting.track.clock.now, speed)
        elif is_free:
            body.odometer.run_as_seen(sighting.track.clock.now, speed)
