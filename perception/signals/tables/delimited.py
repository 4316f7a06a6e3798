"""CSV and its relatives: cells parted by commas, semicolons, tabs or bars, under a header."""

import csv
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.csv as arrow_csv  # type: ignore[import-untyped]

from passline.perception.signals import limits, names
from passline.perception.signals.arrow import pa
from passline.perception.signals.rows import Rows
from passline.perception.signals.spec import FileFormat, RecordingError
from passline.perception.signals.tables.base import Table
from passline.perception.signals.tables.text import Lines, TextFile

_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class _HeaderLine:
    number: int
    separator: str
    cells: list[str]


class DelimitedTable(Table):
    has_empty_texts = False
    localized = True

    def __init__(self, text: TextFile, head: list[str], file_format: FileFormat, expected: Collection[str]) -> None:
        self._text = text
        self._header = _find_header(head, file_format, expected)
        self.suggests_point = self._header.separator == ","
        super().__init__(text.origin, _fit_to_rows(self._header, head))

    def chunks(self, columns: Sequence[str], chunk_bytes: int) -> Iterator[tuple[Rows, float]]:
        # Columns go by position, because the names of unused ones may be empty or repeated.
        position = {column: str(index) for index, column in enumerate(self.columns)}
        positions = [position[column] for column in columns]
        convert = arrow_csv.ConvertOptions(
            include_columns=positions,
            column_types=dict.fromkeys(positions, pa.string()),
            strings_can_be_null=True,
            null_values=[""],
            check_utf8=False,
        )
        for lines in self._text.chunks(chunk_bytes, skip_lines=self._header.number):
            rows = self._parse(lines, convert)
            yield Rows(rows.table.rename_columns(list(columns)), rows.lines), lines.progress

    def _parse(self, lines: Lines, convert: Any) -> Rows:
        blank: list[int] = []
        misfits: list[Any] = []

        def skip_if_blank(row: Any) -> str:
            if row.text.strip(f" \t\x1a{self._header.separator}"):
                misfits.append(row)
                return "error"
            blank.append(row.number - 1)
            return "skip"

        # Rows are numbered only when one thread reads them.
        read = arrow_csv.ReadOptions(
            column_names=list(map(str, range(len(self.columns)))), use_threads=False, block_size=len(lines.utf8) + 1
        )
        parse = arrow_csv.ParseOptions(
            delimiter=self._header.separator, ignore_empty_lines=False, invalid_row_handler=skip_if_blank
        )
        try:
            table = arrow_csv.read_csv(pa.BufferReader(lines.utf8), read, parse, convert)
        except pa.ArrowInvalid:
            self._refuse_open_quote(lines, misfits[0].number if misfits else lines.count)
            raise self._misfit(lines, misfits) from None
        # An open quote in the last line swallows no row, so the count does not show it.
        last_line = lines.utf8[lines.utf8.rfind(b"\n", 0, -1) + 1 :]
        if table.num_rows + len(blank) != lines.count or last_line.count(b'"') % 2:
            self._refuse_open_quote(lines, lines.count)
        return Rows(table, np.delete(np.arange(lines.first, lines.first + lines.count), blank))

    def _misfit(self, lines: Lines, misfits: list[Any]) -> RecordingError:
        if not misfits:
            return self.origin.error(lines.first, "the rows from here on are not a table. Is this a recording?")
        row = misfits[0]
        too_many = row.actual_columns > row.expected_columns
        return self.origin.error(
            lines.first + row.number - 1,
            f"{names.quoted(row.text)} has {row.actual_columns} cells, but the header has {row.expected_columns}. "
            + ("Put quotes around a value that holds the separator." if too_many else "Complete or delete the row."),
        )

    def _refuse_open_quote(self, lines: Lines, count: int) -> None:
        for number, line in enumerate(lines.utf8.decode().split("\n")[:count], lines.first):
            if '"' in line and len(list(csv.reader([line[:100_000], ""], delimiter=self._header.separator))) == 1:
                raise self.origin.error(
                    number, f"{names.quoted(line)} opens a quote and does not close it. A cell cannot span lines."
                )


def _split(line: str, separator: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    except csv.Error:
        return []


def _find_header(head: list[str], file_format: FileFormat, expected: Collection[str]) -> _HeaderLine:
    """The first line that names a time column and something expected; failing that, the one that comes nearest."""
    times = {names.plain(file_format.time_column)} if file_format.time_column else {*names.TIME, *names.DATE}
    others = {*map(names.plain, expected), *names.VALUE}
    best, best_fit = _HeaderLine(1, ",", []), (-1, 0)
    for number, line in enumerate(head, 1):
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            cells = _split(line, separator)
            spelled = set(map(names.plain, cells[: limits.COLUMNS]))
            fit = (bool(spelled & times) + bool(spelled & others), len(spelled - {""}))
            if fit[0] == 2:
                return _HeaderLine(number, separator, cells)
            if fit > best_fit:
                best, best_fit = _HeaderLine(number, separator, cells), fit
    return best


def _fit_to_rows(header: _HeaderLine, head: list[str]) -> list[str]:
    """The header's cells, allowing for exporters that end either the header or each row with a separator."""
    first_row = next((cells for line in head[header.number :] if any(cells := _split(line, header.separator))), [])
    if len(first_row) == len(header.cells) + 1 and not first_row[-1]:
        return [*header.cells, ""]
    if first_row and len(first_row) == len(header.cells) - 1 and not header.cells[-1]:
        return header.cells[:-1]
    return header.cells
