"""A column a tag, and a row a moment. An empty cell is no sample."""

from collections.abc import Iterator, Sequence

import numpy as np

from passline.perception.signals import names
from passline.perception.signals.arrow import Cells, Mask, is_text, mask, pc, take, text_cell
from passline.perception.signals.layouts.base import Layout, Series
from passline.perception.signals.quality import only_good, vouched_for
from passline.perception.signals.rows import Rows
from passline.perception.signals.spec import Tag
from passline.perception.signals.tables import Table


class WideLayout(Layout):
    def __init__(self, table: Table, tags: Sequence[Tag]) -> None:
        super().__init__(table, tags)
        self._plainly_named = {names.plain(column): column for column in table.columns}
        taken = frozenset(tag.name for tag in tags)
        self._column_of = {
            signal: column for signal in sorted(self.possible) if (column := self._column(tags[signal].name, taken))
        }
        self.columns += self._column_of.values()
        self._qualities = {column: self._quality_of(column, taken) for column in self._column_of.values()}
        self.columns += [quality for qualities in self._qualities.values() for quality in qualities]
        self.possible = set(self._column_of)
        self.tag_names.update(table.columns)
        in_order = dict.fromkeys([*table.columns, *self._column_of.values()])
        self._position = {column: position for position, column in enumerate(in_order)}
        if not table.open_ended:
            self.found = {signal for signal in self.possible if not tags[signal].where}

    @staticmethod
    def fits(table: Table, tags: Sequence[Tag]) -> bool:
        return True

    def needed(self, rows: Rows) -> Mask:
        qualified = self._qualified(rows)
        needed = np.zeros(len(rows), bool)
        for signal, column in self._column_of.items():
            needed |= qualified[self._tags[signal].where] & self._filled(signal, rows[column])
            if needed.all():
                break
        return needed

    def series(self, rows: Rows) -> Iterator[Series]:
        qualified = self._qualified(rows)
        every_row = np.arange(len(rows))
        for signal, column in self._column_of.items():
            cells, where, sampled = rows[column], self._tags[signal].where, every_row
            if where or cells.null_count or self._may_be_empty(signal, cells):
                sampled = np.flatnonzero(qualified[where] & self._filled(signal, cells))
                cells = take(cells, sampled)
            if len(sampled):
                self.found.add(signal)
                if qualities := self._qualities[column]:
                    cells = only_good(cells, vouched_for(rows, sampled, qualities, self._table.origin))
                yield Series(signal, sampled, cells, self._position[column])

    def all_tags(self, times: Sequence[str]) -> Sequence[str]:
        columns = self._table.columns_of_values()
        qualities = [quality for column in columns for quality in self._quality_of(column, frozenset())]
        others = {"", *times, *qualities, *self._qualifiers.values()}
        return [column for column in columns if column not in others]

    def _quality_of(self, column: str, taken: frozenset[str]) -> list[str]:
        """`SPEED.Quality` for `SPEED`, or `Quality` for `Value`, unless the line has a signal of that name."""
        name = names.plain(column)
        wanted = (*names.QUALITY, *names.DOUBT) if name in names.VALUE else (f"{name}quality",)
        return [found for plain in wanted if (found := self._plainly_named.get(plain)) and found not in taken]

    def _filled(self, signal: int, cells: Cells) -> Mask:
        return mask(pc.not_equal(cells, text_cell("")) if self._may_be_empty(signal, cells) else cells.is_valid())

    def _may_be_empty(self, signal: int, cells: Cells) -> bool:
        """An empty text is a value for a text tag, and no sample for any other."""
        return self._table.has_empty_texts and is_text(cells) and self._tags[signal].kind != "text"
