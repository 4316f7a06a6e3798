"""Optimal matching of tracks to detections, which calls a solver only where there is a contest."""

from collections import Counter

import numpy as np
from lap import lapjv  # scipy has a solver too, but importing it takes 0.4 s and 40 MB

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
    return settled + _solve(contested)


def _solve(candidates: list[Candidate]) -> list[Candidate]:
    rows: dict[int, int] = {}
    columns: dict[int, int] = {}
    cells = {
        (rows.setdefault(candidate[1], len(rows)), columns.setdefault(candidate[2], len(columns))): candidate
        for candidate in candidates
    }
    costs = np.ones((len(rows), len(columns)))
    for cell, candidate in cells.items():
        costs[cell] = candidate[0]
    chosen_columns, _ = lapjv(costs, extend_cost=True, return_cost=False)
    return [cells[cell] for cell in enumerate(chosen_columns.tolist()) if cell in cells]
