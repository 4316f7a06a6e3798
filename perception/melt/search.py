"""Where in the picture there may be a pool: along the moulds' way, or anywhere."""

import math
from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from passline.perception.melt.features import Floats
from passline.perception.melt.geometry import Box, Grid, Image, Point, thinned
from passline.perception.melt.model import ColourModel

_COARSENESS = 2  # cells of the tracker's grid to one of the search
_LEAST_FILL, _LEAST_FILL_IN_A_LANE = 0.5, 0.3
_POINTS_PER_POOL = 24


class Lane:
    """The moulds' way: from the first box's centre straight to the point of hand-over, and back to the edge."""

    def __init__(self, first: Box, handover: Point, view: Box) -> None:
        (x, y), self.handover = first.centre, handover
        distance = math.dist((x, y), handover)
        self.ahead = (handover[0] - x) / distance, (handover[1] - y) / distance
        self.pool_px = min(side / abs(part) for side, part in zip(first[2:], self.ahead, strict=True) if part)
        back = np.arange(self.pool_px / 4, math.hypot(view.width, view.height), self.pool_px / _POINTS_PER_POOL)
        points = np.array(handover) - np.outer(back, self.ahead)
        size = first.width, first.height
        is_in_view = np.array([Box.around(point, size).share_inside(view) > 0.7 for point in points.tolist()], bool)
        self.points, self._back_px = points[is_in_view], back[is_in_view]
        corners = np.vstack((self.points, handover, (x, y)))
        left, top = np.maximum(corners.min(axis=0) - 0.8 * np.array(size), 0).astype(int)
        right, bottom = (corners.max(axis=0) + 0.8 * np.array(size)).astype(int)
        self.extent = np.s_[top:bottom, left:right]  # of the picture, with the moulds' walls

    def beyond_px(self, point: Point) -> float:
        return (point[0] - self.handover[0]) * self.ahead[0] + (point[1] - self.handover[1]) * self.ahead[1]

    def along(self, vector: Point) -> Point:
        length = vector[0] * self.ahead[0] + vector[1] * self.ahead[1]
        return length * self.ahead[0], length * self.ahead[1]

    def abreast(self, point: Point, earlier: Point) -> Point:
        """As far along as `point`, and as far to the side as `earlier`."""
        x, y = self.along((point[0] - earlier[0], point[1] - earlier[1]))
        return earlier[0] + x, earlier[1] + y

    def candidates(self, picture: Image, model: ColourModel, grid: Grid, last_px: float) -> Iterator[Point]:
        """The places that are fuller of the pool's colours than any near them, from the line back to `last_px`."""
        points = self.points[-self._back_px >= last_px]
        return _peaks(picture, points, grid, lambda cells: _fills(cells, model, grid), _LEAST_FILL_IN_A_LANE)

    def contrasting(self, picture: Image, contrast: Floats, grid: Grid, least: float) -> Iterator[Point]:
        """The places that are above their surroundings by that measure of colour."""

        def above_surroundings(cells: Image) -> Floats:
            levels = cv2.transform(cells.astype(np.float32), contrast[None])
            inner, outer = _coarse(grid.inner), _coarse(grid.outer)
            ring_share = 1 - inner[0] * inner[1] / (outer[0] * outer[1])
            return np.asarray((cv2.blur(levels, inner) - cv2.blur(levels, outer)) / ring_share, np.float32)

        return _peaks(picture, self.points, grid, above_surroundings, least)


def _peaks(
    picture: Image, points: NDArray[np.float64], grid: Grid, measure: Callable[[Image], Floats], least: float
) -> Iterator[Point]:
    """Of points in a row, those at which a measure of the coarse picture is highest for half a pool either way."""
    if len(points) < 2:
        return
    reach = np.array(grid.outer) * grid.step / 2
    corner = np.maximum(points.min(axis=0) - reach, 0).astype(int)
    right, bottom = (points.max(axis=0) + reach).astype(int)
    step = grid.step * _COARSENESS
    cells = thinned(picture[corner[1] : bottom, corner[0] : right], step)
    columns, rows = ((points - corner) / step + 0.5).astype(int).T
    along = measure(cells)[np.minimum(rows, len(cells) - 1), np.minimum(columns, cells.shape[1] - 1)]
    highest = cv2.dilate(along[:, None], np.ones((_POINTS_PER_POOL + 1, 1), np.uint8)).ravel()
    last = -math.inf
    for index in np.flatnonzero((along >= highest) & (along > least)).tolist():
        if index - last > _POINTS_PER_POOL / 2:
            last = index
            yield points[index].item(0), points[index].item(1)


def anywhere(picture: Image, model: ColourModel, grid: Grid, near: Point, reach_px: float) -> Point | None:
    """The place within reach that stands out most from its surroundings; of two that are alike, the nearer."""
    step, spare_px = grid.step * _COARSENESS, [reach_px + side * grid.step / 2 for side in grid.outer]
    left, top = (max(int((at - spare) // step), 0) * step for at, spare in zip(near, spare_px, strict=True))
    window = picture[top : max(int(near[1] + spare_px[1]), 0), left : max(int(near[0] + spare_px[0]), 0)]
    if not window.size:
        return None
    fills = _fills(thinned(window, step), model, grid)
    merits = cv2.scaleAdd(cv2.blur(fills, _coarse(grid.outer)), -0.5, fills)
    rows, columns = (np.arange(count, dtype=np.float32) * step for count in fills.shape)
    merits -= ((columns + (left - near[0])) / reach_px) ** 2 / 2
    merits -= ((rows[:, None] + (top - near[1])) / reach_px) ** 2 / 2
    column, row = cv2.minMaxLoc(merits)[3]
    place = float(left + column * step), float(top + row * step)
    return place if fills[row, column] >= _LEAST_FILL and math.dist(place, near) <= reach_px else None


def _coarse(sides: Sequence[int]) -> tuple[int, int]:
    """Odd, so that a box of that size has a middle cell."""
    return sides[0] // _COARSENESS | 1, sides[1] // _COARSENESS | 1


def _fills(cells: Image, model: ColourModel, grid: Grid) -> Floats:
    """For a box at each place, 1 if it is as pool-coloured as the pool, and 0 if as the surroundings."""
    likeness = model.likeness(model.bins(cells))
    means = cv2.boxFilter(likeness, cv2.CV_32F, _coarse(grid.inner), borderType=cv2.BORDER_CONSTANT)
    return np.asarray((means / 255 - model.usual_outside) / model.separation, np.float32)
