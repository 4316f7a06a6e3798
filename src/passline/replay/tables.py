"""The tables that a finished run and a live line's journal have in common. docs/results.md describes them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import orjson

from passline.dsl.values import kind_of
from passline.engine.trace import NEWS, Firing

if TYPE_CHECKING:
    from passline.engine.views import Piece
    from passline.line import Line

RUN_FILE, JOURNAL_FILE = "run.sqlite", "journal.sqlite"
APPLICATION_ID = 0x50534C4E  # "PSLN"
FORMAT_VERSION = 2
NAMING = "kind IN ('created', 'renamed', 'correction')"  # the changes in which a piece may take a name

SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE run (line TEXT, rules_version TEXT, zone TEXT, plant TEXT, started REAL, ended REAL, every_s REAL);
CREATE TABLE sources (file TEXT, text TEXT, version TEXT, standard INTEGER);
CREATE TABLE signals (id INTEGER PRIMARY KEY, name TEXT UNIQUE, tag TEXT);
CREATE TABLE sites (
    id INTEGER PRIMARY KEY, rule TEXT, layer INTEGER, file TEXT, line INTEGER, labels TEXT, version TEXT
);
CREATE TABLE firings (id INTEGER PRIMARY KEY, time REAL, site INTEGER REFERENCES sites, cause INTEGER, matched TEXT);
CREATE TABLE changes (
    firing INTEGER REFERENCES firings, kind TEXT, piece INTEGER, subject TEXT, detail TEXT, sequence INTEGER,
    number INTEGER PRIMARY KEY
);
CREATE TABLE positions (
    time REAL, piece INTEGER, name TEXT, area TEXT, state TEXT, head_m REAL, tail_m REAL, slot INTEGER, identity TEXT,
    sd_m REAL, held INTEGER
);
CREATE VIEW events AS
    SELECT sequence, time, kind, subject, piece, detail, rule, version
    FROM changes JOIN firings ON firing = firings.id JOIN sites ON site = sites.id WHERE sequence IS NOT NULL;
"""
BY_PIECE = "CREATE INDEX changes_by_piece ON changes (piece)"
ADD_SOURCES = "INSERT INTO sources VALUES (?, ?, ?, ?)"
ADD_SITES = "INSERT INTO sites VALUES (?, ?, ?, ?, ?, ?, ?)"
ADD_FIRINGS = "INSERT INTO firings VALUES (?, ?, ?, ?, ?)"
ADD_CHANGES = "INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, NULL)"
ADD_POSITIONS = "INSERT INTO positions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"

Row = tuple[Any, ...]


class StoreError(Exception):
    """A store can't be opened, read or written."""


def encode(value: Any) -> str:
    return orjson.dumps(value, default=_as_plain).decode()


def _as_plain(value: Any) -> Any:
    return float(value) if isinstance(value, float) else tuple(value)


def run_row(line: "Line") -> Row:
    """With the plant as data, so that a reader need not compile the line."""
    plant, attributes = line.plant, line.program.attributes.get("piece", {})
    described = {
        "equipment": [{"kind": kind_of(item).name, **asdict(item)} for item in plant.equipment.values()],
        "states": list(plant.transitions),
        "fates": sorted(plant.fates),
        "attributes": {
            name: {
                "unit": each.unit,
                "initial": each.initial / each.scale if type(each.initial) is float else each.initial,
            }
            for name, each in attributes.items()
            if each.exported
        },
    }
    return line.name, line.version, plant.files.zone, encode(described)


def source_rows(line: "Line") -> list[Row]:
    version = line.version
    return [(source.name, source.text, version, source.standard) for source in line.sources]


def firing_rows(firings: Sequence[Firing], first_site: int = 0) -> list[Row]:
    """A trigger is sliced to a plain tuple, which orjson takes without calling back."""
    return [
        (f.number, f.time, first_site + f.site.number, f.cause and f.cause.number, encode((f.trigger[:], f.values)))
        for f in firings
    ]


def change_rows(firings: Sequence[Firing], sequence: Iterator[int]) -> list[Row]:
    return [
        (firing.number, kind, key, subject, encode(detail), next(sequence) if kind in NEWS else None)
        for firing in firings
        for kind, key, subject, detail in firing.changes
    ]


class PositionRows:
    """A row for each piece that has changed or gone, and for all of them once a minute."""

    def __init__(self) -> None:
        self._written: dict[int, Piece] = {}
        self._minute: float | None = None

    def at(self, time: float, pieces: Iterable["Piece"]) -> list[Row]:
        before, self._written = self._written, {piece.key: piece for piece in pieces}
        is_whole, self._minute = time // 60 != self._minute, time // 60
        rows: list[Row] = [
            (time, key, *piece[:9])
            for key, piece in self._written.items()
            if before.pop(key, None) is not piece or is_whole
        ]
        return rows + [(time, key, piece.name, *[None] * 8) for key, piece in before.items()]
