"""Varies a training picture in ways that leave its pieces what they are."""

import cv2
import numpy as np
from numpy.typing import NDArray

from passline.perception.detection.decoding import PADDING
from passline.perception.video.reading import Picture

Boxes = NDArray[np.float32]
"""A row each: class, and left, top, right and bottom in pixels."""

_GREY = 0.08  # the share of pictures shown as a monochrome camera would
_LEAST_LEFT = 0.25  # of a box's area, after it is moved


def recoloured(picture: Picture, random: np.random.Generator) -> Picture:
    saturation = 0.0 if random.random() < _GREY else random.uniform(0.7, 1.2)
    mixing = saturation * np.eye(3) + (1 - saturation) * np.array([0.11, 0.59, 0.3])
    gains = random.uniform(0.75, 1.25) * random.uniform(0.92, 1.08, (3, 1))
    return np.asarray(cv2.transform(picture, np.hstack([gains * mixing, np.full((3, 1), random.uniform(-15, 15))])))


def mirrored(picture: Picture, boxes: Boxes, random: np.random.Generator) -> tuple[Picture, Boxes]:
    """For a strip, whose scale and edges mean something."""
    height, width = picture.shape[:2]
    boxes = boxes.copy()
    if random.random() < 0.5:
        picture, boxes[:, [1, 3]] = np.asarray(cv2.flip(picture, 1), np.uint8), width - boxes[:, [3, 1]]
    if random.random() < 0.5:
        picture, boxes[:, [2, 4]] = np.asarray(cv2.flip(picture, 0), np.uint8), height - boxes[:, [4, 2]]
    return picture, boxes


def moved(picture: Picture, boxes: Boxes, random: np.random.Generator) -> tuple[Picture, Boxes]:
    """For a whole frame: scaled, shifted, and perhaps mirrored from left to right."""
    size = np.array(picture.shape[1::-1])
    scales = np.array([random.choice((-1.0, 1.0)), 1.0]) * random.uniform(0.6, 1.4)
    offset = size / 2 * (1 - scales) + random.uniform(-0.1, 0.1, 2) * size
    matrix = np.column_stack([np.diag(scales), offset + (scales - 1) / 2])
    warped = cv2.warpAffine(picture, matrix, (int(size[0]), int(size[1])), borderValue=PADDING)
    corners = np.sort(boxes[:, 1:].reshape(-1, 2, 2) * scales + offset, axis=1)
    inside = corners.clip(0, size)
    kept = np.diff(inside, axis=1).prod(axis=2)[:, 0] > _LEAST_LEFT * np.diff(corners, axis=1).prod(axis=2)[:, 0]
    return np.asarray(warped, np.uint8), np.column_stack([boxes[:, 0], inside.reshape(-1, 4)])[kept].astype(np.float32)
