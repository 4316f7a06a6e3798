"""The Kalman filter behind dead reckoning with anchor correction (equations 3 and 4).

All pieces in an area share some unknowns, theta: each drive's true ratio, each stand's mean elongation, each camera's
delay and offset. Given theta the pieces are independent, so the joint filter splits exactly into one small filter for
the area and one for each piece, whose errors are x = slopes @ (theta - mean) + noise, with noise ~ N(0, covariance).
An anchor costs the same however many pieces there are. Arrays are replaced, never changed, so a copy is cheap.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

HEAD, TAIL, GRIP, STRETCH = range(4)
_IDENTITY = np.eye(4)
_OF_ENDS = ((HEAD, HEAD), (HEAD, TAIL), (TAIL, HEAD), (TAIL, TAIL))  # one by one is quicker than as a slice
_DRIFT_SHARE = 2e-6  # of its first variance, given back to theta at each anchor, so that it follows wear for ever


class Shared:
    """What is known of an area's theta."""

    def __init__(self, sds: Sequence[float], drift_share: float = _DRIFT_SHARE) -> None:
        self.mean: Array = np.zeros(len(sds))
        self.covariance: Array = np.diag(np.square(np.asarray(sds, dtype=float)))
        self.drift = self.covariance * drift_share


@dataclass(slots=True)
class Errors:
    """The errors of one piece's reckoned head, tail, grip on the rollers and stretch in a stand."""

    shared: Shared
    slopes: Array
    covariance: Array
    reckoned_with: Array  # the mean of theta that the piece's position was worked out with

    @classmethod
    def fresh(cls, shared: Shared, position_m2: float, length_m2: float, grip_sd: float) -> "Errors":
        covariance = np.zeros((4, 4))
        covariance[:2, :2] = position_m2
        covariance[HEAD, HEAD] += length_m2
        covariance[GRIP, GRIP] = grip_sd**2
        return cls(shared, np.zeros((4, len(shared.mean))), covariance, shared.mean)

    def roll(self, distance_m: float, drive: int, noise_m2: float) -> None:
        """Both ends move by distance (1 + theta[drive] + grip)."""
        step = _IDENTITY.copy()
        step[HEAD, GRIP] = step[TAIL, GRIP] = distance_m
        self.transform(step)
        self.slopes[HEAD, drive] += distance_m
        self.slopes[TAIL, drive] += distance_m
        self.loosen(noise_m2)

    def stretch(
        self, travel_m: tuple[float, float], slow_end: int, drive: int, stands: Sequence[int], noise_m2: float
    ) -> None:
        """The fast end moves by its travel (1 + theta[drive]); the slow one also by -(theta[stands] + stretch)."""
        step = _IDENTITY.copy()
        step[slow_end, STRETCH] = -travel_m[slow_end]
        self.transform(step)
        for end in (HEAD, TAIL):
            self.slopes[end, drive] += travel_m[end]
            self.covariance[end, end] += noise_m2 / 4
        for stand in stands:
            self.slopes[slow_end, stand] -= travel_m[slow_end]
        self.covariance[1 - slow_end, 1 - slow_end] += noise_m2

    def switch(self, head_share: float, head_change: float, tail_change: float) -> None:
        """The ends change speed when a point between them reaches a mark, so its error says how early they did.

        Each change is the end's new speed less its old one, over the old speed of that point.
        """
        step = _IDENTITY.copy()
        for end, change in ((HEAD, head_change), (TAIL, tail_change)):
            step[end, HEAD] += change * head_share
            step[end, TAIL] += change * (1 - head_share)
        self.transform(step)

    def loosen(self, variance_m2: float) -> None:
        self.covariance = self.covariance.copy()
        for cell in _OF_ENDS:
            self.covariance[cell] += variance_m2

    def reset(self, state: int, variance: float, like: int | None = None) -> None:
        """One error becomes fresh noise, added to the error `like` if that is given."""
        step = _IDENTITY.copy()
        step[state] = 0.0 if like is None else _IDENTITY[like]
        self.transform(step)
        self.covariance[state, state] += variance

    def transform(self, step: Array) -> None:
        self.slopes = step.dot(self.slopes)
        self.covariance = step.dot(self.covariance).dot(step.T)

    def catch_up(self) -> list[float]:
        """The corrections that follow from what other pieces have taught about theta."""
        change, self.reckoned_with = self.shared.mean - self.reckoned_with, self.shared.mean
        corrections: list[float] = self.slopes.dot(change).tolist()
        return corrections

    def anchor(self, end: int, residual_m: float, variance_m2: float, extra: Mapping[int, float]) -> list[float]:
        """Takes in that `end` + extra . theta was seen `residual_m` off, and gives the corrections. Catch up first."""
        shared, row = self.shared, self.slopes[end]
        if extra:
            row = row.copy()
            for index, slope in extra.items():
                row[index] += slope
        own = self.covariance[end]
        own_variance = own.item(end) + variance_m2
        spread = shared.covariance.dot(row)
        total_variance = own_variance + float(row.dot(spread))
        gain = own / own_variance
        change = spread * (residual_m / total_variance)
        shared.mean = self.reckoned_with = shared.mean + change
        shared.covariance = shared.covariance - _outer(spread, spread / total_variance) + shared.drift
        self.slopes = self.slopes - _outer(gain, row)
        self.covariance = self.covariance - _outer(gain, own)
        corrections: list[float] = (gain * residual_m + self.slopes.dot(change)).tolist()
        return corrections

    def variances(self) -> tuple[float, float, float]:
        """Of the head, the tail and the length."""
        ends = self.slopes[:2]
        (head, both), (_, tail) = (ends.dot(self.shared.covariance).dot(ends.T) + self.covariance[:2, :2]).tolist()
        return max(head, 0.0), max(tail, 0.0), max(head + tail - 2 * both, 0.0)


def _outer(column: Array, row: Array) -> Array:
    """At these sizes a product of matrices takes half the time of broadcasting, or of `np.outer`."""
    product: Array = column[:, None].dot(row[None])
    return product
