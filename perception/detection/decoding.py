"""From a YOLO model's raw output to boxes."""

import cv2
import numpy as np
from numpy.typing import NDArray

from passline.perception.detection.strips import END_PX, Patch
from passline.perception.video.reading import Picture

_MOST_CANDIDATES = 300
_SAME_OBJECT = 0.6  # intersection over union
_SAME_METAL = 0.5  # of the shorter of two stretches of a lane
_END_CONFIDENCE, _LIKELY = 0.2, 0.33
_END_REACH, _SPARE_REACH = 0.12, 0.4  # of a piece's length: how far from its box's edge its own end may be
_EDGE_PX = 1.5
PADDING = (114, 114, 114)  # what Ultralytics trains with


def letterboxed(picture: Picture, size_px: tuple[int, int]) -> tuple[Picture, float, int, int]:
    """The picture in the middle of that size, with its scale and the padding at the left and top."""
    height, width = picture.shape[:2]
    scale = min(size_px[0] / width, size_px[1] / height)
    inner = max(1, round(width * scale)), max(1, round(height * scale))
    left, top = (size_px[0] - inner[0]) // 2, (size_px[1] - inner[1]) // 2
    margins = top, size_px[1] - inner[1] - top, left, size_px[0] - inner[0] - left
    padded = cv2.copyMakeBorder(cv2.resize(picture, inner), *margins, cv2.BORDER_CONSTANT, value=PADDING)
    return np.asarray(padded, np.uint8), scale, left, top


def _candidates(output: NDArray[np.float32], kind: int, least: float) -> list[Patch]:
    """`output` has a column an anchor: middle, width, height, and a confidence a class. The surest come first."""
    confidences = output[4 + kind]
    kept = np.flatnonzero(confidences >= least)
    kept = kept[np.argsort(-confidences[kept])[:_MOST_CANDIDATES]]
    return [
        Patch(x - width / 2, y - height / 2, x + width / 2, y + height / 2, sure)
        for (x, y, width, height), sure in zip(output[:4, kept].T.tolist(), confidences[kept].tolist(), strict=True)
    ]


def objects(output: NDArray[np.float32], kind: int, least: float) -> list[Patch]:
    """The boxes of one class, without repeats."""
    found = _candidates(output, kind, least)
    boxes = [(box.left, box.top, box.right - box.left, box.bottom - box.top) for box in found]
    return [found[index] for index in cv2.dnn.NMSBoxes(boxes, [box.confidence for box in found], 0.0, _SAME_OBJECT)]


def pieces_on_strip(output: NDArray[np.float32], width_px: int, least: float) -> list[Patch]:
    """Two pieces can't share a stretch of a lane, and each takes its ends from the `end` boxes at its edges."""
    pieces: list[Patch] = []
    candidates = _candidates(output, 0, least)
    ends = objects(output, 1, _END_CONFIDENCE) if candidates else []
    for box in candidates:
        if not any(_share_metal(box, piece) for piece in pieces):
            pieces.append(box)
    likely = [piece for piece in pieces if piece.confidence > _LIKELY]
    spare = [end for end in ends if end.confidence > _LIKELY and not any(_share_metal(end, it) for it in likely)]
    return [_with_exact_ends(piece, ends, spare, width_px) for piece in pieces]


def _share_metal(a: Patch, b: Patch) -> bool:
    return min(a.right, b.right) - max(a.left, b.left) > _SAME_METAL * min(a.right - a.left, b.right - b.left)


def _with_exact_ends(piece: Patch, ends: list[Patch], spare: list[Patch], width_px: int) -> Patch:
    """A long box often falls short. It then reaches out for an end that no piece has, or for the strip's edge."""
    left, right, length_px = piece.left, piece.right, piece.right - piece.left
    if length_px >= 2 * END_PX:
        near_px, far_px = _END_REACH * length_px, _SPARE_REACH * length_px
        lefts = [end.left for end in ends if abs(end.left - left) < near_px]
        lefts = lefts or [end.left for end in spare if 0 < left - end.left < far_px]
        left = min(lefts, key=lambda edge: abs(edge - piece.left), default=0.0 if left < near_px else left)
        rights = [end.right for end in ends if abs(end.right - right) < near_px]
        rights = rights or [end.right for end in spare if 0 < end.right - right < far_px]
        beyond = width_px if right > width_px - near_px else right
        right = min(rights, key=lambda edge: abs(edge - piece.right), default=beyond)
    left, right = 0.0 if left < _EDGE_PX else left, width_px if right > width_px - _EDGE_PX else right
    return Patch(left, max(piece.top, 0.0), right, piece.bottom, piece.confidence)
