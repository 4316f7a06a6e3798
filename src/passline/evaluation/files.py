"""Reads a run's output and the truth it is held against."""

import csv
import gzip
import zlib
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import lru_cache
from math import isfinite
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
    def parse(row: dict[str, str]) -> tuple[float, str, Place]:
        ends, sure = (_number(row["head_m"]), _number(row["tail_m"])), row.get("identity") == "confirmed"
        place = Place(intern(row["area"]), intern(row["state"]), *ends, _slot(row["slot"]), sure)
        return _time(row["time"]), intern(row["piece"]), place

    pictures: dict[int, Picture] = {}
    for time, piece, place in _read(folder / "positions.csv", "time piece area state head_m tail_m slot", parse):
        if abs(time - round(time)) < _WHOLE_SECOND_S:
            pictures.setdefault(round(time), {})[piece] = place
    return dict(sorted(pictures.items()))


def read_alarms(folder: Path) -> list[Alarm]:
    def parse(row: dict[str, str]) -> Alarm:
        place = row.get("area", ""), _number(row.get("position_m", "")), _slot(row.get("slot", ""))
        return Alarm(_time(row["time"]), row["kind"], row["subject"], *place)

    return sorted(_read(folder / "alarms.csv", "time kind subject", parse), key=lambda alarm: alarm.time)


def read_anomalies(folder: Path) -> list[Anomaly]:
    def parse(row: dict[str, str]) -> Anomaly:
        return Anomaly(_time(row["start"]), _time(row["end"]), row["kind"], row["subject"])

    return list(_read(folder / "anomalies.csv", "start end kind subject", parse))


def read_fates(path: Path) -> dict[str, str]:
    """Only those that are known."""
    rows = _read(path, "piece fate", lambda row: (row["piece"], row["fate"]))
    return {piece: fate for piece, fate in rows if fate not in ("", "unknown")}


def _read(path: Path, columns: str, parse: Callable[[dict[str, str]], Record]) -> Iterator[Record]:
    packed = path.with_name(f"{path.name}.gz")
    if not path.is_file() and not packed.is_file():
        raise EvaluationError(f"there is no {path.name} in {path.parent}")
    found, opener = (path, open) if path.is_file() else (packed, gzip.open)
    with opener(found, "rt", encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file, restval="")
        try:
            if lacking := [column for column in columns.split() if column not in (rows.fieldnames or ())]:
                raise ValueError(f"there is no column {', '.join(lacking)}")
            yield from map(parse, rows)
        except (ValueError, OSError, EOFError, csv.Error, zlib.error) as error:
            raise EvaluationError(f"{found}:{max(1, rows.line_num)}: {error}") from error


@lru_cache(maxsize=16)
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
