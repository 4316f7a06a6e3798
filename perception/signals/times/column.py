"""Finds a file's time column and reads it, however it is written."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from passline.dsl.units import TIME, find_unit
from passline.perception.signals import limits, names
from passline.perception.signals.arrow import Cells, Ints, Mask, as_text, is_text, mask, pa, pc, text_cell
from passline.perception.signals.numerals import Numerals, looks_numeric
from passline.perception.signals.rows import Rows
from passline.perception.signals.spec import FileFormat, RecordingError
from passline.perception.signals.tables import Table
from passline.perception.signals.tables.dialect import About
from passline.perception.signals.times.counts import Counts
from passline.perception.signals.times.reading import SECOND_US, Reading
from passline.perception.signals.times.stamps import Stamps
from passline.perception.signals.times.zones import WallClock

# The years 1900 to 2200, in which a float of seconds still tells every microsecond apart.
_EARLIEST_US, _LATEST_US = -2_208_988_800 * SECOND_US, 7_258_118_400 * SECOND_US


def find_time_columns(table: Table, file_format: FileFormat) -> list[str]:
    """The time column, after the date column if there is one."""
    if table.dialect.time_column:
        return [table.dialect.time_column]
    path, declared = table.origin.path, file_format.time_column
    header = names.Header(path, table.columns)
    dates = names.usual(table.columns, names.DATE)[:1]
    if declared:
        column = header.find(declared)
        if column is None:
            hint = names.did_you_mean(declared, table.columns)
            raise RecordingError(f'{path}: there is no column "{declared}"{hint}. Check `time column`.')
        times = [column]
    else:
        with_units = [name for name in table.columns if names.plain(names.split_unit(name)[0]) in names.TIME]
        times = names.usual(table.columns, names.TIME) or with_units or dates
    if len(times) != 1:
        cause = "the time could be in any of" if times else "no time column was found among"
        raise RecordingError(
            f'{path}: {cause} {names.listed(times or table.columns)}. Name it, as in `time column "timestamp"`.'
        )
    return times if dates == times else dates + times


def _stated_unit_s(table: Table, column: str) -> float | None:
    """Days are left to be declared, since they are seldom counted from 1970."""
    stated = table.dialect.about.get(column, About()).unit or names.split_unit(column)[1]
    unit = find_unit("s" if stated.lower() in names.SECONDS else stated)
    return unit.scale if unit and unit.dimension == TIME and stated != "days" else None


class TimeColumn:
    """One pass over one file's times, in the file's order."""

    def __init__(
        self, table: Table, columns: list[str], file_format: FileFormat, numerals: Numerals, newest_first: bool = False
    ) -> None:
        self._table = table
        self._columns = columns
        self._wall_clock = WallClock(file_format.zone, newest_first)
        self._stamps = Stamps(file_format.date_order, self._all_stamps)
        file_format = replace(file_format, unit_s=file_format.unit_s or _stated_unit_s(table, columns[-1]))
        self._counts = Counts(file_format, table.dialect.counting, self._wall_clock.zone, numerals)
        self.is_local = bool(table.dialect.counting and table.dialect.counting.is_local)
        self._spelling: Stamps | Counts | None = None

    def read(self, rows: Rows, needed: Mask) -> tuple[Ints, Mask]:
        """The times, and which rows have one. A needed row without one is refused."""
        cells = self._cells(rows)
        written = mask(cells.is_valid())
        times_us, valid = np.zeros(len(rows), np.int64), written.copy()
        faults = [(~written, "is missing. Fill it in, or delete the row.")]
        if written.any():
            reading = self._read(cells.drop_null())
            times_us[written], valid[written] = reading.times_us, reading.valid
            for faulty, cause in reading.faults:
                spread = written.copy()
                spread[written] = faulty
                faults.append((spread, cause))
        if (needed & ~valid).any():
            row = int(np.argmax(needed & ~valid))
            cause = next(cause for faulty, cause in faults if faulty[row])
            shown = f"{names.quoted(as_text(cells[row : row + 1])[0].as_py())} " if written[row] else ""
            raise self._table.origin.error(int(rows.lines[row]), f"the time {shown}{cause}")
        return times_us, valid

    def repeats_header(self, rows: Rows) -> Mask:
        """Which rows are the header again, as in files joined end to end."""
        cells = rows[self._columns[-1]]
        return mask(pc.equal(cells, text_cell(self._columns[-1]))) if is_text(cells) else np.zeros(len(rows), bool)

    def _read(self, cells: Cells) -> Reading:
        if self._spelling is None:
            counted = looks_numeric(cells[0].as_py()) if is_text(cells) else not pa.types.is_timestamp(cells.type)
            self._spelling = self._counts if counted else self._stamps
        reading, local = self._spelling.read(cells)
        reading.refuse(
            (reading.times_us < _EARLIEST_US) | (reading.times_us > _LATEST_US),
            "is not within the years 1900 to 2200. Check it, and any unit and epoch declared with `time in`.",
        )
        if local.any():
            self.is_local = True
            self._wall_clock.to_utc(reading, local)
        return reading

    def _cells(self, rows: Rows) -> Cells:
        times = rows[self._columns[-1]]
        if len(self._columns) == 1 or not is_text(times):
            return times
        dated = pc.binary_join_element_wise(as_text(rows[self._columns[0]]), times, text_cell(" "))
        return pc.if_else(pc.match_substring_regex(times, "^[0-9]{1,2}:"), dated, times)

    def _all_stamps(self) -> Iterator[Cells]:
        for rows, _ in self._table.chunks(self._columns, limits.SEARCH_BYTES):
            yield self._cells(rows)
