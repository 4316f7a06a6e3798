"""The vote between branches over a window of time."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import exp, fsum
from typing import NamedTuple


class Ballot(NamedTuple):
    """One observation's support for one branch."""

    time: float
    branch: str
    confidence: float


@dataclass(frozen=True, slots=True)
class Tally:
    """The winner (None if nothing supports any branch; the first in sorted order on a tie) and every score."""

    winner: str | None
    margin: float
    """The winner's lead over the runner-up as a share of all the scores: 0 is a tie, 1 unanimous."""
    scores: dict[str, float]


def vote(
    ballots: Iterable[tuple[float, str, float]], now: float, window_s: float = 4.5, decay_per_s: float = 0.5
) -> Tally:
    """Score(branch) = sum(confidence_j exp(-decay (now - t_j))) over its ballots in the window that ends `now`.

    The paper counts from the window's start, which makes the weights grow without bound. Here none is above 1.
    """
    if window_s < 0.0 or decay_per_s < 0.0:
        raise ValueError("the window and the decay must not be negative")
    support: dict[str, list[float]] = {}
    for time, branch, confidence in ballots:
        if now - window_s <= time <= now:
            support.setdefault(branch, []).append(confidence * exp(-decay_per_s * (now - time)))
    scores = {branch: fsum(support[branch]) for branch in sorted(support)}
    total = fsum(scores.values())
    if total <= 0.0:
        return Tally(None, 0.0, scores)
    winner = max(scores, key=scores.__getitem__)
    runner_up = max((score for branch, score in scores.items() if branch != winner), default=0.0)
    return Tally(winner, (scores[winner] - runner_up) / total, scores)
