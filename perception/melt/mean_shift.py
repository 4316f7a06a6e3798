"""Mean shift (eq. 9 to 15), with the flat kernel that the paper allows."""

from functools import lru_cache

import cv2
import numpy as np

from passline.perception.melt.features import BINS, Floats
from passline.perception.melt.geometry import Grid, Image, Point

_MOST_SHIFTS = 8


def histogram(bins: Image) -> Floats:
    return np.asarray(cv2.calcHist([bins], [0], None, [BINS], [0, BINS]).ravel() / bins.size, np.float32)


def similarity(bins: Image, model: Floats) -> float:
    """The Bhattacharyya coefficient (eq. 11)."""
    return float(np.sqrt(histogram(bins) * model).sum())


@lru_cache(maxsize=256)
def _levers(count: int) -> Floats:
    """A row for each of so many cells: 1, and how far it is from the middle."""
    return np.column_stack((np.ones(count), np.arange(count) - (count - 1) / 2)).astype(np.float32)


def mean_shift(bins: Image, model: Floats, grid: Grid) -> Point:
    """How many cells from the grid's centre the candidate comes to rest."""
    spare_x, spare_y = grid.spare
    width, height = grid.outer[0] - 2 * spare_x, grid.outer[1] - 2 * spare_y
    at, shift = (0, 0), (0.0, 0.0)
    for _ in range(_MOST_SHIFTS):
        left, top = spare_x + at[0], spare_y + at[1]
        candidate = bins[top : top + height, left : left + width]
        counts = cv2.calcHist([candidate], [0], None, [BINS], [0, BINS]).ravel()
        weights = np.sqrt(model / (counts + 1)).take(candidate)  # eq. 14
        (total, across), (down, _) = _levers(height).T.dot(weights).dot(_levers(width)).tolist()
        if total < 1e-6:
            break
        x, y = across / total, down / total  # eq. 15
        shift = at[0] + x, at[1] + y
        if abs(x) + abs(y) < 1:
            break
        before, at = at, (min(max(round(shift[0]), -spare_x), spare_x), min(max(round(shift[1]), -spare_y), spare_y))
        if at == before:
            break
    return shift
