"""Times written as a date and a time of day."""

import re
from collections.abc import Callable, Iterable
from datetime import date
from functools import cached_property

import numpy as np

from passline.perception.signals.arrow import (
    Cells,
    Ints,
    Mask,
    distinct,
    empty_for_null,
    mask,
    pa,
    pc,
    text_cell,
    to_numpy,
)
from passline.perception.signals.spec import DateOrder
from passline.perception.signals.times.dates import evident_order, read_date
from passline.perception.signals.times.reading import DAY_US, SECOND_US, Reading

_STAMP = (
    r"(?i)^(?P<date>[^:]*?[0-9])(?:T|,?\s+|_)(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})"
    r"(?::(?P<second>[0-9]{2})(?:[.,](?P<fraction>[0-9]+))?)?"
    r"[\s\x{202f}]*(?:(?P<half>[ap])\.?m\.?)?\s*(?P<offset>Z|(?:UTC|GMT)?(?:[-+][0-9]{1,2}(?::?[0-9]{2})?)?)$"
)
# Java writes `Thu Jan 14 14:05:09 CET 2027`. Such a short name is dropped, as several zones may share it.
_YEAR_LAST = r" ([0-9]{1,2}:[0-9:.]+) (?:((?:UTC|GMT)[-+:0-9]*) |[A-Z]{2,5} )?([0-9]{4})$"
_SHORTEST_ISO = len("2027-01-04T06:00")


class Stamps:
    """`search` goes through the file's stamps from the top, for one that shows whether day or month comes first."""

    def __init__(self, order: DateOrder | None, search: Callable[[], Iterable[Cells]]) -> None:
        self._declared_order = order
        self._search = search

    def read(self, cells: Cells) -> tuple[Reading, Mask]:
        """The times, and which of them are wall-clock times still."""
        return _read_typed(cells) or _read_iso(cells) or self._read_spelled(cells)

    @cached_property
    def _order(self) -> DateOrder | None:
        if self._declared_order:
            return self._declared_order
        dates = (text for cells in self._search() for text in distinct(_part(_parts(cells), "date"))[0])
        return next(filter(None, map(evident_order, dates)), None)

    def _read_spelled(self, cells: Cells) -> tuple[Reading, Mask]:
        parts = _parts(cells)
        hour, minute, second = (_whole(_part(parts, name)) for name in ("hour", "minute", "second"))
        fraction_us = _whole(pc.utf8_slice_codeunits(pc.utf8_rpad(_part(parts, "fraction"), 6, "0"), 0, 6))
        half = pc.utf8_lower(_part(parts, "half"))
        twelve_hour = mask(pc.not_equal(half, text_cell("")))
        impossible = (hour > np.where(twelve_hour, 12, 23)) | (minute > 59) | (second > 59)
        hour = np.where(twelve_hour, hour % 12 + 12 * mask(pc.equal(half, text_cell("p"))), hour)
        offsets, which_offset = distinct(_part(parts, "offset"))
        offset_s = np.array([_offset_s(offset) for offset in offsets], np.int64)[which_offset]

        reading = Reading((hour * 3600 + minute * 60 + second - offset_s) * SECOND_US + fraction_us)
        reading.refuse(
            mask(parts.is_null()) | impossible | (abs(offset_s) >= 86_400),
            "is not a date with a time of day. Write it as in 2027-01-04T06:00:00Z.",
        )
        dates, which_date = distinct(_part(parts, "date"))
        days, causes = np.zeros(len(dates), np.int64), dict[int, str]()
        for code, text in enumerate(dates):
            try:
                days[code] = (read_date(text, lambda: self._order) - date(1970, 1, 1)).days
            except ValueError as error:
                causes[code] = str(error)
        reading.refuse_texts(which_date, causes)
        reading.times_us += days[which_date] * DAY_US
        return reading, np.array([not offset for offset in offsets], bool)[which_offset]


def _read_typed(cells: Cells) -> tuple[Reading, Mask] | None:
    if not pa.types.is_timestamp(cells.type):
        return None
    ticks = to_numpy(cells, np.int64)
    unit = cells.type.unit
    times_us = ticks // 1000 if unit == "ns" else ticks * {"s": SECOND_US, "ms": 1000, "us": 1}[unit]
    return Reading(times_us), np.full(len(cells), cells.type.tz is None)


def _read_iso(cells: Cells) -> tuple[Reading, Mask] | None:
    # The library would take a bare date for midnight.
    if pc.min(pc.binary_length(cells)).as_py() < _SHORTEST_ISO:
        return None
    for unit, zone in (("us", "UTC"), ("us", None), ("ns", "UTC"), ("ns", None)):
        try:
            # A failing cast goes on to the end of the array, so one cell is tried first.
            cells[:1].cast(pa.timestamp(unit, zone))
            return _read_typed(cells.cast(pa.timestamp(unit, zone)))
        except pa.ArrowInvalid:
            continue
    return None


def _parts(cells: Cells) -> Cells:
    if len(cells) and re.search(_YEAR_LAST, cells[0].as_py() or ""):
        cells = pc.replace_substring_regex(cells, _YEAR_LAST, r" \3 \1 \2")
    return pc.extract_regex(cells, _STAMP)


def _part(parts: Cells, name: str) -> Cells:
    return empty_for_null(pc.struct_field(parts, name))


def _whole(digits: Cells) -> Ints:
    return to_numpy(pc.utf8_lpad(digits, 1, "0").cast(pa.int64()), np.int64)


def _offset_s(text: str) -> int:
    found = re.search(r"([-+])([0-9]{1,2}?):?([0-9]{2})?$", text)
    if not found:
        return 0
    return (int(found[2]) * 3600 + int(found[3] or 0) * 60) * (-1 if found[1] == "-" else 1)
