"""A run's SQLite file: the line's text, its inputs, and the whole trace. docs/results.md describes the tables."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from passline.dsl.diagnostics import suggest
from passline.engine.trace import NEWS, Change, Entry, Firing, Site, Trigger
from passline.explanation import UnknownPiece

if TYPE_CHECKING:
    from passline.line import Line

FILE_NAME = "run.sqlite"
APPLICATION_ID = 0x50534C4E  # "PSLN"
FORMAT_VERSION = 1

_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
PRAGMA journal_mode = OFF;  -- the file takes its name only once it is whole
PRAGMA synchronous = OFF;
CREATE TABLE run (line TEXT, rules_version TEXT, zone TEXT);
CREATE TABLE sources (file TEXT, text TEXT);
CREATE TABLE signals (id INTEGER PRIMARY KEY, name TEXT, tag TEXT);
CREATE TABLE samples (time REAL, signal INTEGER REFERENCES signals, value);
CREATE TABLE frames (time REAL, camera TEXT, boxes TEXT);
CREATE TABLE sites (id INTEGER PRIMARY KEY, rule TEXT, layer INTEGER, file TEXT, line INTEGER, labels TEXT);
CREATE TABLE firings (id INTEGER PRIMARY KEY, time REAL, site INTEGER REFERENCES sites, cause INTEGER, matched TEXT);
CREATE TABLE changes (firing INTEGER REFERENCES firings, kind TEXT, piece INTEGER, subject TEXT, detail TEXT);
CREATE VIEW events AS
    SELECT row_number() OVER (ORDER BY changes.rowid) AS sequence, time, kind, subject, piece, detail, rule
    FROM changes JOIN firings ON firing = firings.id JOIN sites ON site = sites.id
    WHERE kind IN ({", ".join(f"'{kind}'" for kind in sorted(NEWS))});
"""


class StoreError(Exception):
    """A folder has no result that this version can read."""


def _encode(value: Any) -> str:
    return orjson.dumps(value, default=tuple).decode()


class StoreWriter:
    def __init__(self, folder: Path, line: "Line", sites: Sequence[Site]) -> None:
        self._db = db = sqlite3.connect(folder / FILE_NAME)
        db.executescript(_SCHEMA)
        db.execute("INSERT INTO run VALUES (?, ?, ?)", (line.name, line.version, line.plant.files.zone))
        db.executemany("INSERT INTO sources VALUES (?, ?)", [(source.name, source.text) for source in line.sources])
        signals = [(index, signal.name, signal.tag) for index, signal in enumerate(line.plant.signals.values())]
        db.executemany("INSERT INTO signals VALUES (?, ?, ?)", signals)
        db.executemany(
            "INSERT INTO sites VALUES (?, ?, ?, ?, ?, ?)", [(*site[:5], _encode(site.labels)) for site in sites]
        )

    def samples(self, rows: Iterable[tuple[float, int, object]]) -> None:
        self._db.executemany("INSERT INTO samples VALUES (?, ?, ?)", rows)

    def frames(self, frames: Iterable[tuple[float, str, Sequence[object]]]) -> None:
        rows = [(stamp, camera, _encode(boxes) if boxes else "[]") for stamp, camera, boxes in frames]
        self._db.executemany("INSERT INTO frames VALUES (?, ?, ?)", rows)

    def firings(self, firings: Sequence[Firing]) -> None:
        rows = [
            (f.number, f.time, f.site.number, f.cause and f.cause.number, _encode((f.trigger, f.values)))
            for f in firings
        ]
        self._db.executemany("INSERT INTO firings VALUES (?, ?, ?, ?, ?)", rows)
        changes = [
            (f.number, kind, key, subject, _encode(detail)) for f in firings for kind, key, subject, detail in f.changes
        ]
        self._db.executemany("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", changes)

    def finish(self) -> None:
        self._db.execute("CREATE INDEX changes_by_piece ON changes (piece)")
        self._db.commit()

    def close(self) -> None:
        self._db.close()


class StoreReader:
    def __init__(self, folder: Path) -> None:
        path = folder / FILE_NAME if not folder.is_file() else folder
        if not path.is_file():
            raise StoreError(f"{folder} has no {FILE_NAME}: give the folder that `passline run --out` wrote")
        self._db = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
        try:
            self.zone: str | None = self._open(path)
        except sqlite3.DatabaseError as error:
            self._db.close()
            raise StoreError(f"{path} is damaged, or is not a result of Passline: {error}") from None
        self._firings: dict[int, Firing] = {}

    def _open(self, path: Path) -> Any:
        if self._one("PRAGMA application_id") != APPLICATION_ID:
            raise sqlite3.DatabaseError("another program wrote it")
        if (version := self._one("PRAGMA user_version")) > FORMAT_VERSION:
            self._db.close()
            raise StoreError(f"{path} has format {version}, from a later Passline: upgrade to read it")
        self._sites = {
            number: Site(number, rule, layer, file, line, tuple(map(tuple, orjson.loads(labels))))
            for number, rule, layer, file, line, labels in self._db.execute("SELECT * FROM sites")
        }
        return self._one("SELECT zone FROM run")

    def close(self) -> None:
        self._db.close()

    def _one(self, query: str, *parameters: object) -> Any:
        row = self._db.execute(query, parameters).fetchone()
        return row[0] if row else None

    def span(self) -> tuple[float, float]:
        first, last = self._db.execute("SELECT min(time), max(time) FROM firings").fetchone()
        return first or 0.0, last or 0.0

    def history(self, name: str, until: float) -> list[Entry]:
        """The changes up to `until` of the piece that bore that name then, or else of the first to bear it later."""
        found = "SELECT piece FROM changes JOIN firings ON firing = id WHERE subject = ? AND piece IS NOT NULL"
        key = self._one(f"{found} AND time <= ? ORDER BY firing DESC LIMIT 1", name, until)
        key = key or self._one(f"{found} ORDER BY firing LIMIT 1", name)
        if key is None:
            names = [row[0] for row in self._db.execute("SELECT DISTINCT subject FROM changes WHERE piece IS NOT NULL")]
            raise UnknownPiece(f"the run has no piece called {name}. {suggest(name, names)}".strip())
        entries = [entry for entry in self._changes(key) if entry[0].time <= until]
        if not entries:
            raise UnknownPiece(f"{name} was not on the line yet at that time")
        return entries

    def _changes(self, key: int) -> Iterator[Entry]:
        query = "SELECT firing, kind, subject, detail FROM changes WHERE piece = ? ORDER BY rowid"
        for number, kind, subject, detail in self._db.execute(query, (key,)).fetchall():
            yield self._firing(number), Change(kind, key, subject, orjson.loads(detail))

    def _firing(self, number: int) -> Firing:
        if number not in self._firings:
            _, time, site, cause, matched = self._db.execute("SELECT * FROM firings WHERE id = ?", (number,)).fetchone()
            trigger, values = orjson.loads(matched)
            earlier = self._firing(cause) if cause else None
            self._firings[number] = Firing(number, time, self._sites[site], Trigger(*trigger), values, earlier)
        return self._firings[number]
