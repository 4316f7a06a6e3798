"""Streams a camera's recorded boxes, a frame at a time."""

from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from passline.perception.signals import limits, names
from passline.perception.signals.arrow import Cells, Floats, Mask, mask
from passline.perception.signals.merge import MergedSources
from passline.perception.signals.opening import open_tables
from passline.perception.signals.rows import Rows, TimedRows
from passline.perception.signals.source import Source
from passline.perception.signals.spec import FileFormat, RecordingError
from passline.perception.signals.tables import Table
from passline.perception.signals.times.reading import SECOND_US
from passline.perception.tracking.track import Box

Frame = tuple[float, list[Box]]

_GEOMETRY = ("left", "top", "width", "height")
_CONFIDENCE = ("confidence", "conf", "score")


class _BoxColumns:
    def __init__(self, table: Table) -> None:
        header = names.Header(table.origin.path, table.columns)
        found = {name: header.find(name) or (name if table.open_ended else None) for name in _GEOMETRY}
        if missing := [name for name, column in found.items() if column is None]:
            raise RecordingError(
                f"{table.origin.path}: there is no column {names.listed(missing)}. "
                "A camera's file has the columns time, left, top, width, height and perhaps confidence."
            )
        confidence = names.usual(table.columns, _CONFIDENCE)[:1] or (["confidence"] if table.open_ended else [])
        self.columns = [*filter(None, found.values()), *confidence]

    def needed(self, rows: Rows) -> Mask:
        # A row with only its time is a frame, so only rows with nothing at all are passed over.
        needed = np.zeros(len(rows), bool)
        for column in rows.table.column_names:
            needed |= mask(rows[column].is_valid())
            if needed.all():
                break
        return needed

    def goes_tag_by_tag(self, rows: Rows) -> bool:
        return False

    def numeric_cells(self, rows: Rows) -> Iterator[Cells]:
        return (rows[column] for column in self.columns)


class BoxReader(MergedSources):
    """Yields each frame's stamp and boxes, in time order. A box without a confidence has 1."""

    def __init__(self, path: Path, file_format: FileFormat, *, chunk_bytes: int = limits.CHUNK_BYTES) -> None:
        table = open_tables([path], file_format, _GEOMETRY)[0]
        self._selection = _BoxColumns(table)
        super().__init__([Source(table, self._selection, file_format)], chunk_bytes)

    def __iter__(self) -> Iterator[Frame]:
        return chain.from_iterable(self._frames(source, timed) for ((source, timed),) in self._spans())

    def _frames(self, source: Source, timed: TimedRows) -> Iterator[Frame]:
        numbers = self._numbers(source, timed.rows)
        has_box = ~np.isnan(numbers[0])
        boxes: list[Box] = list(zip(*numbers[:, has_box].tolist(), strict=True))
        starts = np.flatnonzero(np.append(True, timed.times_us[1:] != timed.times_us[:-1]))
        boxes_before = np.append(0, np.cumsum(has_box))[np.append(starts, len(has_box))]
        stamps = (timed.times_us[starts] / SECOND_US).tolist()
        return zip(stamps, (boxes[start:end] for start, end in pairwise(boxes_before.tolist())), strict=True)

    def _numbers(self, source: Source, rows: Rows) -> Floats:
        numbers = np.full((5, len(rows)), np.nan)
        for index, column in enumerate(self._selection.columns):
            with source.origin.blame(rows.lines, f'column "{column}":'):
                numbers[index] = source.numerals.read(rows[column])
        blank = np.isnan(numbers[:4])
        for faulty, cause in (
            (blank.any(axis=0) & ~blank.all(axis=0), "the box lacks some of left, top, width and height"),
            ((numbers[2:4] < 0).any(axis=0), "the box has a negative width or height"),
        ):
            if faulty.any():
                raise source.origin.error(int(rows.lines[np.argmax(faulty)]), f"{cause}. Correct or delete the row.")
        numbers[4, np.isnan(numbers[4])] = 1.0
        return numbers
