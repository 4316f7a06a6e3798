"""The lines above the first row of a delimited file: where they end, and what they call the columns."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import NamedTuple

from passline.dsl.units import find_unit
from passline.perception.signals import limits, names
from passline.perception.signals.numerals import looks_numeric
from passline.perception.signals.tables.dialect import About, Dialect
from passline.perception.signals.tables.text import TextFile

SEPARATORS = ",;\t|"
_STAMP = re.compile(r"(?=.{11,50}$).*[0-9].*[0-9][T_, ]+[0-9]{1,2}:[0-9]{2}.*")
_TIME_UNITS = (*names.SECONDS, "utc")


@dataclass(frozen=True)
class Heading:
    lines: int
    separator: str
    columns: list[str]
    dialect: Dialect = field(default_factory=Dialect)
    groups: Sequence[range] = ()
    """Where there are several time columns: each, and then the columns that it dates. Rows may then end early."""


class Top(NamedTuple):
    """The start of a file, and its likeliest row of names."""

    file: TextFile
    lines: list[str]
    header: Heading

    def rows(self, separator: str, after: int = 0) -> Iterator[tuple[int, list[str]]]:
        """The lines that are not blank, with their numbers. They go on beyond `lines`, for makers that write many."""
        lines = chain(self.lines[after:], self._further_lines(max(after, len(self.lines))))
        for number, line in enumerate(lines, after + 1):
            if any(cells := split(line, separator)):
                yield number, cells

    def _further_lines(self, after: int) -> Iterator[str]:
        return islice(self.file.lines(after), limits.VENDOR_HEAD_LINES)

    @property
    def first_row(self) -> list[str]:
        return next(self.rows(self.header.separator, self.header.lines), (0, []))[1]


def split(line: str, separator: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    except csv.Error:
        return []


def find_header(head: list[str], time_column: str | None, expected: Collection[str]) -> Heading:
    """The first line that names a time column and something expected; failing that, the one that comes nearest."""
    times = {names.plain(time_column)} if time_column else {*names.TIME, *names.DATE}
    others = {*map(names.plain, expected), *names.VALUE, *names.TYPED_VALUES}
    best, best_fit = Heading(1, ",", []), (-1, 0)
    for number, line in enumerate(head, 1):
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            if best.columns and any(map(is_stamp, split(line.lstrip(separator)[:100], separator)[:1])):
                break
            cells = split(line, separator)
            # A title such as `Time,06:00` names one thing, and a row of samples none.
            naming = [] if cells and is_stamp(cells[0]) else cells[: limits.COLUMNS]
            spelled = {names.plain(cell) for cell in naming if any(map(str.isalpha, cell))}
            has_time = bool(spelled & times) or any(
                names.plain(names.split_unit(cell)[0]) in times for cell in cells[:2]
            )
            fit = (has_time + bool(spelled & others), len(spelled))
            if fit[0] == 2:
                return Heading(number, separator, cells)
            if fit > best_fit:
                best, best_fit = Heading(number, separator, cells), fit
            if separator not in line:
                break
    return best


def plain_heading(top: Top) -> Heading:
    """The row of names, and a row of units if one follows."""
    heading = top.header
    number, cells = next(top.rows(heading.separator, heading.lines), (0, []))
    if not are_units(cells):
        return heading
    about = {column: About(unit=bare_unit(unit)) for column, unit in zip(heading.columns, cells, strict=False)}
    return replace(heading, lines=number, dialect=Dialect(about=about))


def bare_unit(text: str) -> str:
    return text.strip("[]() -")


def are_units(cells: Sequence[str]) -> bool:
    units = list(map(bare_unit, cells))
    has_values = any(looks_numeric(cell) or cell[:2].isdigit() for cell in cells) or any(map(is_stamp, cells))
    return not has_values and ("-" in cells or any(find_unit(unit) or unit.lower() in _TIME_UNITS for unit in units))


def is_stamp(cell: str) -> bool:
    return _STAMP.fullmatch(cell) is not None


def fit_to_rows(heading: Heading, first_row: list[str]) -> Heading:
    """Allows for exporters that end either the header or each row with a separator."""
    columns = heading.columns
    if len(first_row) == len(columns) + 1 and not first_row[-1]:
        return replace(heading, columns=[*columns, ""])
    if first_row and len(first_row) == len(columns) - 1 and not columns[-1]:
        return replace(heading, columns=columns[:-1])
    return heading
