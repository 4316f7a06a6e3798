"""A store as the console reads it: a finished run, or the journal of a line that is still running."""

import shutil
import tempfile
import threading
import weakref
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo

import orjson

from passline.console.ledger import Ledger
from passline.replay.store import StoreError, StoreReader

Table = Literal["positions", "frames", "firings", "changes", "inputs"]

_MOST_PIECES_OF_A_LIVE_LINE = 100_000


@dataclass(frozen=True)
class Reading:
    """One thread's look at the store."""

    store: StoreReader
    ledger: Ledger
    plant: dict[str, Any]
    start: float
    end: float
    every_s: float  # between two pictures
    chains: dict[int, Any] = field(default_factory=dict)  # those that have been worded, by their last firing

    @property
    def zone(self) -> tzinfo:
        return ZoneInfo(self.store.zone) if self.store.zone else UTC

    def equipment(self, kind: str) -> list[dict[str, Any]]:
        return [item for item in self.plant["equipment"] if item["kind"] == kind]

    def within(self, start: float, end: float) -> tuple[float, float]:
        """The part of that time which is on record."""
        start = min(max(start, self.start), self.end)
        return start, min(max(start, end), self.end)

    def rows(self, table: Table, start: float, end: float) -> tuple[int, int]:
        """The first and last rowid from `start` to `end`. Rows are in order of time, so no index is needed."""
        db = self.store.db
        time = "(SELECT time FROM firings WHERE id = firing)" if table == "changes" else "time"
        query = f"SELECT {time} FROM {table} WHERE rowid >= ? ORDER BY rowid LIMIT 1"
        (last,) = db.execute(f"SELECT coalesce(max(rowid), 0) FROM {table}").fetchone()

        def time_of(rowid: int) -> float:
            return float(db.execute(query, (rowid,)).fetchone()[0])

        rowids = range(1, last + 1)
        return 1 + bisect_left(rowids, start, key=time_of), bisect_left(rowids, True, key=lambda r: time_of(r) > end)


class Record:
    """Raises StoreError for a folder that can't be shown. Unless it `is_whole`, a live line's oldest are left out."""

    def __init__(self, folder: Path, is_whole: bool = False) -> None:
        self._lock = threading.Lock()
        with closing(StoreReader(folder)) as store:
            self.path = self._readable = store.path
            is_format_1 = store.db.execute("PRAGMA user_version").fetchone()[0] == 1
            self._made_again = self._complete(store) if is_format_1 else None
            most_pieces = _MOST_PIECES_OF_A_LIVE_LINE if store.is_live and not is_whole else None
            self._ledger = Ledger(self._plant_and_step(store)[0], most_pieces)

    def _complete(self, store: StoreReader) -> tuple[dict[str, Any], float]:
        """What the user has stored stays as it is."""
        from passline.console import format_1  # slow to import

        self._readable = Path(tempfile.mkdtemp(prefix="passline-"), store.path.name)
        weakref.finalize(self, shutil.rmtree, self._readable.parent, ignore_errors=True)
        return format_1.plant_of(store), format_1.copy_with_positions(store, self._readable)

    def _plant_and_step(self, store: StoreReader) -> tuple[dict[str, Any], float]:
        """A live line's plant changes with a reload."""
        plant, every_s = store.db.execute("SELECT plant, every_s FROM run").fetchone()
        if plant is None and not self._made_again:
            raise StoreError(f"{store.path} has no line yet: its tracker has not started")
        return self._made_again or (orjson.loads(plant), every_s)

    @contextmanager
    def reading(self) -> Iterator[Reading]:
        with closing(StoreReader(self._readable)) as store:
            with self._lock:
                store.db.execute("BEGIN")  # so that a live line's writes and pruning don't show halfway
                start, end = store.span()
                self._ledger.catch_up(store.db, start)
                if store.is_live:
                    self._ledger.catch_up_on_downtimes(store.db)
            plant, every_s = self._plant_and_step(store)
            yield Reading(store, self._ledger, plant, start, end, every_s)
