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
        track, now, delay_s = self.track, self.track.clock.now, self.delay_s
        frames = [(stamp - delay_s, at_m) for stamp, at_m in (self.seen.tails if end else self.seen.heads)]
        frames = [frame for frame in frames if frame[0] >= body.shaped_at]
        if not frames:
            return None
        reckoned_m = [body.end_at(end, time, now) for time, _ in frames]
        residuals_m = [at_m - path_m for (_, at_m), path_m in zip(frames, reckoned_m, strict=True)]
        usual_m, variance_m2, (time, _) = median_low(residuals_m), self.seen.sd_m**2, frames[len(frames) // 2]
        kept = [
            Anchor(r, variance_m2, t)
            for r, (t, _) in zip(residuals_m, frames, strict=True)
            if abs(r - usual_m) < STRAY_M
        ]
        residual_m, span_s = blend_anchors(kept, time, _AGEING_M2_PER_S), frames[-1][0] - frames[0][0]
        speed = (reckoned_m[-1] - reckoned_m[0]) / span_s if span_s else body.speed(end)
        delay, offset, theta = track.delays[self.camera], track.offsets[self.camera], track.shared.mean
        position_m = reckoned_m[len(frames) // 2] + residual_m - speed * theta.item(delay)
        look = Look(
            end,
            position_m,
            variance_m2 / len(kept) + _LEAST_SD_M**2 + self.bias_m**2,
            time,
            {delay: -speed, offset: 1.0},
        )
        return look, residual_m - theta.item(offset)

    def for_trace(self) -> dict[str, object]:
        seen = self.seen
        return {"track": seen.track, "head_m": round(seen.head_m, 3), "tail_m": round(seen.tail_m, 3)}
