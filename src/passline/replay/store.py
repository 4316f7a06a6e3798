"""Reading a finished run's SQLite file, or a live line's journal."""

import math
import os
import sqlite3
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from passline.dsl.diagnostics import suggest
from passline.engine.trace import NEWS, Change, Entry, Firing, Site, Trigger
from passline.events import Event
from passline.explanation import UnknownPiece
from passline.replay import tables
from passline.replay.tables import StoreError as StoreError

_NAMES_SUGGESTED = 5000

# They hide the tables of the same names, for this connection alone.
_FORMAT_1_AS_TODAY = f"""
CREATE TEMP VIEW run AS SELECT *, NULL AS plant, (SELECT min(time) FROM firings) AS started,
    (SELECT max(time) FROM firings) AS ended, NULL AS every_s FROM main.run;
CREATE TEMP VIEW sources AS SELECT sources.*, rules_version AS version, file LIKE 'kb/%' AS standard
    FROM main.sources, main.run;
CREATE TEMP VIEW sites AS SELECT sites.*, rules_version AS version FROM main.sites, main.run;
CREATE TEMP VIEW events AS
    SELECT row_number() OVER (ORDER BY changes.rowid) AS sequence, time, kind, subject, piece, detail, rule, version
    FROM changes JOIN firings ON firing = firings.id JOIN temp.sites ON site = sites.id
    WHERE kind IN ({", ".join(f"'{kind}'" for kind in sorted(NEWS))});
"""


def check_format(db: sqlite3.Connection, path: Path) -> int:
    if db.execute("PRAGMA application_id").fetchone()[0] != tables.APPLICATION_ID:
        raise sqlite3.DatabaseError("another program wrote it")
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > tables.FORMAT_VERSION:
        raise StoreError(f"{path} has format {version}, from a later Passline: upgrade to read it")
    return version


def _store_file(folder: Path) -> Path:
    if folder.is_file():
        return folder
    found = [folder / name for name in (tables.RUN_FILE, tables.JOURNAL_FILE) if (folder / name).is_file()]
    if not found:
        raise StoreError(
            f"{folder} has no {tables.RUN_FILE}: give the folder that `passline run --out` wrote, or a store"
        )
    if len(found) > 1:
        raise StoreError(f"{folder} has both {found[0].name} and {found[1].name}: give the file that you mean")
    return found[0]


class StoreReader:
    """It never writes, and may be open while a tracker does."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.path = path = _store_file(Path(folder))
        self._sites: dict[int, Site] = {}
        self._firings: dict[int, Firing] = {}
        try:
            self.db = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
        except sqlite3.Error as error:
            raise StoreError(f"{path} can't be opened: {error}") from None
        try:
            if check_format(self.db, path) == 1:
                self.db.executescript(_FORMAT_1_AS_TODAY)
            self.zone: str | None = self._one("SELECT zone FROM run")
            self.is_live = bool(self._one("SELECT count(*) FROM sqlite_master WHERE name = 'inputs'"))
        except sqlite3.DatabaseError as error:
            self.close()
            raise StoreError(f"{path} is damaged, or is not a result of Passline: {error}") from None
        except StoreError:
            self.close()
            raise

    def close(self) -> None:
        self.db.close()

    def _one(self, query: str, *parameters: object) -> Any:
        row = self.db.execute(query, parameters).fetchone()
        return row[0] if row else None

    def span(self) -> tuple[float, float]:
        """Of a journal, the time for which it still has everything."""
        first, last = self.db.execute("SELECT started, ended FROM run").fetchone() or (None, None)
        if self.is_live:
            first = self._one("SELECT time FROM inputs ORDER BY id LIMIT 1") or first
            last = self._one("SELECT time FROM inputs ORDER BY id DESC LIMIT 1") or last
        return first or 0.0, last or 0.0

    def sources(self, version: str | None = None) -> dict[str, str]:
        """By file, the text of that version of the rules, or of the latest."""
        version = version or self._one("SELECT rules_version FROM run")
        return dict(self.db.execute("SELECT file, text FROM sources WHERE version = ?", (version,)))

    def events(self, after: int = 0, limit: int = -1) -> list[Event]:
        return list(islice(self.each_event(after), None if limit < 0 else limit))

    def each_event(self, after: int = 0, until: float = math.inf) -> Iterator[Event]:
        query = "SELECT * FROM events WHERE sequence > ? AND sequence <= ? ORDER BY sequence"
        for sequence, time, kind, subject, key, detail, rule, version in self.db.execute(query, (after, until)):
            yield Event(sequence, time, kind, subject, key, orjson.loads(detail), rule, version)

    def history(self, piece: str | int, until: float = math.inf) -> list[Entry]:
        """Its changes up to `until`. A name is that of the piece that bore it then, or of the first to do so later."""
        key = piece if isinstance(piece, int) else self._key_of(piece, until)
        entries = [entry for entry in self.changes_of(key) if entry[0].time <= until]
        if not entries:
            raise UnknownPiece(f"{piece} was not on the line yet at that time")
        return entries

    def _key_of(self, name: str, until: float) -> int:
        found = f"SELECT piece FROM changes JOIN firings ON firing = id WHERE subject = ? AND {tables.NAMING}"
        key: int | None = self._one(f"{found} AND time <= ? ORDER BY firing DESC LIMIT 1", name, until)
        key = key or self._one(f"{found} ORDER BY firing LIMIT 1", name)
        if key is None:
            recent = f"SELECT subject FROM changes WHERE {tables.NAMING} ORDER BY rowid DESC LIMIT {_NAMES_SUGGESTED}"
            names = {row[0] for row in self.db.execute(recent)}
            raise UnknownPiece(f"the run has no piece called {name}. {suggest(name, sorted(names))}".strip())
        return key

    def changes_of(self, key: int) -> Iterator[Entry]:
        query = "SELECT firing, kind, subject, detail FROM changes WHERE piece = ? ORDER BY rowid"
        for number, kind, subject, detail in self.db.execute(query, (key,)).fetchall():
            if firing := self._kept_firing(number):
                yield firing, Change(kind, key, subject, orjson.loads(detail))

    def firing(self, number: int) -> Firing:
        """With as much of the chain behind it as is still kept."""
        if firing := self._kept_firing(number):
            return firing
        raise LookupError(f"firing {number} is no longer kept")

    def _kept_firing(self, number: int) -> Firing | None:
        if number not in self._firings:
            row = self.db.execute("SELECT time, site, cause, matched FROM firings WHERE id = ?", (number,)).fetchone()
            if row is None:
                return None
            time, site, cause, matched = row
            trigger, values = orjson.loads(matched)
            earlier = self._kept_firing(cause) if cause else None
            self._firings[number] = Firing(number, time, self._site(site), Trigger(*trigger), values, earlier)
        return self._firings[number]

    def _site(self, number: int) -> Site:
        if number not in self._sites:
            _, rule, layer, file, line, labels, version = self.db.execute(
                "SELECT * FROM sites WHERE id = ?", (number,)
            ).fetchone()
            self._sites[number] = Site(
                number, rule, layer, file, line, tuple(map(tuple, orjson.loads(labels))), version
            )
        return self._sites[number]
