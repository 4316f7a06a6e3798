"""Correcting a dead-reckoned path by anchors: places where a detector said where the piece really was."""

from collections.abc import Sequence
from math import fsum
from typing import NamedTuple


class Anchor(NamedTuple):
    """The present position as reckoned from one anchor, with that anchor's variance and when it was passed."""

    position_m: float
    variance_m2: float
    time: float


def smooth_offsets(residuals_m: Sequence[float | None], smoothness: float) -> list[float]:
    """The offsets b that minimise sum((b_t - c_t)^2) + smoothness sum((b_t - b_(t-1))^2)  (eq. 5).

    c_t is anchored minus reckoned position, or None at a step with no anchor. In b = (A'A + smoothness L)^-1 A'c
    (eq. 6) the matrix is tridiagonal, so one sweep each way solves it.
    """
    if not smoothness > 0.0:
        raise ValueError(f"smoothness must be above 0, not {smoothness:g}")
    if all(residual is None for residual in residuals_m):
        return [0.0] * len(residuals_m)
    last = len(residuals_m) - 1
    couplings: list[float] = []
    offsets: list[float] = []
    coupling = offset = 0.0
    for step, residual in enumerate(residuals_m):
        neighbours = (step > 0) + (step < last)
        pivot = (residual is not None) + smoothness * (neighbours - coupling)
        offset = ((residual or 0.0) + smoothness * offset) / pivot
        coupling = smoothness / pivot
        couplings.append(coupling)
        offsets.append(offset)
    for step in reversed(range(last)):
        offsets[step] += couplings[step] * offsets[step + 1]
    return offsets


def anchor_weights(anchors: Sequence[Anchor], now: float, decay_m2_per_s: float) -> list[float]:
    """w_k proportional to 1 / (variance_k + decay |now - t_k|), adding up to 1  (eq. 7)."""
    if not anchors:
        raise ValueError("there are no anchors to weigh")
    spreads = [anchor.variance_m2 + decay_m2_per_s * abs(now - anchor.time) for anchor in anchors]
    least = min(spreads)
    if least < 0.0:
        raise ValueError("variances and their decay must not be negative")
    weights = [least / spread if spread else 1.0 for spread in spreads]  # An exact anchor takes all the weight.
    total = fsum(weights)
    return [weight / total for weight in weights]


def blend_anchors(anchors: Sequence[Anchor], now: float, decay_m2_per_s: float) -> float:
    """x = sum(w_k x_k)  (eq. 7)."""
    weights = anchor_weights(anchors, now, decay_m2_per_s)
    return fsum(weight * anchor.position_m for weight, anchor in zip(weights, anchors, strict=True))
