"""All the cameras of a line: boxes go in frame by frame, and a view of each lane comes out about once a second."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from math import inf, isfinite, sqrt

from passline.perception.cameras.calibration import Calibration, CalibrationError
from passline.perception.cameras.joined import parted, shortest_joined_m
from passline.perception.cameras.projection import Lane, LaneProjection
from passline.perception.cameras.views import LaneView, Sighting
from passline.perception.tracking.lane import LaneTracker
from passline.perception.tracking.piece import PieceTrack, Span
from passline.perception.tracking.recognition import recognition_cost
from passline.perception.tracking.track import Box, appearances_of

__all__ = ["Box", "CameraNetwork", "CameraSetup", "Lane", "LaneView", "Sighting", "Travel"]

Travel = Callable[[str, str, float, float, float], float]
"""(camera, area, position_m, stamp_from, stamp_to) to the metres that the rollers under that position moved."""

_EARLY = 0.95  # Of a camera's period, so that jitter in the stamps doesn't put a view off by a frame.
_BREAK_S = 3.0
_JOINED_FRAMES = 3
_FIRST_NOISE_PX = 2.0
_LEAST_NOISE_PX = 0.3
_NOISE_STEP = 1.01
_MEDIAN_SDS = 0.6745


@dataclass(frozen=True, slots=True)
class CameraSetup:
    """A camera and its lanes. With `frame_px` (width, height), ends cut off by the frame are recognised too."""

    name: str
    calibration: Calibration
    lanes: Sequence[Lane]
    frame_px: tuple[int, int] | None = None
    period_s: float = 1.0


class _LaneWatch:
    """One lane through one camera."""

    def __init__(self, setup: CameraSetup, lane: Lane, travel: Travel, numbers: Iterator[int], memory_s: float) -> None:
        self.camera, self.area = setup.name, lane.area
        try:
            self.projection = LaneProjection(setup.calibration, lane, setup.frame_px)
        except CalibrationError as error:
            raise CalibrationError(f"camera {setup.name}: {error}") from None
        self.travel = partial(travel, setup.name, lane.area)
        self.tracker = LaneTracker(self.travel, self._number_for, memory_s)
        self.sd_px = _FIRST_NOISE_PX
        self.spans: list[Span] = []
        self.neighbours: list[_LaneWatch] = []
        self.known: Sequence[tuple[float, float]] = ()
        self.shortest_joined_m = inf
        self._joined_frames = 0
        self._numbers = numbers

    def part_joined(self, spans: list[Span]) -> list[Span]:
        """The tracker rides out boxes that join for a moment, but not a detector that never tells a queue apart."""
        apart: list[Span] = []
        for span in spans:
            if span.head_m - span.tail_m > self.shortest_joined_m and (parts := parted(span, self.known)):
                apart += parts
            else:
                apart.append(span)
        self._joined_frames = self._joined_frames + 1 if len(apart) > len(spans) else 0
        return spans if self._joined_frames < _JOINED_FRAMES else apart

    def overlaps(self, other: "_LaneWatch") -> bool:
        mine, theirs = self.projection, other.projection
        same_lane = self.area == other.area and abs(mine.lane.y_m - theirs.lane.y_m) <= mine.side_play_m
        return same_lane and self.camera != other.camera and mine.from_m <= theirs.to_m and theirs.from_m <= mine.to_m

    def _number_for(self, newcomer: PieceTrack) -> int:
        """The number that an overlapping camera has for this piece, or else a new one."""
        stamp = self.tracker.stamp
        in_use = {track.number for track in self.tracker.tracks} | {0}
        best_cost, number = 1.0, 0
        for neighbour in self.neighbours:
            tracker = neighbour.tracker
            for tracks, since in ((tracker.tracks, tracker.stamp), (tracker.hidden, tracker.view_stamp)):
                for known in tracks:
                    if known.number in in_use or abs(stamp - since) > _BREAK_S:
                        continue
                    shift_m = 0.0 if known.held or since >= stamp else self.travel(known.middle_m, since, stamp)
                    if (cost := recognition_cost(known, shift_m, newcomer)) < best_cost:
                        best_cost, number = cost, known.number
        return number or next(self._numbers)

    def view(self, stamp: float, frames: int) -> LaneView:
        tracker, from_m, to_m = self.tracker, self.projection.from_m, self.projection.to_m
        sightings = []
        for track in tracker.tracks:
            if not track.number:
                continue
            tail_m = from_m if track.tail_open and track.seen else min(max(track.tail.position, from_m), to_m)
            head_m = to_m if track.head_open and track.seen else max(min(track.head.position, to_m), tail_m)
            if track.seen or tail_m < head_m:
                self._measure_noise(track.tails if len(track.tails) > 2 else track.heads)
                sd_m = self.sd_px * self.projection.pixel_m(_measured_place_m(track, tail_m, head_m))
                sd_m = max(sd_m, self.projection.lane.least_sd_m)
                sightings.append(
                    Sighting(
                        track.number, track.confidence, head_m, tail_m, track.heads, track.tails, sd_m,
                        track.seen, track.first_stamp, track.travelled_m,
                    )
                )  # fmt: skip
        if len(sightings) > 1:
            sightings.sort(key=lambda sighting: sighting.tail_m)
        tracker.turn_over(stamp, from_m, to_m)
        return LaneView(self.camera, self.area, stamp, frames, sightings)

    def _measure_noise(self, ends: list[tuple[float, float]]) -> None:
        """Follow the median of how far a raw end lies off the line through its neighbours: speed doesn't enter."""
        if len(ends) < 3:
            return
        (start, start_m), (middle, middle_m), (end, end_m) = ends[:3]
        share = (middle - start) / (end - start)
        deviation_m = abs(middle_m - start_m - share * (end_m - start_m)) / sqrt(1.0 + share**2 + (1.0 - share) ** 2)
        if deviation_m > _MEDIAN_SDS * self.sd_px * self.projection.pixel_m(middle_m):
            self.sd_px *= _NOISE_STEP
        elif self.sd_px > _LEAST_NOISE_PX:
            self.sd_px /= _NOISE_STEP


