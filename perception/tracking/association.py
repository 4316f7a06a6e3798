"""Optimal matching of tracks to detections, which calls the Hungarian solver only where there is a contest."""

from collections import Counter

Candidate = tuple[float, int, int]
"""A cost below 1, a track's index and a detection's index."""


def match(candidates: list[Candidate]) -> list[Candidate]:
    """The one-to-one choice with the greatest sum of (1 - cost), so one good match can outweigh two bad ones."""
    if len(candidates) < 2:
        return candidates
    _, tracks, detections = zip(*candidates, strict=True)
    if len(set(tracks)) == len(set(detections)) == len(candidates):
        return candidates
    cheapest_first = sorted(candidates)
    for side, other in ((1, 2), (2, 1)):
        favourites = {candidate[side]: candidate for candidate in reversed(cheapest_first)}
        if len({candidate[other] for candidate in favourites.values()}) == len(favourites):
            return list(favourites.values())  # Everyone on one side has their first choice: nothing can be better.
    track_offers, detection_offers = Counter(tracks), Counter(detections)
    settled: list[Candidate] = []
    contested: list[Candidate] = []
    for candidate in candidates:
        alone = track_offers[candidate[1]] == 1 and detection_offers[candidate[2]] == 1
        (settled if alone else contested).append(candidate)
    return settled + _hungarian(contested)


def _hungarian(candidates: list[Candidate]) -> list[Candidate]:
    # Importing scipy takes longer than tracking a quiet line for an hour.
    import numpy as np
    from scipy.optimize import linear_sum_assignment

    rows: dict[int, int] = {}
    columns: dict[int, int] = {}
    cells = {
        (rows.setdefault(candidate[1], len(rows)), columns.setdefault(candidate[2], len(columns))): candidate
        for candidate in candidates
    }
    costs = np.ones((len(rows), len(columns)))
    for cell, candidate in cells.items():
        costs[cell] = candidate[0]
    chosen_rows, chosen_columns = linear_sum_assignment(costs)
    return [cells[cell] for cell in zip(chosen_rows.tolist(), chosen_columns.tolist(), strict=True) if cell in cells]
