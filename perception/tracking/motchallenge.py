"""MOTChallenge text files, and tracking a whole sequence at once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import isfinite
from typing import NamedTuple

from passline.perception.tracking.boxes import BoxSettings, BoxTrack, BoxTracker
from passline.perception.tracking.track import Box

_COLUMNS = "frame,id,left,top,width,height,confidence"
_FIRST_APPEARANCE_COLUMN = 10


class DetectionFileError(ValueError):
    """A line of a detection file can't be used. The message names the line and the cause."""


@dataclass(slots=True)
class Frame:
    boxes: list[Box] = field(default_factory=list)
    appearances: list[Sequence[float] | None] = field(default_factory=list)


class Row(NamedTuple):
    frame: int
    track: int
    box: Box


def read_detections(lines: Iterable[str]) -> dict[int, Frame]:
    """Frames by number. Any columns after the tenth are an appearance vector, as in DeepSORT's files."""
    frames: dict[int, Frame] = {}
    vector_size = None
    for line_number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            number, box, vector = _parse(line)
            if vector_size not in (None, len(vector)):
                raise ValueError(f"its appearance vector has {len(vector)} numbers, but earlier ones {vector_size}")
        except ValueError as error:
            raise DetectionFileError(f"line {line_number}: {error}") from None
        vector_size = len(vector)
        frame = frames.get(number) or frames.setdefault(number, Frame())
        frame.boxes.append(box)
        frame.appearances.append(vector or None)
    return frames


def _parse(line: str) -> tuple[int, Box, list[float]]:
    fields = line.strip().rstrip(",").split(",") if "," in line else line.split()
    if len(fields) < 7:
        raise ValueError(f"expected at least 7 columns ({_COLUMNS}), found {len(fields)}")
    try:
        values = list(map(float, fields))
    except ValueError:
        raise ValueError(f"expected only numbers ({_COLUMNS}), found {line.strip()[:60]!r}") from None
    if not isfinite(sum(values)):
        raise ValueError("a number is not finite")
    number, _, left, top, width, height, confidence = values[:7]
    if number < 0 or not number.is_integer():
        raise ValueError(f"the frame must be a whole number, 0 or more, not {number:g}")
    if width < 0.0 or height < 0.0:
        raise ValueError(f"a box can't be {width:g} wide and {height:g} high")
    if not 0.0 <= confidence <= 1.0:
        raise ValueError(f"the confidence is {confidence:g}: scale the detector's scores to between 0 and 1")
    return int(number), (left, top, width, height, confidence), values[_FIRST_APPEARANCE_COLUMN:]


def track_sequence(frames: Mapping[int, Frame], settings: BoxSettings | None = None, online: bool = False) -> list[Row]:
    """Rows in order of frame and track.

    With `online`, a frame's rows depend on no later frame. Otherwise a track also gets the frames before it passed
    the vote, and straight lines across the frames in which it was hidden.
    """
    tracker = BoxTracker(settings)
    paths: dict[BoxTrack, list[tuple[int, Box]]] = {}
    previous = 0
    for number, frame in sorted(frames.items()):
        for _ in range(min(number - previous - 1, tracker.settings.memory_frames + 2)):
            tracker.step(())
        previous = number
        for track in tracker.step(frame.boxes, frame.appearances):
            if track.number or not online:
                paths.setdefault(track, []).append((number, track.box))
    rows = [
        Row(number, track.number, box)
        for track, path in paths.items()
        if track.number
        for number, box in (path if online else _filled(path))
    ]
    return sorted(rows)


def _filled(path: list[tuple[int, Box]]) -> Iterator[tuple[int, Box]]:
    yield path[0]
    for (start, before), (end, after) in pairwise(path):
        for number in range(start + 1, end):
            share = (number - start) / (end - start)
            left, top, width, height, confidence = (a + share * (b - a) for a, b in zip(before, after, strict=True))
            yield number, (left, top, width, height, confidence)
        yield end, after


def format_rows(rows: Iterable[Row]) -> str:
    return "".join("{},{},{:.2f},{:.2f},{:.2f},{:.2f},{:.2f},-1,-1,-1\n".format(*row[:2], *row.box) for row in rows)