def _measured_place_m(track: PieceTrack, tail_m: float, head_m: float) -> float:
    if bool(track.tails) == bool(track.heads):
        return 0.5 * (tail_m + head_m)
    return tail_m if track.tails else head_m


class _Camera:
    __slots__ = ("busy", "frames", "lanes", "plant_from_pixels", "stamp", "view_due", "view_s")

    def __init__(self, setup: CameraSetup, lanes: list[_LaneWatch]) -> None:
        self.plant_from_pixels = setup.calibration.plant_from_pixels
        self.view_s = _EARLY * setup.period_s
        self.lanes = lanes
        self.stamp = self.view_due = -inf
        self.frames = 0
        self.busy = False

    def track(self, stamp: float, boxes: Sequence[Box], appearances: Sequence[Iterable[float] | None] | None) -> None:
        looks = None if appearances is None else appearances_of(boxes, appearances)
        _, (d, e, f), (g, h, i) = self.plant_from_pixels
        for index, box in enumerate(boxes):
            left, top, width, height, confidence = box
            u, v = left + 0.5 * width, top + 0.5 * height
            depth = g * u + h * v + i
            if not (depth > 0.0 and 0.0 <= confidence <= 1.0):
                continue
            y_m = (d * u + e * v + f) / depth
            nearest: tuple[_LaneWatch, ...] = ()  # Several, where areas follow each other at one y.
            nearest_m = inf
            for lane in self.lanes:
                projection = lane.projection
                aside_m = abs(y_m - projection.lane.y_m)
                if nearest_m >= aside_m <= projection.side_play_m and (span := projection.span(box, y_m, lane.sd_px)):
                    if aside_m < nearest_m:
                        for further in nearest:
                            further.spans.pop()
                        nearest, nearest_m = (), aside_m
                    if looks:
                        span.appearance = looks[index]
                    lane.spans.append(span)
                    nearest += (lane,)
        self.busy = False
        for lane in self.lanes:
            if lane.spans or lane.tracker.tracks:
                spans, lane.spans = lane.spans, []
                lane.tracker.step(stamp, lane.part_joined(spans) if lane.known and spans else spans)
                self.busy = True


class CameraNetwork:
    """Tracks pieces in every lane of every camera. A piece hidden for up to `memory_s` gets its number back."""

    def __init__(self, setups: Iterable[CameraSetup], travel: Travel, memory_s: float = 10.0) -> None:
        numbers = count(1)
        self._cameras: dict[str, _Camera] = {}
        for setup in setups:
            if setup.name in self._cameras:
                raise ValueError(f"two cameras are named {setup.name}")
            lanes = [_LaneWatch(setup, lane, travel, numbers, memory_s) for lane in setup.lanes]
            self._cameras[setup.name] = _Camera(setup, lanes)
        watches = [lane for camera in self._cameras.values() for lane in camera.lanes]
        for watch in watches:
            watch.neighbours = [other for other in watches if watch.overlaps(other)]

    def expect(self, camera: str, area: str, known: Sequence[tuple[float, float]]) -> None:
        """Tails and heads of the pieces there, from upstream, by which boxes of several pieces are parted."""
        for lane in self._cameras[camera].lanes:
            if lane.area == area:
                lane.known = known if len(known) > 1 else ()
                lane.shortest_joined_m = shortest_joined_m(known) if lane.known else inf

    def frame(
        self,
        camera: str,
        stamp: float,
        boxes: Sequence[Box],
        appearances: Sequence[Iterable[float] | None] | None = None,
    ) -> Sequence[LaneView]:
        """Take all the boxes of one frame. A repeated or late frame is ignored, as is a box that is in no lane."""
        try:
            watcher = self._cameras[camera]
        except KeyError:
            raise ValueError(f"there is no camera {camera}: the cameras are {', '.join(self._cameras)}") from None
        if not 0.0 < stamp - watcher.stamp < _BREAK_S:
            if not isfinite(stamp):
                raise ValueError(f"a frame of camera {camera} is stamped {stamp}")
            if abs(stamp - watcher.stamp) < _BREAK_S:
                return ()
            for lane in watcher.lanes:
                lane.tracker.resume(stamp)
            # The first view waits for the vote, or it would show a full table as empty.
            watcher.frames, watcher.view_due = 0, stamp + watcher.view_s
        watcher.stamp = stamp
        watcher.frames += 1
        if boxes or watcher.busy:
            watcher.track(stamp, boxes, appearances)
        if stamp < watcher.view_due:
            return ()
        frames, watcher.frames, watcher.view_due = watcher.frames, 0, stamp + watcher.view_s
        return [lane.view(stamp, frames) for lane in watcher.lanes]
