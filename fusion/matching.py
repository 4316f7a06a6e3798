"""How well an event fits a piece's path, and what that does to the confidence in the path."""

from math import exp


def match_score(
    time_gap_s: float,
    position_gap_m: float,
    direction_agreement: float,
    *,
    time_scale_s: float,
    position_scale_m: float,
    weights: tuple[float, float, float] = (0.3, 0.5, 0.2),
) -> float:
    """w_t exp(-|dt| / sigma_t) + w_p exp(-|dp| / sigma_p) + w_d (d_i . d_j), from 0 to 1  (eq. 8).

    `direction_agreement` is 1 for the same direction; an opposite one counts as 0. The weights are for time,
    position and direction, and only their ratios matter.
    """
    if not (time_scale_s > 0.0 and position_scale_m > 0.0):
        raise ValueError("the time and position scales must be above 0")
    if min(weights) < 0.0 or not any(weights):
        raise ValueError("weights must not be negative, or all 0")
    time_weight, position_weight, direction_weight = weights
    return (
        time_weight * exp(-abs(time_gap_s) / time_scale_s)
        + position_weight * exp(-abs(position_gap_m) / position_scale_m)
        + direction_weight * min(max(direction_agreement, 0.0), 1.0)
    ) / (time_weight + position_weight + direction_weight)


def arbitrate(confidence: float, support: float, memory: float = 0.6) -> float:
    """mu(t + 1) = memory mu(t) + (1 - memory) m(e): one event moves a confidence only part of the way."""
    if not 0.0 <= memory <= 1.0:
        raise ValueError(f"memory must be from 0 to 1, not {memory:g}")
    return memory * confidence + (1.0 - memory) * support
