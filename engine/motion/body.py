"""One piece on tables: its ends follow from an odometer, and anchors correct them."""

import copy
import math
from collections.abc import Mapping
from typing import NamedTuple

from passline.engine.motion.odometer import Odometer
from passline.engine.signals import LONGEST_POLL_S
from passline.engine.things import Piece, Stand, Table
from passline.fusion.reckoning import GRIP, HEAD, STRETCH, TAIL, Errors

GRIP_SD = 0.003  # how much one piece's grip on the rollers differs from the next one's
STRETCH_SD = 0.007  # and its elongation
SLIP_M2_PER_M = 0.0025**2
SHORTEST_M = 1e-3
_LEGS_KEPT = 8
_SHARPEST_CHANGE = 4.0
_LOST_M2 = 1e6  # a change of drive multiplies the doubt, which beyond this would only overflow


class Grip(NamedTuple):
    stand: Stand
    odometer: Odometer
    parameter: int  # where the stand's elongation is in theta
    direction: int


class Leg(NamedTuple):
    """From `start` on, each end moved by its gain times the odometer's travel."""

    start: float
    odometer: Odometer
    gains: tuple[float, float]


class SeenEnd(NamedTuple):
    at_m: float  # where the sensor is
    position_m: float  # where the end was by then, less `carried_m`
    carried_m: float
    variance_m2: float
    rate_variance: float  # of the drive's ratio, as it was known then


