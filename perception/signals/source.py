"""One file as chunks of timed rows, with a count of those that came too late."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Literal, Protocol

import numpy as np

from passline.perception.signals import limits
from passline.perception.signals.arrow import Cells, Mask
from passline.perception.signals.numerals import Numerals
from passline.perception.signals.rows import Rows, TimedRows
from passline.perception.signals.sorting import sorted_by_time
from passline.perception.signals.spec import FileFormat, RecordingError
from passline.perception.signals.tables import Table
from passline.perception.signals.times.column import TimeColumn, find_time_columns
from passline.perception.signals.times.reading import SECOND_US

_DAWN_US = -(1 << 62)
_FEWEST_LATE_ROWS_IN_AN_UNSORTED_FILE = 10
_STEPS_BACK_FOR_ONE_ON = 3


class Selection(Protocol):
    """The part of a file that its reader wants."""

    @property
    def columns(self) -> Sequence[str]: ...

    def needed(self, rows: Rows) -> Mask:
        """The rows that hold something wanted. Nothing in the others is judged."""

    def numeric_cells(self, rows: Rows) -> Iterator[Cells]:
        """The wanted cells that should be numbers."""

    def goes_tag_by_tag(self, rows: Rows) -> bool:
        """Whether each tag's rows stand together."""


class Source:
    def __init__(self, table: Table, selection: Selection, file_format: FileFormat) -> None:
        self.origin = table.origin
        self.dialect = table.dialect
        self.is_local = False
        """Whether any time read so far rests on the declared zone."""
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
        """The needed rows that are not late. They come in the file's order, unless that is not by time."""
        order = self._order
        chunk_bytes = min(chunk_bytes, limits.CHUNK_BYTES_A_COLUMN * max(4, len(self._table.columns)))
        if order == "by time":
            chunks = self._timed_chunks(chunk_bytes, newest_first=False)
        else:  # nothing is tracked meanwhile, so large chunks would only be left with the allocator
            unsorted = self._timed_chunks(min(chunk_bytes, limits.SEARCH_BYTES), order == "newest first")
            chunks = sorted_by_time((timed for timed, _ in unsorted), order == "newest first")
        needed_rows = 0
        for timed, self.progress in chunks:
            needed_rows += len(timed.rows)
            yield timed.where(~self._late(timed))
        self.progress = 1.0
        if self.late_rows >= _FEWEST_LATE_ROWS_IN_AN_UNSORTED_FILE and self.late_rows > needed_rows / 2:
            raise RecordingError(
                f"{self.first_late}: the file is not in time order: {self.late_rows:,} of {needed_rows:,} rows, from "
                f"this one on, are over {self._format.reorder_s:g} s older than a row above them. "
                "Sort it by time, oldest first, or allow more, as in `time disorder 60 s`."
            )

    @cached_property
    def _order(self) -> Literal["by time", "newest first", "other"]:
        """As the top of the file shows it."""
        for rows, _ in islice(self._table.chunks(self._columns, limits.ORDER_BYTES), 1):
            times = TimeColumn(self._table, self._time_columns, replace(self._format, zone="UTC"), self.numerals)
            times_us, valid = times.read(rows, np.zeros(len(rows), bool))
            times_us = times_us[valid]
            steps_us = np.diff(times_us)
            if (steps_us < 0).sum() > _STEPS_BACK_FOR_ONE_ON * (steps_us > 0).sum():
                return "newest first"
            late = (times_us < np.maximum.accumulate(times_us) - self._reorder_us).sum()
            is_shuffled = late >= _FEWEST_LATE_ROWS_IN_AN_UNSORTED_FILE and late > len(times_us) / 2
            if is_shuffled or self._selection.goes_tag_by_tag(rows.take(np.flatnonzero(valid))):
                return "other"
        return "by time"

    def _timed_chunks(self, chunk_bytes: int, newest_first: bool) -> Iterator[tuple[TimedRows, float]]:
        times = TimeColumn(self._table, self._time_columns, self._format, self.numerals, newest_first)
        for rows, progress in self._table.chunks(self._columns, chunk_bytes):
            needed = self._selection.needed(rows) & ~times.repeats_header(rows)
            times_us, valid = times.read(rows, needed)
            self.is_local = times.is_local
            if valid.any():
                self.rows += int(valid.sum())
                so_far_us = _DAWN_US if self.last_time_us is None else self.last_time_us
                self.last_time_us = int(times_us[valid].max(initial=so_far_us))
            yield TimedRows(rows, times_us).where(needed), progress

    def _late(self, timed: TimedRows) -> Mask:
        newest_us = np.maximum(np.maximum.accumulate(timed.times_us), self._newest_us)
        late: Mask = timed.times_us < newest_us - self._reorder_us
        self._newest_us = int(newest_us.max(initial=self._newest_us))
        if late.any():
            self.late_rows += int(late.sum())
            self.first_late = self.first_late or self.origin.place(int(timed.rows.lines[np.argmax(late)]))
        return late

    def _all_numeric_cells(self) -> Iterator[Cells]:
        for rows, _ in self._table.chunks(self._columns, limits.SEARCH_BYTES):
            yield rows[self._time_columns[-1]]
            yield from self._selection.numeric_cells(rows)
