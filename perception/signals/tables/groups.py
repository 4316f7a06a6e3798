"""A file with several time columns, as one table for each. Their times drift apart, so each is read at its own pace."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from passline.perception.signals import limits
from passline.perception.signals.arrow import mask
from passline.perception.signals.rows import Rows
from passline.perception.signals.spool import Spool, Ticket
from passline.perception.signals.tables.base import Table
from passline.perception.signals.tables.delimited import DelimitedTable

_TIME = "time of these columns"
_BYTES_A_ROW = 32


class _Shelves:
    """The file is parsed once, when it is first needed, however many groups it has."""

    def __init__(self, table: DelimitedTable, groups: Sequence[range]) -> None:
        self._table, self._groups = table, groups
        self._spool = Spool()
        self._tickets: dict[range, list[tuple[Ticket, float]]] = {}

    def chunks(self, group: range) -> Iterator[tuple[Rows, float]]:
        self._tickets = self._tickets or self._fill()
        return ((self._spool.get(ticket), progress) for ticket, progress in self._tickets[group])

    def _fill(self) -> dict[range, list[tuple[Ticket, float]]]:
        tickets: dict[range, list[tuple[Ticket, float]]] = {group: [] for group in self._groups}
        for rows, progress in self._table.chunks_at(range(self._groups[-1].stop), 2 * limits.CHUNK_BYTES):
            for group in self._groups:
                own = Rows(rows.table.select(group), rows.lines)
                has_value = np.any([mask(own[column].is_valid()) for column in own.table.column_names[1:]], axis=0)
                if has_value.any():
                    kept = own if has_value.all() else own.take(np.flatnonzero(has_value))
                    tickets[group].append((self._spool.put(kept), progress))
        return tickets


class _Group(Table):
    has_empty_texts = False
    localized = True

    def __init__(self, table: DelimitedTable, shelves: _Shelves, group: range) -> None:
        super().__init__(table.origin, [_TIME, *(table.columns[index] for index in group[1:])])
        self.dialect = replace(table.dialect, time_column=_TIME, is_wide=True)
        self.suggests_point = table.suggests_point
        self._shelves, self._group = shelves, group

    def chunks(self, columns: Sequence[str], chunk_bytes: int) -> Iterator[tuple[Rows, float]]:
        most = max(1, chunk_bytes // _BYTES_A_ROW)
        for rows, progress in self._shelves.chunks(self._group):
            table = rows.table.rename_columns(self.columns).select(columns)
            for first in range(0, len(rows), most):
                yield Rows(table.slice(first, most), rows.lines[first : first + most]), progress


def tables_of_groups(table: DelimitedTable, groups: Sequence[range]) -> list[Table]:
    shelves = _Shelves(table, groups)
    return [_Group(table, shelves, group) for group in groups]
