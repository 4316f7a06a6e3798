"""What a recording holds, found without a line to say what to look for."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from passline.perception.signals import names
from passline.perception.signals.arrow import Cells, Ints, distinct, is_text, mask, pc, take
from passline.perception.signals.changes import differs_from_previous
from passline.perception.signals.layouts import choose_layout
from passline.perception.signals.layouts.base import Where
from passline.perception.signals.numerals import NotANumber, looks_numeric, means_no_value
from passline.perception.signals.opening import open_tables
from passline.perception.signals.reader import Share, SignalReader
from passline.perception.signals.rows import BadCell
from passline.perception.signals.spec import BIT_WORDS, FileFormat, Kind, RecordingError, Tag
from passline.perception.signals.tables.dialect import About
from passline.perception.signals.times.column import find_time_columns
from passline.perception.signals.times.reading import SECOND_US

# Digits that would not survive as a number: leading zeros, or more than a float holds.
_SERIAL_NUMBER = r"^(0[0-9]+|[0-9]{16,})$"
_REGULAR_SHARE = 0.9


@dataclass
class Tally:
    """One tag's samples, summed up."""

    name: str
    about: About
    samples: int = 0
    changes: int = 0
    first_us: int = 0
    last_us: int = 0
    first_change_us: int | None = None
    lowest: float = math.inf
    highest: float = -math.inf
    text: str | None = None
    """The first value that is no number."""
    has_numbers: bool = False
    refusal: RecordingError | None = None
    """Why its numbers can't be read."""
    _is_bit: bool = True
    _last_cell: object = None
    _gaps_us: Counter[int] = field(default_factory=Counter)

    @property
    def kind(self) -> Kind:
        is_bit = self._is_bit and self.lowest <= self.highest and not self.about.unit
        return self.about.kind or ("text" if self.text is not None else "bit" if is_bit else "number")

    @property
    def usual_gap_s(self) -> float | None:
        """The median time between samples, to three digits."""
        gaps_us, counts = np.array(sorted(self._gaps_us.items()), np.int64).reshape(-1, 2).T
        return gaps_us[np.searchsorted(np.cumsum(counts), counts.sum() / 2)] / SECOND_US if len(counts) else None

    @property
    def is_regular(self) -> bool:
        usual_us = (self.usual_gap_s or 0.0) * SECOND_US
        near = sum(count for gap_us, count in self._gaps_us.items() if abs(gap_us - usual_us) <= usual_us / 5)
        return near >= _REGULAR_SHARE * self._gaps_us.total()

    def add(self, share: Share) -> None:
        cells, times_us = share.series.cells, share.times_us
        is_new = np.append(bool(self.samples) and cells[0].as_py() != self._last_cell, differs_from_previous(cells))
        self._count_gaps(np.diff(times_us, prepend=self.last_us if self.samples else times_us[0]))
        self.first_us = min(self.first_us, int(times_us[0])) if self.samples else int(times_us[0])
        self.last_us = max(self.last_us, int(times_us[-1])) if self.samples else int(times_us[-1])
        if self.first_change_us is None and is_new.any():
            self.first_change_us = int(times_us[np.argmax(is_new)])
        self.samples, self.changes = self.samples + len(cells), self.changes + int(is_new.sum())
        self._last_cell, is_new[0] = cells[-1].as_py(), True
        if self.text is None:
            self._judge(share, np.flatnonzero(is_new))

    def _count_gaps(self, gaps_us: Ints) -> None:
        gaps_us, counts = np.unique(gaps_us[gaps_us > 0], return_counts=True)
        steps_us = 10 ** (np.log10(gaps_us).astype(np.int64) - 2).clip(0)
        rounded_us = (gaps_us + steps_us // 2) // steps_us * steps_us
        for gap_us, count in zip(rounded_us.tolist(), counts.tolist(), strict=True):
            self._gaps_us[gap_us] += count

    def _judge(self, share: Share, keep: Ints) -> None:
        cells, source = take(share.series.cells, keep), share.source
        if is_text(cells) and not self.about.kind:
            is_serial = mask(pc.match_substring_regex(cells, _SERIAL_NUMBER))
            if is_serial.any():
                self.text, self.has_numbers = cells[int(np.argmax(is_serial))].as_py(), False
                return
        try:
            numbers = source.numerals.read(cells, BIT_WORDS)
        except BadCell as bad:
            line = int(share.timed.rows.lines[share.series.rows[keep[bad.index]]])
            self.refusal = self.refusal or source.origin.error(line, f'tag "{self.name}": {bad}')
            self.text = cells[bad.index].as_py() if isinstance(bad.__cause__, NotANumber) else _first_word(cells)
            self.has_numbers |= any(map(looks_numeric, distinct(cells)[0]))
            return
        numbers = numbers[~np.isnan(numbers)]
        self.has_numbers |= bool(len(numbers))
        self._is_bit &= bool(np.isin(numbers, (0, -1 if source.dialect.true_is_minus_one else 1)).all())
        self.lowest, self.highest = numbers.min(initial=self.lowest), numbers.max(initial=self.highest)


def _first_word(cells: Cells) -> str | None:
    return next((text for text in distinct(cells)[0] if not looks_numeric(text) and not means_no_value(text)), None)


@dataclass(frozen=True)
class Survey:
    paths: Sequence[Path]
    declared: FileFormat
    where: Where
    kinds_of_file: list[str]
    tallies: list[Tally]
    lacks_zone: bool
    """The times are on a wall clock of no known zone. They have been read as if it were UTC."""
    late_rows: int
    first_late: str | None

    @property
    def tags(self) -> list[Tag]:
        return [Tag(tally.name, tally.kind, self.where, optional=True) for tally in self.tallies]


def survey(paths: Sequence[Path], file_format: FileFormat, where: Where = ()) -> Survey:
    """Only rows that meet `where` count."""
    tallies, kinds_of_file = _tags_in(paths, file_format, where)
    tags = [Tag(tally.name, "number", where, optional=True) for tally in tallies]
    reader = SignalReader(paths, tags, with_a_zone(file_format))
    for shares in reader.shares():
        for signal, shares_of_tag in shares.items():
            for share in shares_of_tag:
                tallies[signal].add(share)
    if not any(tally.samples for tally in tallies):
        raise RecordingError(f"{paths[0]}: there are no samples{' in the rows chosen' * bool(where)}.")
    if refusal := next((tally.refusal for tally in tallies if tally.refusal and tally.kind != "text"), None):
        raise refusal
    local = [source for source in reader.sources if source.is_local and not file_format.zone]
    if local and any(source.rows and not source.is_local for source in reader.sources):
        cause = 'its times have no UTC offset, as those of other files do. Declare `time zone "Europe/Zurich"`.'
        raise RecordingError(f"{local[0].origin.path}: {cause}")
    found = [tally for tally in tallies if tally.samples or not where]
    return Survey(paths, file_format, where, kinds_of_file, found, bool(local), reader.late_rows, reader.first_late)


def with_a_zone(file_format: FileFormat) -> FileFormat:
    return replace(file_format, zone=file_format.zone or "UTC")


def _tags_in(paths: Sequence[Path], file_format: FileFormat, where: Where) -> tuple[list[Tally], list[str]]:
    tallies: dict[str, Tally] = {}
    tables = open_tables(paths, file_format, ())
    for table in tables:
        layout = choose_layout(table, [Tag("\0", "text", where)])
        if absent := [column for column, _ in where if column not in layout.qualifier_values]:
            hint = names.did_you_mean(absent[0], table.columns)
            raise RecordingError(f'{table.origin.path}: there is no column "{absent[0]}"{hint}.')
        for name in layout.all_tags(find_time_columns(table, file_format)):
            if "\ufffd" in name:
                cause = f"the name {names.quoted(name)} is not UTF-8 or UTF-16 text. Save the file as UTF-8."
                raise RecordingError(f"{table.origin.path}: {cause}")
            tallies.setdefault(name, Tally(name, table.dialect.about.get(name, About(unit=names.split_unit(name)[1]))))
    return list(tallies.values()), list(dict.fromkeys(table.dialect.name for table in tables))
