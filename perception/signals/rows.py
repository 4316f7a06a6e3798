"""A run of rows from one file, each of which knows the line that it came from."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from passline.perception.signals.arrow import Cells, Ints, pa, tidy
from passline.perception.signals.spec import RecordingError


class BadCell(Exception):
    """Raised by code that sees cells but not where they came from; `Origin.blame` adds the place."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(cause)
        self.index = index


@dataclass(frozen=True)
class Origin:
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

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, column: str) -> Cells:
        cells = self.table.column(column)
        return tidy(cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks())

    def take(self, indices: Ints) -> "Rows":
        return Rows(self.table.take(indices), self.lines[indices])

    def split(self, count: int) -> tuple["Rows", "Rows"]:
        return Rows(self.table.slice(0, count), self.lines[:count]), Rows(self.table.slice(count), self.lines[count:])

    def followed_by(self, other: "Rows") -> "Rows":
        return Rows(pa.concat_tables([self.table, other.table]), np.concatenate([self.lines, other.lines]))
