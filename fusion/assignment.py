"""From a source's recent reports to masses, and the check that two sources speak of the same thing."""

from collections.abc import Collection, Sequence
from math import exp, fsum, log2

from passline.fusion.evidence import Masses


def consistent(
    position_gap_m: float,
    description_gap: float,
    state: str,
    valid_states: Collection[str],
    *,
    position_limit_m: float,
    description_limit: float,
) -> bool:
    """|p_signal - p_vision| < e_p, |d_signal - d_vision| < e_d and the state is valid  (eq. 19).

    The description is any number that both sources give, such as a length. Limits should come from their uncertainty.
    """
    return abs(position_gap_m) < position_limit_m and abs(description_gap) < description_limit and state in valid_states


def history_shares(history: Sequence[tuple[float, str]], now: float, decay_per_s: float) -> dict[str, float]:
    """c_hist(s) = sum(w_j for reports of s) / sum(w_j), with w_j = exp(-decay (now - t_j))  (eq. 21)."""
    reports = [(time, answer) for time, answer in history if time <= now]
    if not reports:
        return {}
    newest = max(time for time, _ in reports)  # `now` cancels in the ratio, and old weights would underflow.
    weights: dict[str, float] = {}
    for time, answer in reports:
        weights[answer] = weights.get(answer, 0.0) + exp(-decay_per_s * (newest - time))
    total = fsum(weights.values())
    return {answer: weight / total for answer, weight in weights.items()}


def stability(shares: Collection[float], answers: int) -> float:
    """c_stab = 1 - H / log2(answers), with H = -sum(p log2 p)  (eq. 22)."""
    if answers < 2:
        return 1.0
    return max(0.0, 1.0 + fsum(share * log2(share) for share in shares if share > 0.0) / log2(answers))


def assign(
    history: Sequence[tuple[float, str]],
    now: float,
    confidence: float,
    frame: frozenset[str],
    *,
    history_weight: float = 0.4,
    stability_weight: float = 0.3,
    decay_per_s: float = 0.5,
) -> Masses:
    """Masses from a source's (time, answer) reports: m(s) = c_hist(s) (a c_hist(s) + b c_stab + (1 - a - b) mu).

    The bracket is eq. 20. As printed it gives the last two terms to every answer, even one never reported, and sums
    to more than 1. Scaling by the answer's share of the history mends both, and what is left stays on the frame.
    Repeating a report adds nothing: successive frames are not independent evidence. Reports after `now` are ignored.
    """
    if not 0.0 <= confidence <= 1.0:
        raise ValueError(f"confidence must be from 0 to 1, not {confidence:g}")
    if min(history_weight, stability_weight) < 0.0 or history_weight + stability_weight > 1.0:
        raise ValueError("the history and stability weights must not be negative or add up to more than 1")
    shares = history_shares(history, now, decay_per_s)
    if strangers := shares.keys() - frame:
        raise ValueError(f"{sorted(strangers)} reported, but the answers are {sorted(frame)}")
    common = stability_weight * stability(shares.values(), len(frame))
    common += (1.0 - history_weight - stability_weight) * confidence
    masses = {frozenset((answer,)): share * (history_weight * share + common) for answer, share in shares.items()}
    masses[frame] = masses.get(frame, 0.0) + 1.0 - fsum(masses.values())
    return {focal: mass for focal, mass in masses.items() if mass > 0.0}
