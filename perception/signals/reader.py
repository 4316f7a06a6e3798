"""Streams the signals of a recording, in time order and reduced to their changes."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from passline.perception.signals import limits, names
from passline.perception.signals.arrow import Ints, pa, take
from passline.perception.signals.changes import differs_from_previous, worth_keeping
from passline.perception.signals.layouts import Layout, Series, choose_layout
from passline.perception.signals.merge import MergedSources
from passline.perception.signals.opening import open_tables
from passline.perception.signals.rows import BadCell, TimedRows
from passline.perception.signals.source import Source
from passline.perception.signals.spec import Batch, FileFormat, MissingTags, RecordingError, Tag
from passline.perception.signals.times.reading import SECOND_US
from passline.perception.signals.values import Values, read_values


class _Samples(NamedTuple):
    times_us: Ints
    ranks: Ints
    signals: Ints
    values: Values

    def at(self, places: Ints) -> "_Samples":
        return _Samples._make(column[places] for column in self)

    def order(self) -> Ints:
        return np.lexsort((self.ranks, self.times_us))


class Share(NamedTuple):
    """What one file has of one tag in a span of time."""

    source: Source
    timed: TimedRows
    series: Series
    first_row: int

    @property
    def times_us(self) -> Ints:
        rows, times_us = self.series.rows, self.timed.times_us
        return times_us[rows] if len(rows) < len(times_us) else times_us

    @property
    def ranks(self) -> Ints:
        """They order samples of equal time: by file, then row, then column."""
        return ((self.first_row + self.series.rows) << 20) + self.series.position

    def reduced(self) -> "Share":
        signal, rows, cells, position = self.series
        keep = worth_keeping(self.times_us, differs_from_previous(cells))
        if len(keep) == len(rows):
            return self
        return self._replace(series=Series(signal, rows[keep], take(cells, keep), position))


class SignalReader(MergedSources):
    """Yields, for each tag, its first sample, every change, and the samples at the two times before each change.

    A few more samples are kept where a chunk of the file ends. Samples of equal time come in one batch, in the file's
    order. Tags that the headers rule out raise `RecordingError` here; tags that never come raise `MissingTags` after
    the last batch.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        tags: Sequence[Tag],
        file_format: FileFormat,
        *,
        chunk_bytes: int = limits.CHUNK_BYTES,
    ) -> None:
        self._tags = tags
        self._layouts: dict[Source, Layout] = {}
        for table in open_tables(paths, file_format, [tag.name for tag in tags]):
            layout = choose_layout(table, tags)
            self._layouts[Source(table, layout, file_format)] = layout
        super().__init__(list(self._layouts), chunk_bytes)
        if missing := self._lacking(layout.possible for layout in self._layouts.values()):
            raise RecordingError(self._describe(missing))

    def __iter__(self) -> Iterator[Batch]:
        for span in self._spans():
            yield self._batch(span)
        if missing := self._lacking(layout.found for layout in self._layouts.values()):
            raise MissingTags(self._describe(missing), missing)

    def shares(self) -> Iterator[dict[int, list[Share]]]:
        """Successive spans of time, each with every sample of each tag, as written."""
        return map(self._shares, self._spans())

    def _shares(self, span: list[tuple[Source, TimedRows]]) -> dict[int, list[Share]]:
        shares: dict[int, list[Share]] = {}
        first_row = 0
        for source, timed in span:
            for series in self._layouts[source].series(timed.rows):
                shares.setdefault(series.signal, []).append(Share(source, timed, series, first_row))
            first_row += len(timed.rows)
        return shares

    def _batch(self, span: list[tuple[Source, TimedRows]]) -> Batch:
        parts: list[_Samples] = []
        alike: dict[object, list[Share]] = {}  # a call costs more than its cells do, so these are parsed together
        for signal, (share, *others) in self._shares(span).items():
            if others:
                parts.append(self._changes_among([share, *others]))
            else:
                sort = share.source, self._tags[signal].kind, share.series.cells.type
                alike.setdefault(sort, []).append(share.reduced())
        samples = _joined(parts + [self._parse(shares) for shares in alike.values()])
        # The rows of a single file are in time order already.
        order = np.argsort(samples.ranks, kind="stable") if len(span) == 1 else samples.order()
        times_us, _, signals, values = samples.at(order)
        return Batch((times_us / SECOND_US).tolist(), signals.tolist(), values.tolist())

    def _changes_among(self, shares: list[Share]) -> _Samples:
        """Where files overlap, what repeats in one may be a change among them all."""
        samples = _joined([self._parse([share]) for share in shares])
        samples = samples.at(samples.order())
        return samples.at(worth_keeping(samples.times_us, samples.values[1:] != samples.values[:-1]))

    def _parse(self, shares: list[Share]) -> _Samples:
        """They are of one file, and of one kind of tag."""
        source, timed, first, _ = shares[0]
        series = [share.series for share in shares]
        rows = np.concatenate([each.rows for each in series])
        signals = np.repeat([each.signal for each in series], [len(each.rows) for each in series])
        cells, kind = pa.concat_arrays([each.cells for each in series]), self._tags[first.signal].kind
        try:
            values = read_values(cells, kind, source.numerals, source.dialect.true_is_minus_one)
        except BadCell as bad:
            line, tag = int(timed.rows.lines[rows[bad.index]]), self._tags[signals[bad.index]]
            raise source.origin.error(line, f"tag {tag}: {bad}") from None
        return _Samples(timed.times_us[rows], np.concatenate([share.ranks for share in shares]), signals, values)

    def _lacking(self, present_by_file: Iterable[set[int]]) -> tuple[Tag, ...]:
        present = set[int]().union(*present_by_file)
        return tuple(tag for signal, tag in enumerate(self._tags) if signal not in present and not tag.optional)

    def _describe(self, missing: Sequence[Tag]) -> str:
        paths = {source.origin.path for source in self.sources}
        where = min(paths) if len(paths) == 1 else f"The {len(paths)} files"
        count = "1 tag that the line needs is" if len(missing) == 1 else f"{len(missing)} tags that the line needs are"
        known = {name for layout in self._layouts.values() for name in layout.tag_names}
        spare = known - {tag.name for tag in self._tags}
        lines = [
            f"  {tag}{self._qualifier_hint(tag) if tag.name in known else names.did_you_mean(tag.name, spare)}"
            for tag in missing
        ]
        return "\n".join([f"{where}: {count} missing. Correct the line's tag names, or export these too:", *lines])

    def _qualifier_hint(self, tag: Tag) -> str:
        for column, value in tag.where:
            seen = [layout.qualifier_values.get(column) for layout in self._layouts.values()]
            if all(values is None for values in seen):
                return f' (there is no column "{column}")'
            known = set[str]().union(*filter(None, seen))
            if value not in known:
                return names.did_you_mean(value, known)
        return ""


def _joined(parts: Sequence[_Samples]) -> _Samples:
    return _Samples._make(map(np.concatenate, zip(*parts, strict=True)))
