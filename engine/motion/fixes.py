"""Correcting a body by what was seen of it."""

import math
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from passline.dsl.signatures import Metres
from passline.engine.motion.body import GRIP_SD, Body, SeenEnd
from passline.engine.motion.track import TOUCHING_M, Track
from passline.engine.things import Event
from passline.fusion.reckoning import HEAD, TAIL

_WINDOW = 5
_OUTLIER_SDS = 6.0
_SLIGHT_M = 1.5  # a correction this small may be a wrong length rather than a stall


class Look(NamedTuple):
    """One end was seen there and then. What is being learnt of the sensor adds `slopes` . theta to that."""

    end: int
    position_m: float
    variance_m2: float
    time: float
    slopes: Mapping[int, float] | None = None
    is_edge: bool = False  # a detector's, though it has slopes


@dataclass(slots=True)
class Fix:
    """What a sensor saw, held against one piece."""

    looks: tuple[Look, ...]
    lead: Metres = 0.0  # how far the reckoning had run on beyond what was seen
    misfit: float = 0.0  # the same, in standard deviations
    score: float = 0.0  # the match score, from 0 to 1
    sd: Metres = 0.0  # of the reckoning alone
    moving: bool = False
    unseen: bool = False  # it lies between where the piece was last sure to be and where it is reckoned to be
    in_reach: bool = False  # the piece would have got there, had nothing been in its way
    excess: Metres | None = None  # how much longer it was seen to be than is believed, if both ends were seen

    def for_trace(self) -> dict[str, object]:
        return {"lead_m": round(self.lead, 3), "misfit": round(self.misfit, 2), "score": round(self.score, 2)}


def variance_within(bound_m: float) -> float:
    """Of an error spread evenly up to the bound."""
    return max(bound_m, 1e-3) ** 2 / 3


def anchor(track: Track, body: Body, look: Look) -> float:
    """Weighs a look against the reckoning. Gives how far apart they were."""
    end, position_m, variance_m2, time, slopes, is_edge = look
    residual_m = position_m - body.end_at(end, time, track.clock.now)
    for parameter, slope in (slopes or {}).items():
        residual_m -= slope * track.shared.mean.item(parameter)
    if slopes and not is_edge and abs(residual_m) > _SLIGHT_M / 2 + _OUTLIER_SDS * body.sd(end):
        return 0.0  # each end fitted a loose piece alone, but not both; this would be learnt as the camera's delay
    now_m = body.ends[end] + residual_m
    body.anchor(end, residual_m, variance_m2, slopes or {})
    if slopes and not is_edge:  # a camera's looks say nothing of which detectors have switched
        return residual_m
    heading = body.odometer.heading
    body.corrections_m = (*body.corrections_m[-_WINDOW:], residual_m)
    track.world.edges_fitted += 1
    body.fixed_at = time
    body.seen = (position_m, body.seen[TAIL]) if end == HEAD else (body.seen[HEAD], position_m)
    body.passed[end] = bisect_right(track.detector_positions, position_m + heading * TOUCHING_M)
    note_end(track, body, end, position_m, now_m, variance_m2)
    return residual_m


def put(track: Track, body: Body, look: Look) -> float:
    """Overrules the reckoning with a look. Gives how far the body is moved."""
    end, position_m, variance_m2, time, slopes, is_edge = look
    position_m -= sum(slope * track.shared.mean.item(parameter) for parameter, slope in (slopes or {}).items())
    now = track.clock.now
    shift_m = position_m - body.end_at(end, time, now)
    body.shaped_at = now
    if abs(shift_m) > _SLIGHT_M or (slopes and not is_edge):  # a camera measures a length by seeing both ends at once
        body.sightings = {}
    else:
        # On the way from another detector it is likelier to have slipped than to be of another length.
        body.sightings = {e: seen for e, seen in body.sightings.items() if abs(seen.at_m - position_m) < _SLIGHT_M}
        body.corrections_m = (*body.corrections_m[-_WINDOW:], shift_m)
    since_m = body.end_at(end, now, now) - body.end_at(end, time, now)
    body.carried_m -= since_m  # the replay carries it that far again
    if (position_m - body.ends[end]) * body.odometer.heading < 0 and not _is_rolled_on_the_way(track, body, position_m):
        body.shift(end, position_m - body.ends[end])
    body.has_run_off = False
    body.resume_on(body.odometer, now)
    body.goal, body.to_go_m = (end, position_m, variance_m2), math.inf
    body.replay_from = time if time < now and not body.stalled else None
    return shift_m


def _is_rolled_on_the_way(track: Track, body: Body, position_m: float) -> bool:
    """A stand that never reverses lies before that place, whichever way the table under the body last turned."""
    return any(
        body.ends[HEAD] <= stand.spec.position < position_m and not track.odometers[stand].has_reversed
        for stand in track.stands
    )


def note_end(track: Track, body: Body, end: int, at_m: float, position_m: float, variance_m2: float) -> None:
    """Two ends seen, with only reckoning between, measure the length without regard to what was expected."""
    if body.grips or body.blocked:
        return
    body.last_seen = end
    index = body.odometer.index
    rate_variance = body.errors.shared.covariance.item(index, index) + GRIP_SD**2
    body.sightings[end] = SeenEnd(at_m, position_m - body.carried_m, body.carried_m, variance_m2, rate_variance)
    if len(body.sightings) == 2:
        head, tail = body.sightings[HEAD], body.sightings[TAIL]
        # The second look may have taught the ratio, but the travel between was reckoned without that.
        travel_m2 = (head.carried_m - tail.carried_m) ** 2 * max(head.rate_variance, tail.rate_variance)
        length_m, sd_m = head.position_m - tail.position_m, math.sqrt(head.variance_m2 + tail.variance_m2 + travel_m2)
        body.sightings = {}
        fields = {"length": length_m, "sd": sd_m}
        if length_m > 0:  # or else the reckoning between the two was wrong
            track.world.emit(Event("measurement", body.piece, track.area, track.clock.now, fields=fields))