class Body:
    def __init__(
        self, piece: Piece, ends: list[float], errors: Errors, table: Table, drive: Odometer, now: float
    ) -> None:
        self.piece, self.errors, self.table = piece, errors, table
        self.ends = ends  # head and tail, when the odometer read `reading_m`
        self.odometer, self.reading_m, self.noise_m2 = drive, drive.at(now), drive.noise_m2(now)
        self.grips: tuple[Grip, ...] = ()
        self.own_grip = self.own_stretch = 0.0
        self.gains = (1.0, 1.0)
        self.legs: tuple[Leg, ...] = ()
        self.blocked = 0  # the direction in which something stops it
        self.blocker: object = None
        self.pressed_m = 0.0  # how far the rollers have turned under it since
        self.solid, self.stalled = True, False
        self.rolled_m = 0.0  # by the rollers under it, whether it moved or not
        self.carried_m = 0.0  # by reckoning alone, without corrections
        self.rested_s = 0.0  # since it was last seen
        self.seen = tuple(ends)
        self.passed = [0, 0]  # for each end, how many detectors it is known or presumed to have passed
        self.sightings: dict[int, SeenEnd] = {}
        self.goal: tuple[int, float, float] | None = None  # (end, position, variance) that it is being put at
        self.replay_from: float | None = None
        self.to_go_m = math.inf  # before its last stride towards the goal
        self.has_run_off = False
        self.last_seen = HEAD  # of its two ends
        self.fixed_at = -math.inf  # by a detector; an older edge has nothing to add
        self.shaped_at = now  # before this it was elsewhere, or longer, so older pictures are not of it
        self.corrections_m: tuple[float, ...] = ()  # the latest, of its detector fixes
        self.departing: Grip | None = None
        self._unfiltered_m = self._unfiltered_m2 = 0.0
        self._sds: tuple[float, ...] | None = None
        self.change_leg(now)

    def copy(self) -> "Body":
        twin = copy.copy(self)
        twin.errors, twin.ends, twin.passed = copy.copy(self.errors), list(self.ends), list(self.passed)
        twin.sightings = {}
        return twin

    @property
    def length_m(self) -> float:
        return self.ends[HEAD] - self.ends[TAIL]

    @property
    def is_carried(self) -> bool:
        return not self.stalled and not self.blocked and self.odometer.direction != 0

    def speed(self, end: int = HEAD) -> float:
        return self.odometer.speed * self.gains[end] if self.is_carried else 0.0

    def end_at(self, end: int, time: float, now: float) -> float:
        """Where an end was a short while ago, by what is known now."""
        position = self.ends[end]
        for start, odometer, gains in self.legs:
            if time >= now:
                break
            position -= gains[end] * (odometer.at(now) - odometer.at(max(start, time)))
            now = start
        return position

    def move(self, distance_m: float) -> None:
        """By that much travel of its drive."""
        self.ends[HEAD] += distance_m * self.gains[HEAD]
        self.ends[TAIL] += distance_m * self.gains[TAIL]
        self.carried_m += distance_m * self.gains[HEAD]
        self._unfiltered_m += distance_m
        self._unfiltered_m2 += abs(distance_m) * SLIP_M2_PER_M

    def shift(self, end: int, distance_m: float) -> None:
        """Along its path, but with no travel of its drive."""
        scale = distance_m / self.gains[end]
        self.ends[HEAD] += scale * self.gains[HEAD]
        self.ends[TAIL] += scale * self.gains[TAIL]

    def add_noise(self, variance_m2: float) -> None:
        self._unfiltered_m2 += variance_m2

    def blur(self, spread_s: float) -> None:
        """It set off at some time in a span that long. Over a long one, the drive may have done anything."""
        speed = self.speed() if spread_s <= LONGEST_POLL_S else self.odometer.top_speed
        self.add_noise((speed * spread_s) ** 2 / 12)

    def sd(self, end: int, more_m: float = 0.0) -> float:
        """An upper bound that needs no matrix work. `end` 2 is the length."""
        if self._sds is None:
            self._sds = self._work_out_sds()
        if end == 2:
            return self._sds[2]
        drift_m = abs(self._unfiltered_m + more_m) * self._sds[3]
        return math.sqrt((self._sds[end] + drift_m) ** 2 + self._unfiltered_m2)

    def _work_out_sds(self) -> tuple[float, ...]:
        own = STRETCH_SD**2 if self.grips else self.errors.covariance[GRIP, GRIP]
        index = self.odometer.index
        rate_variance = self.errors.shared.covariance[index, index] + own
        return tuple(map(math.sqrt, (*self.errors.variances(), rate_variance)))

    def filter(self) -> Errors:
        """Brings the errors up to the present, ready to be changed."""
        distance_m, noise_m2, errors = self._unfiltered_m, self._unfiltered_m2, self.errors
        if self.grips and (distance_m or noise_m2):
            travel_m = distance_m * self.gains[HEAD], distance_m * self.gains[TAIL]
            stands = [grip.parameter for grip in self.grips]
            errors.stretch(travel_m, self._slow_end(), self.odometer.index, stands, noise_m2)
        elif distance_m or noise_m2:
            errors.roll(distance_m, self.odometer.index, noise_m2)
        self._unfiltered_m = self._unfiltered_m2 = 0.0
        self._sds = None
        if errors.reckoned_with is not errors.shared.mean:
            self._correct(errors.catch_up())
        return errors

    def anchor(self, end: int, residual_m: float, variance_m2: float, extra: Mapping[int, float]) -> None:
        before = self.ends[end]
        errors = self.filter()
        self._correct(errors.anchor(end, residual_m + before - self.ends[end], variance_m2, extra))
        self.seen, self.rested_s = tuple(self.ends), 0.0

    def _correct(self, corrections: list[float]) -> None:
        self.ends[HEAD] += corrections[HEAD]
        self.ends[TAIL] = min(self.ends[TAIL] + corrections[TAIL], self.ends[HEAD] - SHORTEST_M)
        self.own_grip += corrections[GRIP]
        self.own_stretch += corrections[STRETCH]
        self._set_gains()

    def _slow_end(self) -> int:
        return TAIL if self.grips[-1].direction > 0 else HEAD

    def _set_gains(self) -> None:
        theta = self.errors.reckoned_with
        rate = 1.0 + theta.item(self.odometer.index)
        if not self.grips:
            self.gains = (max(rate + self.own_grip, 0.05),) * 2
            return
        slow = rate / (1.0 + self.own_stretch)
        for grip in self.grips:
            slow /= grip.stand.spec.elongation * (1.0 + theta.item(grip.parameter))
        self.gains = (rate, slow) if self._slow_end() == TAIL else (slow, rate)

    def change_leg(self, now: float) -> None:
        self._set_gains()
        gains = (0.0, 0.0) if self.blocked or self.stalled else self.gains
        self.legs = (Leg(now, self.odometer, gains), *self.legs[: _LEGS_KEPT - 1])

    def resume_on(self, drive: Odometer, now: float) -> None:
        """From here and now it is free, and moves with that drive."""
        self.odometer, self.reading_m, self.noise_m2 = drive, drive.at(now), drive.noise_m2(now)
        self.blocked, self.blocker, self.pressed_m = 0, None, 0.0
        self.change_leg(now)

    def change_drive(self, drive: Odometer, grips: tuple[Grip, ...], head_share: float, now: float) -> None:
        """The point of the piece that brought the change about lies `head_share` of the way from tail to head."""
        errors = self.filter()
        before = [self.odometer.speed * gain for gain in self.gains]
        if grips and not self.grips:
            self.own_stretch = 0.0
            errors.reset(STRETCH, STRETCH_SD**2)
        if grips != self.grips:
            self.sightings = {}
        self.grips, self.to_go_m = grips, math.inf  # a stand that held it up on its way to a goal no longer does
        self.resume_on(drive, now)
        speed = before[HEAD] * head_share + before[TAIL] * (1 - head_share)
        if abs(speed) > 0.01 and errors.covariance.item(HEAD, HEAD) < _LOST_M2:
            changes = ((drive.speed * gain - old) / speed for gain, old in zip(self.gains, before, strict=True))
            head, tail = (max(-_SHARPEST_CHANGE, min(change, _SHARPEST_CHANGE)) for change in changes)
            errors.switch(head_share, head, tail)

    def pin(self, end: int, variance_m2: float) -> None:
        """That end is where it is, whatever the reckoning said; the length keeps its doubt."""
        position = self.ends[end]
        errors = self.filter()
        self.shift(end, position - self.ends[end])
        errors.switch(1.0 if end == HEAD else 0.0, -1.0, -1.0)
        errors.loosen(variance_m2)
