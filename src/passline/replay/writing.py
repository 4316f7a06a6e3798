"""Writing a finished run's SQLite file."""

import sqlite3
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, count
from pathlib import Path
from typing import Any

from passline.engine.trace import Firing, Site
from passline.engine.views import Piece
from passline.line import Line
from passline.replay import tables
from passline.replay.tables import Row, encode

_SCHEMA = f"""
PRAGMA journal_mode = OFF;  -- the file takes its name only once it is whole
PRAGMA synchronous = OFF;
{tables.SCHEMA}
CREATE TABLE samples (time REAL, signal INTEGER REFERENCES signals, value);
CREATE TABLE frames (time REAL, camera TEXT, boxes TEXT);
"""
_VALUES_AT_ONCE = 6000
_JOBS_AHEAD = 40


class StoreWriter:
    """Rows go in by the thousand and on a thread of their own, so that SQLite's share is done on another core.

    If the file can't be written, some later call raises OSError.
    """

    def __init__(self, folder: Path, line: Line, sites: Sequence[Site]) -> None:
        self._db = sqlite3.connect(folder / tables.RUN_FILE, check_same_thread=False)
        self._at_once = min(_VALUES_AT_ONCE, self._db.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER))
        self._thread, self._jobs = ThreadPoolExecutor(1), deque[Future[Any]]()
        self._waiting: dict[str, list[Any]] = defaultdict(list)  # by statement, the values of its rows end to end
        self._sequence, self._positions = count(1), tables.PositionRows()
        self._do(self._db.executescript, _SCHEMA)
        self._add("INSERT INTO run VALUES (?, ?, ?, ?, NULL, NULL, NULL)", [tables.run_row(line)])
        self._add(tables.ADD_SOURCES, tables.source_rows(line))
        signals = [(index, signal.name, signal.tag) for index, signal in enumerate(line.plant.signals.values())]
        self._add("INSERT INTO signals VALUES (?, ?, ?)", signals)
        self._add(tables.ADD_SITES, [(*site[:5], encode(site.labels), site.version) for site in sites])

    def samples(self, rows: Iterable[tuple[float, int, object]]) -> None:
        self._add("INSERT INTO samples VALUES (?, ?, ?)", rows)

    def frames(self, frames: Iterable[tuple[float, str, Sequence[object]]]) -> None:
        rows = [(stamp, camera, encode(boxes) if boxes else "[]") for stamp, camera, boxes in frames]
        self._add("INSERT INTO frames VALUES (?, ?, ?)", rows)

    def positions(self, time: float, pieces: Iterable[Piece]) -> None:
        self._add(tables.ADD_POSITIONS, self._positions.at(time, pieces))

    def firings(self, firings: Sequence[Firing]) -> None:
        self._add(tables.ADD_FIRINGS, tables.firing_rows(firings))
        self._add(tables.ADD_CHANGES, tables.change_rows(firings, self._sequence))

    def finish(self, started: float, ended: float, every_s: float) -> None:
        for statement, values in self._waiting.items():
            self._insert(statement, values)
        self._do(self._db.execute, "UPDATE run SET started = ?, ended = ?, every_s = ?", (started, ended, every_s))
        self._do(self._db.execute, tables.BY_PIECE)
        self._do(self._db.commit)
        self._wait(0)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._db.close()

    def _add(self, statement: str, rows: Iterable[Row]) -> None:
        values = self._waiting[statement]
        values += chain.from_iterable(rows)
        while len(values) >= self._at_once:
            size = self._at_once - self._at_once % statement.count("?")
            self._insert(statement, values[:size])
            del values[:size]

    def _insert(self, statement: str, values: list[Any]) -> None:
        if values:
            start, _, row = statement.partition("VALUES")
            self._do(self._db.execute, f"{start}VALUES{','.join([row] * (len(values) // row.count('?')))}", values)

    def _do(self, method: Callable[..., object], *arguments: object) -> None:
        self._jobs.append(self._thread.submit(_without_result, method, *arguments))
        self._wait(_JOBS_AHEAD)

    def _wait(self, jobs_left: int) -> None:
        """Also learns how those that are done have fared."""
        try:
            while self._jobs and (len(self._jobs) > jobs_left or self._jobs[0].done()):
                self._jobs.popleft().result()
        except sqlite3.OperationalError as error:
            raise OSError(f"{tables.RUN_FILE} can't be written: {error}") from error


def _without_result(method: Callable[..., object], *arguments: object) -> None:
    """A cursor uses the connection when it is let go, so it must not leave this thread."""
    method(*arguments)
