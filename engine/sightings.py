"""One camera track as the rules get it, and the looks at a piece that its frames amount to."""

from dataclasses import dataclass
from statistics import median_low
from typing import ClassVar, Protocol

from passline.dsl.model import Lane
from passline.engine.motion.body import Body
from passline.engine.motion.fixes import Look
from passline.engine.motion.odometer import Odometer
from passline.engine.motion.track import Track
from passline.engine.things import Camera
from passline.fusion.reckoning import HEAD, TAIL
from passline.fusion.smoothing import Anchor, blend_anchors

STRAY_M = 0.25  # an end that is further than this from where the others put it is of something else
_LEAST_SD_M = 0.004
_AGEING_M2_PER_S = 1e-5


class Tracked(Protocol):
    """One track's last second, in metres along a lane. `heads` and `tails` are raw (stamp, position) pairs."""

    track: int
    confidence: float
    head_m: float
    tail_m: float
    heads: list[tuple[float, float]]
    tails: list[tuple[float, float]]
    sd_m: float
    seen: int
    first_stamp: float
    travelled_m: float


def visible_ends(body: Body, lane: Lane, time: float, now: float) -> tuple[float, float]:
    """The head and tail that a picture of the lane should have shown at that time."""
    return min(body.end_at(HEAD, time, now), lane.end), max(body.end_at(TAIL, time, now), lane.start)


@dataclass(slots=True)
class Sighting:
    KIND: ClassVar[str] = "sighting"

    camera: Camera
    track: Track
    lane: Lane
    time: float  # of the last frame, less the camera's delay
    delay_s: float
    seen: Tracked
    bias_m: float = 0.0  # of an end: the part of its error that more frames don't average away

    @property
    def drive(self) -> Odometer:
        return self.track.drive_at((self.seen.head_m + self.seen.tail_m) / 2)

    @property
    def is_sole(self) -> bool:
        """Nothing but the camera tells how the table under it moves."""
        return not self.drive.drive.signal

    @property
    def speed(self) -> float | None:
        frames = max(self.seen.heads, self.seen.tails, key=len)
        return (frames[-1][1] - frames[0][1]) / (frames[-1][0] - frames[0][0]) if len(frames) > 1 else None

    def visible_ends(self, body: Body) -> tuple[float, float]:
        return visible_ends(body, self.lane, self.time, self.track.clock.now)

    def gap_m(self, body: Body) -> float:
        """How far its ends are from the body's, on average."""
        head_m, tail_m = self.visible_ends(body)
        return (abs(head_m - self.seen.head_m) + abs(tail_m - self.seen.tail_m)) / 2

    def look(self, body: Body, end: int) -> tuple[Look, float] | None:
        """Its frames of one end, blended along the body's own path (eq. 7), with their mean residual."""
        track, now, delay_s, variance_m2 = self.track, self.track.clock.now, self.delay_s, self.seen.sd_m**2
        path_m, anchors = [], []
        for stamp, seen_m in self.seen.tails if end == TAIL else self.seen.heads:
            if (time := stamp - delay_s) >= body.shaped_at:
                path_m.append(body.end_at(end, time, now))
                anchors.append(Anchor(seen_m - path_m[-1], variance_m2, time))
        if not anchors:
            return None
        usual_m, middle = median_low([anchor.position_m for anchor in anchors]), len(anchors) // 2
        kept = [anchor for anchor in anchors if abs(anchor.position_m - usual_m) < STRAY_M]
        time, span_s = anchors[middle].time, anchors[-1].time - anchors[0].time
        residual_m = blend_anchors(kept, time, _AGEING_M2_PER_S)
        speed = (path_m[-1] - path_m[0]) / span_s if span_s else body.speed(end)
        delay, offset, theta = track.delays[self.camera], track.offsets[self.camera], track.shared.mean
        position_m = path_m[middle] + residual_m - speed * theta.item(delay)
        blend_m2 = variance_m2 / len(kept) + _LEAST_SD_M**2 + self.bias_m**2
        look = Look(end, position_m, blend_m2, time, {delay: -speed, offset: 1.0})
        return look, residual_m - theta.item(offset)

    def for_trace(self) -> dict[str, object]:
        seen = self.seen
        return {"track": seen.track, "head_m": round(seen.head_m, 3), "tail_m": round(seen.tail_m, 3)}
