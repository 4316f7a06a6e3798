"""A row a sample: time, tag, value and perhaps quality."""

from collections.abc import Iterator, Sequence

import numpy as np

from passline.perception.signals import names
from passline.perception.signals.arrow import Cells, Ints, Mask, distinct, is_text, pa, pc
from passline.perception.signals.layouts.base import Layout, Series, remember
from passline.perception.signals.quality import is_good
from passline.perception.signals.rows import Rows
from passline.perception.signals.spec import Tag
from passline.perception.signals.tables import Table


class LongLayout(Layout):
    def __init__(self, table: Table, tags: Sequence[Tag]) -> None:
        super().__init__(table, tags)
        free = _unqualifying_columns(table, tags)
        self._tag_column = names.usual(free, names.TAG)[0]
        self._value_column = names.usual(free, names.VALUE)[0]
        # In JSON, the quality may be written only once it is bad.
        self._quality_column = next(iter(names.usual(free, names.QUALITY)), self._column("quality"))
        for column in filter(None, (self._tag_column, self._value_column, self._quality_column)):
            self.columns.append(self._header.find(column) or column)
        self._signals_named: dict[str, list[int]] = {}
        for signal in sorted(self.possible):
            self._signals_named.setdefault(tags[signal].name.strip(), []).append(signal)

    @staticmethod
    def fits(table: Table, tags: Sequence[Tag]) -> bool:
        free = _unqualifying_columns(table, tags)
        has_tags_as_columns = not {tag.name for tag in tags}.isdisjoint(free)
        return bool(names.usual(free, names.TAG) and names.usual(free, names.VALUE)) and not has_tags_as_columns

    def needed(self, rows: Rows) -> Mask:
        needed = np.zeros(len(rows), bool)
        for _, sampled in self._rows_of_signals(rows):
            needed[sampled] = True
        return needed

    def series(self, rows: Rows) -> Iterator[Series]:
        values = rows[self._value_column]
        qualities = None if self._quality_column is None else rows[self._quality_column]
        for signal, sampled in self._rows_of_signals(rows):
            self.found.add(signal)
            cells = values.take(sampled)
            if self._tags[signal].kind == "text" and is_text(cells):
                cells = cells.fill_null("")  # a register that was cleared
            if qualities is not None:
                cells = self._if_good(cells, qualities.take(sampled), rows.lines[sampled])
            yield Series(signal, sampled, cells)

    def _if_good(self, cells: Cells, qualities: Cells, lines: Ints) -> Cells:
        with self._table.origin.blame(lines):
            good = is_good(qualities, self._quality_column or "")
        return cells if good.all() else pc.if_else(good, cells, pa.scalar(None, cells.type))

    def _rows_of_signals(self, rows: Rows) -> Iterator[tuple[int, Ints]]:
        texts, codes = distinct(rows[self._tag_column])
        remember(self.tag_names, texts)
        if "" in texts:
            self._refuse_nameless(rows, np.flatnonzero(codes == texts.index("")))
        qualified = self._qualified(rows)
        # The narrowest type lets numpy sort by radix.
        by_tag = np.argsort(codes.astype(np.min_scalar_type(len(texts))), kind="stable")
        bounds = [0, *np.cumsum(np.bincount(codes)).tolist()]
        for code, text in enumerate(texts):
            for signal in self._signals_named.get(text, ()):
                sampled, where = by_tag[bounds[code] : bounds[code + 1]], self._tags[signal].where
                if where:
                    sampled = sampled[qualified[where][sampled]]
                if len(sampled):
                    yield signal, sampled

    def _refuse_nameless(self, rows: Rows, nameless: Ints) -> None:
        values = rows[self._value_column].take(nameless)
        if values.null_count < len(values):
            first = pc.index(values.is_valid(), True).as_py()
            raise self._table.origin.error(
                int(rows.lines[nameless[first]]),
                f"the value {names.quoted(values[first].as_py())} has no tag. Fill it in, or delete the row.",
            )


def _unqualifying_columns(table: Table, tags: Sequence[Tag]) -> list[str]:
    qualifiers = {name.casefold() for tag in tags for name, _ in tag.where}
    return [column for column in table.columns if column.casefold() not in qualifiers]
