"""Writes strips and their pieces as a training set in YOLO's format."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2

from passline.perception.detection.strips import CLASSES, END_PX, Patch
from passline.perception.video.reading import Picture

_LEAST_GAP_PX = 2.0
_LEAST_LENGTH_PX = 6.0


def as_seen(pieces: Iterable[Patch]) -> list[Patch]:
    """Pieces that touch show no gap, so they are one box. A sliver at the edge of the strip is none."""
    joined: list[Patch] = []
    for piece in sorted(pieces):
        if joined and piece.left - (last := joined[-1]).right < _LEAST_GAP_PX:
            joined[-1] = Patch(
                last.left, min(last.top, piece.top), max(last.right, piece.right), max(last.bottom, piece.bottom)
            )
        else:
            joined.append(piece)
    return [piece for piece in joined if piece.right - piece.left >= _LEAST_LENGTH_PX]


def _ends(piece: Patch, width_px: int) -> Iterator[Patch]:
    if piece.right - piece.left >= 2 * END_PX:
        if piece.left > 0:
            yield piece._replace(right=piece.left + END_PX)
        if piece.right < width_px:
            yield piece._replace(left=piece.right - END_PX)


def write_jpeg(path: Path, picture: Picture) -> None:
    path.write_bytes(cv2.imencode(".jpg", picture)[1].tobytes())


def check_empty(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise FileExistsError(f"{folder} is not empty")


class StripSet:
    """Raises FileExistsError if the folder has anything in it."""

    def __init__(self, folder: Path) -> None:
        check_empty(folder)
        self.folder, self.strips, self.pieces = folder, 0, 0

    def _begin(self) -> None:
        """It may be done again, by a copy of this set in another process."""
        for part in ("images/train", "images/val", "labels/train", "labels/val"):
            (self.folder / part).mkdir(parents=True, exist_ok=True)
        description = f"train: images/train\nval: images/val\nnames: [{', '.join(CLASSES)}]\nview: strip\n"
        (self.folder / "data.yaml").write_text(description, encoding="utf-8")

    def add(self, name: str, strip: Picture, pieces: Iterable[Patch], for_validation: bool) -> None:
        if not self.strips:
            self._begin()
        height, width = strip.shape[:2]
        split, seen = "val" if for_validation else "train", as_seen(pieces)
        boxes = [(0, piece) for piece in seen] + [(1, end) for piece in seen for end in _ends(piece, width)]
        rows = [
            f"{kind} {(left + right) / 2 / width:.6f} {(top + bottom) / 2 / height:.6f} "
            f"{(right - left) / width:.6f} {(bottom - top) / height:.6f}\n"
            for kind, (left, top, right, bottom, _) in boxes
        ]
        write_jpeg(self.folder / "images" / split / f"{name}.jpg", strip)
        (self.folder / "labels" / split / f"{name}.txt").write_text("".join(rows), encoding="utf-8")
        self.strips += 1
        self.pieces += len(seen)
