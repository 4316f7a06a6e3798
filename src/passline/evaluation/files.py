"""Reads a run's output and the truth it is held against."""

import csv
import gzip
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import lru_cache
from math import isfinite
from operator import itemgetter
from pathlib import Path
from sys import intern
from typing import NamedTuple, TypeVar

Record = TypeVar("Record")

_WHOLE_SECOND_S = 0.05  # rows further than this from a whole second have no truth to be compared with


class EvaluationError(ValueError):
    """A file is missing or can't be read. The message says which, where and why."""


class Place(NamedTuple):
    area: str
    state: str
    head_m: float | None
    tail_m: float | None
    slot: int | None
    confirmed: bool

    def matches(self, other: "Place") -> bool:
        """The same slot, or extents that share more than half of what they span together."""
        if self.area != other.area:
            return False
        if self.head_m is None or self.tail_m is None or other.head_m is None or other.tail_m is None:
            return self.slot is not None and self.slot == other.slot
        shared_m = min(self.head_m, other.head_m) - max(self.tail_m, other.tail_m)
        return 2 * shared_m > max(self.head_m, other.head_m) - min(self.tail_m, other.tail_m)


class Alarm(NamedTuple):
    time: float
    kind: str
    subject: str
    area: str
    position_m: float | None
    slot: int | None


class Anomaly(NamedTuple):
    start: float
    end: float
    kind: str
    subject: str


Picture = dict[str, Place]  # the line at one second, by piece


def read_pictures(folder: Path) -> dict[int, Picture]:
    @lru_cache(maxsize=4096)  # most pieces lie where they lay a second before
    def place_of(area: str, state: str, head_m: str, tail_m: str, slot: str, identity: str) -> Place:
        ends = _number(head_m), _number(tail_m)
        return Place(intern(area), intern(state), *ends, _slot(slot), identity == "confirmed")

    def parse(time: str, piece: str, *place: str) -> tuple[int | None, str, Place]:
        return _whole_second(time), intern(piece), place_of(*place)

    pictures: dict[int | None, Picture] = defaultdict(dict)
    columns = "time piece area state head_m tail_m slot"
    for second, piece, place in _read(folder / "positions.csv", columns, parse, optional="identity"):
        pictures[second][piece] = place
    return {second: pictures[second] for second in sorted(second for second in pictures if second is not None)}


def read_alarms(folder: Path) -> list[Alarm]:
    def parse(time: str, kind: str, subject: str, area: str, position_m: str, slot: str) -> Alarm:
        return Alarm(_time(time), kind, subject, area, _number(position_m), _slot(slot))

    alarms = _read(folder / "alarms.csv", "time kind subject", parse, optional="area position_m slot")
    return sorted(alarms, key=lambda alarm: alarm.time)


def read_anomalies(folder: Path) -> list[Anomaly]:
    def parse(start: str, end: str, kind: str, subject: str) -> Anomaly:
        return Anomaly(_time(start), _time(end), kind, subject)

    return list(_read(folder / "anomalies.csv", "start end kind subject", parse))


def read_fates(path: Path) -> dict[str, str]:
    """Only those that are known."""
    rows = _read(path, "piece fate", lambda piece, fate: (piece, fate))
    return {piece: fate for piece, fate in rows if fate not in ("", "unknown")}


def _read(path: Path, columns: str, parse: Callable[..., Record], optional: str = "") -> Iterator[Record]:
    """`parse` is given a row's cells in those columns. One that the row or the file lacks is empty."""
    packed = path.with_name(f"{path.name}.gz")
    if not path.is_file() and not packed.is_file():
        raise EvaluationError(f"there is no {path.name} in {path.parent}")
    found, opener = (path, open) if path.is_file() else (packed, gzip.open)
    with opener(found, "rt", encoding="utf-8-sig", newline="") as file:
        rows = csv.reader(file)
        try:
            header = next(rows, [])
            if lacking := [column for column in columns.split() if column not in header]:
                raise ValueError(f"there is no column {', '.join(lacking)}")
            wanted, blanks = f"{columns} {optional}".split(), [""] * len(header)
            cells = itemgetter(*(header.index(column) if column in header else -1 for column in wanted))
            for row in filter(None, rows):
                yield parse(*cells(row + blanks))
        except (ValueError, OSError, EOFError, csv.Error, zlib.error) as error:
            raise EvaluationError(f"{found}:{max(1, rows.line_num)}: {error}") from error


@lru_cache(maxsize=16)
def _whole_second(text: str) -> int | None:
    time = _time(text)
    return round(time) if abs(time - round(time)) < _WHOLE_SECOND_S else None


def _time(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"{text!r} is not an ISO 8601 time") from None
    if moment.tzinfo is None:
        raise ValueError(f"the time {text} has no zone")
    return moment.timestamp()


def _number(text: str) -> float | None:
    if not text:
        return None
    try:
        if isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise ValueError(f"{text!r} is not a number")


def _slot(text: str) -> int | None:
    number = _number(text)
    return None if number is None else round(number)
