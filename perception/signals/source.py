"""One file as chunks of timed rows, with a count of those that came too late."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from passline.perception.signals import limits
from passline.perception.signals.arrow import Cells, Ints, Mask
from passline.perception.signals.numerals import Numerals
from passline.perception.signals.rows import Rows
from passline.perception.signals.spec import FileFormat, RecordingError
from passline.perception.signals.tables import Table
from passline.perception.signals.times.column import TimeColumn, find_time_columns
from passline.perception.signals.times.reading import SECOND_US

_DAWN_US = -(1 << 62)
_FEWEST_LATE_ROWS_IN_AN_UNSORTED_FILE = 10


class Selection(Protocol):
    """The part of a file that its reader wants."""

    @property
    def columns(self) -> Sequence[str]: ...

    def needed(self, rows: Rows) -> Mask:
        """The rows that hold something wanted. Nothing in the others is judged."""

    def numeric_cells(self, rows: Rows) -> Iterator[Cells]:
        """The wanted cells that should be numbers."""


@dataclass(frozen=True)
class TimedRows:
    rows: Rows
    times_us: Ints

    def take(self, indices: Ints) -> "TimedRows":
        return TimedRows(self.rows.take(indices), self.times_us[indices])


class Source:
    def __init__(self, table: Table, selection: Selection, file_format: FileFormat) -> None:
        self.origin = table.origin
        self.size_bytes = table.origin.path.stat().st_size
        self._table = table
        self._selection = selection
        self._format = file_format
        self._reorder_us = round(file_format.reorder_s * SECOND_US)
        self._time_columns = find_time_columns(table, file_format)
        self._columns = list(dict.fromkeys([*self._time_columns, *selection.columns]))
        declared_mark = file_format.decimal if table.localized else None
        self.numerals = Numerals(declared_mark, table.suggests_point, self._all_numeric_cells)
        self.rewind()

    def rewind(self) -> None:
        self.progress = 0.0
        self.rows = 0
        self.late_rows = 0
        self.first_late: str | None = None
        self.last_time_us: int | None = None
        self._newest_us = _DAWN_US

    @property
    def horizon_us(self) -> int:
        """No row that is still to come is older than this."""
        return self._newest_us - self._reorder_us

    def earliest_us(self) -> float:
        """No row of the file is older than this. Leaves the file closed, so that there may be thousands."""
        first = next((timed for timed in self.chunks(limits.SEARCH_BYTES) if len(timed.rows)), None)
        self.rewind()
        return math.inf if first is None else int(first.times_us[0]) - self._reorder_us

    def chunks(self, chunk_bytes: int) -> Iterator[TimedRows]:
        """The needed rows that are not late, in the file's order."""
        times = TimeColumn(self._table, self._time_columns, self._format, self.numerals)
        needed_rows = 0
        for rows, progress in self._table.chunks(self._columns, chunk_bytes):
            self.progress = progress
            needed = self._selection.needed(rows) & ~times.repeats_header(rows)
            times_us, valid = times.read(rows, needed)
            if valid.any():
                self.rows += int(valid.sum())
                so_far_us = _DAWN_US if self.last_time_us is None else self.last_time_us
                self.last_time_us = int(times_us[valid].max(initial=so_far_us))
            needed_rows += int(needed.sum())
            wanted = needed & ~self._late(rows, times_us, needed)
            timed = TimedRows(rows, times_us)
            yield timed if wanted.all() else timed.take(np.flatnonzero(wanted))
        self.progress = 1.0
        if self.late_rows >= _FEWEST_LATE_ROWS_IN_AN_UNSORTED_FILE and self.late_rows > needed_rows / 2:
            raise RecordingError(
                f"{self.first_late}: the file is not in time order: {self.late_rows:,} of {needed_rows:,} rows, from "
                f"this one on, are over {self._format.reorder_s:g} s older than a row above them. "
                "Sort it by time, oldest first, or allow more, as in `time disorder 60 s`."
            )

    def _late(self, rows: Rows, times_us: Ints, needed: Mask) -> Mask:
        newest_us = np.maximum(np.maximum.accumulate(np.where(needed, times_us, _DAWN_US)), self._newest_us)
        late: Mask = needed & (times_us < newest_us - self._reorder_us)
        self._newest_us = int(newest_us.max(initial=self._newest_us))
        if late.any():
            self.late_rows += int(late.sum())
            self.first_late = self.first_late or self.origin.place(int(rows.lines[np.argmax(late)]))
        return late

    def _all_numeric_cells(self) -> Iterator[Cells]:
        for rows, _ in self._table.chunks(self._columns, limits.SEARCH_BYTES):
            yield rows[self._time_columns[-1]]
            yield from self._selection.numeric_cells(rows)
