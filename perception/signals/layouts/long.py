"""A row a sample: time, tag, value and perhaps quality."""

from collections.abc import Iterator, Sequence

import numpy as np

from passline.perception.signals import limits, names
from passline.perception.signals.arrow import (
    Cells,
    Ints,
    Mask,
    as_text,
    distinct,
    empty_for_null,
    is_text,
    mask,
    null_where,
    pc,
    take,
)
from passline.perception.signals.layouts.base import Layout, Series, remember
from passline.perception.signals.quality import only_good, vouched_for
from passline.perception.signals.rows import Rows
from passline.perception.signals.spec import Tag
from passline.perception.signals.tables import Table


class LongLayout(Layout):
    def __init__(self, table: Table, tags: Sequence[Tag]) -> None:
        super().__init__(table, tags)
        free = _unqualifying_columns(table, tags)
        self._tag_column = names.usual(free, names.TAG)[0]
        self._value_columns = _value_columns(free)
        # In JSON, the quality may be written only once it is bad.
        qualities = names.usual(free, names.QUALITY)[:1] or list(filter(None, [self._column("quality")]))
        self._quality_columns = qualities + names.usual(free, names.DOUBT)
        for column in (self._tag_column, *self._value_columns, *self._quality_columns):
            self.columns.append(self._header.find(column) or column)
        self._signals_named: dict[str, list[int]] = {}
        for signal in sorted(self.possible):
            self._signals_named.setdefault(names.composed(tags[signal].name), []).append(signal)

    @staticmethod
    def fits(table: Table, tags: Sequence[Tag]) -> bool:
        free = _unqualifying_columns(table, tags)
        has_tags_as_columns = not {tag.name for tag in tags}.isdisjoint(free)
        is_wide = table.dialect.is_wide or has_tags_as_columns
        return bool(names.usual(free, names.TAG) and _value_columns(free)) and not is_wide

    def needed(self, rows: Rows) -> Mask:
        texts, codes = self._names(rows)
        remember(self.tag_names, texts)
        if "" in texts:
            self._refuse_nameless(rows, np.flatnonzero(codes == texts.index("")))
        needed = np.zeros(len(rows), bool)
        for where, meets in self._qualified(rows).items():
            wheres = ([self._tags[signal].where for signal in self._signals_named.get(text, ())] for text in texts)
            needed |= meets & np.array([where in of_tag for of_tag in wheres], bool)[codes]
        return needed

    def series(self, rows: Rows) -> Iterator[Series]:
        if not (rows_of := dict(self._rows_of_signals(rows))):
            return
        in_turn = np.concatenate(list(rows_of.values()))
        values = take(self._values(rows), in_turn)
        good = vouched_for(rows, in_turn, self._quality_columns, self._table.origin)
        self.found.update(rows_of)
        end = 0
        for signal, sampled in rows_of.items():
            start, end = end, end + len(sampled)
            cells = values.slice(start, len(sampled))
            if self._tags[signal].kind == "text" and is_text(cells):
                cells = empty_for_null(cells)  # a register that was cleared
            yield Series(signal, sampled, only_good(cells, good[start:end]))

    def all_tags(self, times: Sequence[str]) -> Sequence[str]:
        found: dict[str, None] = {}
        for rows, _ in self._table.chunks([self._tag_column], limits.CHUNK_BYTES):
            found |= dict.fromkeys(self._names(rows)[0])
            if len(found) > limits.COLUMNS:
                raise self._table.origin.error(
                    int(rows.lines[-1]), f"the tags are over the limit of {limits.COLUMNS:,}. Export fewer."
                )
        remark = self._table.dialect.remark
        return [name for name in found if name not in ("", self._tag_column) and not (remark and remark.match(name))]

    def goes_tag_by_tag(self, rows: Rows) -> bool:
        texts, codes = self._names(rows)
        return bool(np.count_nonzero(np.diff(codes)) == len(texts) - 1 and len(rows) >= 2 * len(texts))

    def _names(self, rows: Rows) -> tuple[Sequence[str], Ints]:
        texts, codes = distinct(rows[self._tag_column])
        by_key = self._table.dialect.tag_names
        return [names.composed(by_key.get(text, text)) for text in texts], codes

    def _values(self, rows: Rows) -> Cells:
        columns = [rows[column] for column in self._value_columns]
        return columns[0] if len(columns) == 1 else pc.coalesce(*map(_unless_sql_null, columns))

    def _rows_of_signals(self, rows: Rows) -> Iterator[tuple[int, Ints]]:
        texts, codes = self._names(rows)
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
        values = take(self._values(rows), nameless)
        if values.null_count < len(values):
            first = int(np.argmax(mask(values.is_valid())))
            raise self._table.origin.error(
                int(rows.lines[nameless[first]]),
                f"the value {names.quoted(values[first].as_py())} has no tag. Fill it in, or delete the row.",
            )


def _value_columns(columns: Sequence[str]) -> list[str]:
    return names.usual(columns, names.VALUE)[:1] or names.usual(columns, names.TYPED_VALUES)


def _unless_sql_null(cells: Cells) -> Cells:
    texts = as_text(cells)
    return null_where(pc.match_substring_regex(texts, r"^(NULL|null|\\N)$"), texts)


def _unqualifying_columns(table: Table, tags: Sequence[Tag]) -> list[str]:
    qualifiers = {name.casefold() for tag in tags for name, _ in tag.where}
    return [column for column in table.columns if column.casefold() not in qualifiers]
