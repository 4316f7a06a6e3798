"""A run of rows from one file, each of which knows the line that it came from."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from passline.perception.signals.arrow import Cells, Ints, Mask, pa, take, tidy
from passline.perception.signals.spec import RecordingError


class BadCell(Exception):
    """Raised by code that sees cells but not where they came from; `Origin.blame` adds the place."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(cause)
        self.index = index


class Origin(NamedTuple):
    path: Path
    unit: str = "line"

    def place(self, line: int) -> str:
        return f"{self.path}, {self.unit} {line}"

    def error(self, line: int, cause: str) -> RecordingError:
        return RecordingError(f"{self.place(line)}: {cause}")

    @contextmanager
    def blame(self, lines: Ints, subject: str = "") -> Iterator[None]:
        try:
            yield
        except BadCell as bad:
            raise self.error(int(lines[bad.index]), f"{subject} {bad}".lstrip()) from None


@dataclass(frozen=True)
class Rows:
    table: Any  # a pyarrow.Table
    lines: Ints
    _tidied: dict[str, Cells] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, column: str) -> Cells:
        if column not in self._tidied:
            cells = self.table.column(column)
            self._tidied[column] = tidy(cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks())
        return self._tidied[column]

    def take(self, indices: Ints) -> "Rows":
        return Rows(take(self.table, indices), self.lines[indices])


@dataclass(frozen=True)
class TimedRows:
    rows: Rows
    times_us: Ints

    @staticmethod
    def joined(parts: Sequence["TimedRows"]) -> "TimedRows":
        table = pa.concat_tables([part.rows.table for part in parts])
        lines = np.concatenate([part.rows.lines for part in parts])
        return TimedRows(Rows(table, lines), np.concatenate([part.times_us for part in parts]))

    def take(self, indices: Ints) -> "TimedRows":
        return TimedRows(self.rows.take(indices), self.times_us[indices])

    def where(self, wanted: Mask) -> "TimedRows":
        return self if wanted.all() else self.take(np.flatnonzero(wanted))

    def split(self, count: int) -> tuple["TimedRows", "TimedRows"]:
        table, lines, count = self.rows.table, self.rows.lines, min(count, len(self.rows))
        return (
            TimedRows(Rows(table.slice(0, count), lines[:count]), self.times_us[:count]),
            TimedRows(Rows(table.slice(count), lines[count:]), self.times_us[count:]),
        )
