"""Boxes, and the small grid of pixels round one that the tracker works on."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Point = tuple[float, float]
Cells = tuple[slice, slice]  # rows and columns

_CELLS = 1000  # a large box is looked at as this many, or a few times more
_MARGIN_SHARE, _LEAST_MARGIN_PX, _LEAST_MARGIN_CELLS = 0.22, 12, 8
_CANDIDATE = 1.2  # times the box (eq. 9)
LEAST_SIDE_PX = 6


class MeltError(ValueError):
    """The tracker can't start on what it was given. The message says why."""


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @classmethod
    def around(cls, centre: Point, size: Point) -> "Box":
        return cls(centre[0] - size[0] / 2, centre[1] - size[1] / 2, *size)

    @property
    def centre(self) -> Point:
        return self.left + self.width / 2, self.top + self.height / 2

    def __str__(self) -> str:
        return ",".join(f"{side:g}" for side in self)

    def check_inside(self, outer: "Box", name: str, outer_name: str) -> None:
        if not all(map(math.isfinite, self)) or min(self.width, self.height) < LEAST_SIDE_PX:
            raise MeltError(f"{name} {self} must be at least {LEAST_SIDE_PX} pixels wide and high")
        if self.share_inside(outer) < 1 - 1e-9:
            raise MeltError(f"{name} {self} is not inside {outer_name}, which is {outer} (left, top, width, height)")

    def contains(self, point: Point) -> bool:
        return 0 <= point[0] - self.left <= self.width and 0 <= point[1] - self.top <= self.height

    def share_inside(self, outer: "Box") -> float:
        width = min(self.left + self.width, outer.left + outer.width) - max(self.left, outer.left)
        height = min(self.top + self.height, outer.top + outer.height) - max(self.top, outer.top)
        return max(width, 0) * max(height, 0) / (self.width * self.height)


class Grid:
    """Cells of `step` pixels a side, over a box of that size and a margin round it."""

    def __init__(self, size: Point) -> None:
        self.size = size
        self.step = max(1, int(math.sqrt(size[0] * size[1] / _CELLS)))
        self.inner = tuple(max(round(side / self.step), 2) for side in size)
        least = max(_LEAST_MARGIN_CELLS, _LEAST_MARGIN_PX // self.step)
        self.margin = tuple(max(round(side * _MARGIN_SHARE), least) for side in self.inner)
        self.outer = self.inner[0] + 2 * self.margin[0], self.inner[1] + 2 * self.margin[1]
        # How far mean shift's candidate can move.
        self.spare = tuple(max(round(self.margin[a] - self.inner[a] * (_CANDIDATE - 1) / 2), 1) for a in (0, 1))

    def cut(self, picture: Image, centre: Point, backdrop: Sequence[float] | None = None) -> tuple[Image, Point]:
        """The cells round `centre`, and the pixel that they are truly centred on.

        Beyond the picture they have the colour of `backdrop`, or else of the picture's edge.
        """
        step, (rows, columns) = self.step, picture.shape[:2]
        width, height = self.outer[0] * step, self.outer[1] * step
        left = min(max(round(centre[0] - (width - step + 1) / 2), step - width), columns - 1)
        top = min(max(round(centre[1] - (height - step + 1) / 2), step - height), rows - 1)
        patch = picture[max(top, 0) : top + height, max(left, 0) : left + width]
        if patch.shape[:2] != (height, width):
            above, below = max(-top, 0), max(top + height - rows, 0)
            before, after = max(-left, 0), max(left + width - columns, 0)
            border = cv2.BORDER_CONSTANT if backdrop else cv2.BORDER_REPLICATE
            patch = image(cv2.copyMakeBorder(patch, above, below, before, after, border, value=backdrop or 0))
        return thinned(patch, step), (left + (width - step + 1) / 2, top + (height - step + 1) / 2)

    def slices(self, shift: Point) -> Cells:
        """The rows and columns of the box, moved by so many cells."""
        left = min(max(self.margin[0] + round(shift[0]), 0), 2 * self.margin[0])
        top = min(max(self.margin[1] + round(shift[1]), 0), 2 * self.margin[1])
        return slice(top, top + self.inner[1]), slice(left, left + self.inner[0])


def thinned(picture: Image, step: int) -> Image:
    """The top left pixel of each cell. Copying whole rows first is several times quicker than picking from memory."""
    rows = picture[::step].copy()
    if step == 1:  # OpenCV too is several times quicker on one block of memory
        return rows
    columns = max(picture.shape[1] // step, 1)
    return image(cv2.resize(rows[:, : columns * step], (columns, len(rows)), interpolation=cv2.INTER_NEAREST))


def image(matrix: "cv2.typing.MatLike") -> Image:
    return matrix  # type: ignore[return-value]  # OpenCV's annotations don't say that it keeps the type
