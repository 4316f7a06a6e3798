"""Reads a training set in YOLO's format: data.yaml, and for each picture in images/ a text file in labels/."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml
from numpy.typing import NDArray

from passline.perception.video.naming import PICTURE_SUFFIXES
from passline.training import TrainingError


class Example(NamedTuple):
    picture: Path
    boxes: NDArray[np.float32]  # a row each: class, and left, top, right and bottom as shares of the picture


@dataclass(frozen=True)
class LabelledSet:
    names: list[str]
    has_strips: bool
    train: list[Example]
    validation: list[Example]


def read_labelled(data: Path) -> LabelledSet:
    """A `download` entry is never run."""
    file = data
    if data.is_dir():
        file = min(data.glob("*.y*ml"), key=lambda path: (path.stem != "data", path), default=data / "data.yaml")
    try:
        description = yaml.safe_load(file.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise TrainingError(f"{file} can't be read: {error}") from None
    if not isinstance(description, dict) or not isinstance(description.get("names"), list | dict):
        raise TrainingError(f"{file} needs `names`, a list of the classes, and the folders `train` and `val`")
    listed = description["names"]
    names = [str(name) for name in ([listed[key] for key in sorted(listed)] if isinstance(listed, dict) else listed)]
    train, validation = (
        [Example(picture, _boxes(picture, len(names))) for picture in _pictures(file, description, part)]
        for part in ("train", "val")
    )
    for part, examples in (("train", train), ("val", validation)):
        if not any(len(example.boxes) for example in examples):
            raise TrainingError(f"no picture of `{part}` has a box; {_labels_of(examples[0].picture)} would hold some")
    return LabelledSet(names, description.get("view") == "strip", train, validation)


def _pictures(file: Path, description: dict[str, Any], part: str) -> list[Path]:
    entries = description.get(part)
    if not entries:
        raise TrainingError(f"{file} needs `{part}`, a folder of pictures")
    # `path` is often that of the machine where the set was labelled, and some tools start each entry with "../".
    roots = [file.parent / str(description.get("path") or ""), file.parent]
    pictures = []
    for entry in entries if isinstance(entries, list) else [entries]:
        written = str(entry).replace("\\", "/")
        places = [root / spelling for spelling in (written, written.removeprefix("../")) for root in roots]
        place = next((place for place in places if place.exists()), None)
        if place is None:
            raise TrainingError(f"{file}: `{part}` is {entry}, which is not in {file.parent}")
        if place.is_dir():
            found = (path for path in place.rglob("[!.]*") if path.suffix.lower() in PICTURE_SUFFIXES)
            pictures += sorted(found, key=str)  # many times quicker than comparing paths
        else:
            pictures += [place.parent / row.strip() for row in _rows(place) if row.strip()]
    if not pictures:
        raise TrainingError(f"{file}: `{part}` has no pictures")
    return pictures


def _rows(file: Path) -> list[str]:
    try:
        return file.read_bytes().decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise TrainingError(f"{file} is not UTF-8 text") from None


def _labels_of(picture: Path) -> Path:
    before, images, after = picture.absolute().as_posix().removesuffix(picture.suffix).rpartition("/images/")
    return Path(f"{before}/labels/{after}.txt" if images else f"{after}.txt")


def _boxes(picture: Path, classes: int) -> NDArray[np.float32]:
    """A picture without a file has no objects. An outline stands for the box around it."""
    file, boxes = _labels_of(picture), []
    for number, row in enumerate(_rows(file) if file.exists() else [], 1):
        if not row.strip():
            continue
        try:
            kind, *shares = map(float, row.split())
        except ValueError:
            kind, shares = -1, []
        is_outline = len(shares) >= 6 and len(shares) % 2 == 0
        if (
            kind not in range(classes)
            or not (len(shares) == 4 or is_outline)
            or not all(-0.1 < v < 1.1 for v in shares)
        ):
            raise TrainingError(
                f"{file}, line {number}: expected a class from 0 to {classes - 1}, then a box's middle, "
                "width and height from 0 to 1, parted by spaces and with decimal points"
            )
        if is_outline:
            boxes.append((kind, min(shares[::2]), min(shares[1::2]), max(shares[::2]), max(shares[1::2])))
        else:
            x, y, width, height = shares
            boxes.append((kind, x - width / 2, y - height / 2, x + width / 2, y + height / 2))
    return np.array(boxes, np.float32).reshape(-1, 5)
