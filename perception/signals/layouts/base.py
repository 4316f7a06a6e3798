"""What every layout offers, and the qualifying columns that they all honour."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from passline.perception.signals import limits, names
from passline.perception.signals.arrow import Cells, Ints, Mask, distinct
from passline.perception.signals.rows import Rows
from passline.perception.signals.spec import Tag
from passline.perception.signals.tables import Table

Where = tuple[tuple[str, str], ...]


class Series(NamedTuple):
    """The samples of one tag in a run of rows. A null cell is a sample whose value is unknown."""

    signal: int
    rows: Ints
    cells: Cells
    position: int = 0
    """Orders the samples that share a row."""


class Layout(ABC):
    def __init__(self, table: Table, tags: Sequence[Tag]) -> None:
        self._table = table
        self._tags = tags
        about = table.dialect.about
        aliases = [(about[column].alias, column) for column in table.columns if column in about and about[column].alias]
        self._header = names.Header(table.origin.path, table.columns, aliases)
        qualifiers = {name: self._column(name) for tag in tags for name, _ in tag.where}
        self._qualifiers = {name: column for name, column in qualifiers.items() if column is not None}
        self.columns: list[str] = list(self._qualifiers.values())
        """The columns to read, besides the time."""
        self.possible = {signal for signal, tag in enumerate(tags) if all(qualifiers[name] for name, _ in tag.where)}
        """The signals that the header does not rule out."""
        self.found: set[int] = set()
        """The signals that the file is known to have."""
        self.tag_names: set[str] = set()
        self.qualifier_values: dict[str, set[str]] = {name: set() for name in self._qualifiers}
        """With `tag_names`, what the file does have: the stuff of hints."""

    @staticmethod
    @abstractmethod
    def fits(table: Table, tags: Sequence[Tag]) -> bool: ...

    @abstractmethod
    def needed(self, rows: Rows) -> Mask:
        """The rows that hold a sample of a wanted tag."""

    @abstractmethod
    def series(self, rows: Rows) -> Iterator[Series]:
        """The samples of each wanted tag that has any."""

    @abstractmethod
    def all_tags(self, times: Sequence[str]) -> Sequence[str]:
        """Every tag in the file, given its time columns. It may take a pass over the file."""

    def goes_tag_by_tag(self, rows: Rows) -> bool:
        return False

    def numeric_cells(self, rows: Rows) -> Iterator[Cells]:
        return (series.cells for series in self.series(rows) if self._tags[series.signal].kind != "text")

    def _column(self, name: str, taken: frozenset[str] = frozenset()) -> str | None:
        return self._header.find(name, taken) or (name if self._table.open_ended else None)

    def _qualified(self, rows: Rows) -> dict[Where, Mask]:
        """For each set of conditions on a possible tag, the rows that meet it."""
        columns = {name: distinct(rows[column]) for name, column in self._qualifiers.items()}
        for name, (texts, _) in columns.items():
            remember(self.qualifier_values[name], texts)
        meeting: dict[Where, Mask] = {}
        for where in {self._tags[signal].where for signal in self.possible}:
            meeting[where] = np.ones(len(rows), bool)
            for name, value in where:
                texts, codes = columns[name]
                meeting[where] &= codes == (texts.index(value) if value in texts else -1)
        return meeting


def remember(known: set[str], texts: Sequence[str]) -> None:
    if len(known) < limits.COLUMNS:
        known.update(filter(None, texts))
