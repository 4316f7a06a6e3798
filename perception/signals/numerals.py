"""Numbers as files spell them: with a decimal point or comma, and perhaps with grouped thousands."""

import math
import re
from collections.abc import Callable, Iterable

import numpy as np

from passline.perception.signals.arrow import (
    Cells,
    Floats,
    as_text,
    empty_for_null,
    is_text,
    mask,
    pa,
    pc,
    take,
    to_numpy,
)
from passline.perception.signals.names import quoted
from passline.perception.signals.rows import BadCell
from passline.perception.signals.spec import DecimalMark

# What historians and spreadsheets write where they have no value.
_NO_VALUE = re.compile(
    r"|-+|\?+|[-+]?(nan|inf|infinity)|null|none|n/?a|#[a-z/0]+[!?]?|unknown|invalid|error|(bad|uncertain)([ _].*)?"
    r"|i/o timeout|no data|no sample|no result|shutdown|pt created|scan off|intf shut|comm fail|calc failed"
    r"|configure|not connect(ed)?|out of serv(ice)?|over ?range|under ?range|arc off-line|invalid data|failed"
    r"|access ?denied|unit down|sample bad|equip fail|no lab data|dcs failed|scan timeout|calc off|calc ov(e)?rflo?w"
    r"|set to bad|over ucl|under lcl|filtered|doubtful|no good data.*|\[-[0-9]+\] .*",
    re.IGNORECASE,
)
_EITHER_WAY = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_STATEMENTS = "`decimal comma` or `decimal point`"


def _numeral(mark: str, groups: str) -> str:
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}([{groups} '\u2019\u00a0\u202f][0-9]{{3}})+)"
    return rf"[-+]?({whole}([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][-+]?[0-9]+)?"


_NUMERAL: dict[DecimalMark, re.Pattern[str]] = {
    ".": re.compile(_numeral(".", ",")),
    ",": re.compile(_numeral(",", ".")),
}


class NotANumber(ValueError):
    """The text is no numeral under either decimal mark."""


def means_no_value(text: str) -> bool:
    return _NO_VALUE.fullmatch(text) is not None


def looks_numeric(text: str) -> bool:
    return any(numeral.fullmatch(text) for numeral in _NUMERAL.values())


class Numerals:
    """Reads the numbers of one file, which has one decimal mark throughout.

    `search` goes through the file's numeric cells from the top. It is called only if the mark matters and is not
    declared, so the answer does not depend on how much of the file has been read.
    """

    def __init__(self, mark: DecimalMark | None, suggests_point: bool, search: Callable[[], Iterable[Cells]]) -> None:
        self._mark = mark
        self._suggests_point = suggests_point
        self._search = search
        self._searched = mark is not None
        self._assumed_point = False

    def read(self, cells: Cells, words: dict[str, float] | None = None) -> Floats:
        """NaN stands for no value. `words` are further spellings, in lower case."""
        if not is_text(cells) and not pa.types.is_float32(cells.type) and not pa.types.is_timestamp(cells.type):
            return _finite(cells.cast(pa.float64(), safe=False))
        # By way of text, a float32 0.1 stays 0.1.
        cells = as_text(cells)
        numbers = self._read_in_bulk(cells)
        return self._read_spellings(cells, words) if numbers is None else numbers

    def _read_spellings(self, cells: Cells, words: dict[str, float] | None) -> Floats:
        """A few words among the cells must not make all the numerals go one by one."""
        encoded = empty_for_null(cells).dictionary_encode()
        spellings, codes = encoded.dictionary, to_numpy(encoded.indices, np.int32)
        known, left = np.empty(len(spellings)), np.arange(len(spellings))
        starts_as_numeral = pc.match_substring_regex(spellings, "^-?[0-9]")
        if (numbers := self._read_in_bulk(spellings.filter(starts_as_numeral))) is not None:
            is_read = mask(starts_as_numeral)
            known[is_read], left = numbers, left[~is_read]
        for code, text in zip(left.tolist(), take(spellings, left).to_pylist(), strict=True):
            try:
                known[code] = words[text.lower()] if words and text.lower() in words else self.read_one(text)
            except ValueError as error:
                raise BadCell(int(np.argmax(codes == code)), f"{quoted(text)} {error}") from error
        return known.take(codes)

    def read_one(self, text: str) -> float:
        """Raises ValueError with the end of a sentence that starts with the text."""
        text = text.strip().replace("\u2212", "-")
        if means_no_value(text):
            return math.nan
        if not looks_numeric(text):
            raise NotANumber("is not a number. Correct it, or leave the cell empty.")
        mark = self._settled_mark() if "," in text else self._mark_for_points() if "." in text else "."
        if mark is None:
            raise ValueError(f"may hold a decimal mark or thousands. Declare {_STATEMENTS}.")
        if not _NUMERAL[mark].fullmatch(text) or (mark == "," and self._assumed_point):
            usual = "comma" if mark == "," and not self._assumed_point else "point"
            raise ValueError(
                f"does not fit the decimal {usual} of this file. "
                f"Correct it, or declare {_STATEMENTS}, whichever holds throughout."
            )
        number = float(re.sub(rf"[^-+0-9eE{mark}]", "", text).replace(",", "."))
        return number if math.isfinite(number) else math.nan

    def _read_in_bulk(self, cells: Cells) -> Floats | None:
        has_point, has_comma = _holds(cells, b"."), _holds(cells, b",")
        if has_comma:
            if has_point or self._assumed_point or self._settled_mark() != ",":
                return None
            cells = pc.replace_substring(cells, ",", ".")
        elif has_point and self._mark_for_points() != ".":
            return None
        try:
            # A failing cast goes on to the end of the array, so one cell is tried first.
            cells[:1].cast(pa.float64())
            return _finite(cells.cast(pa.float64()))
        except pa.ArrowInvalid:
            return None

    def _mark_for_points(self) -> DecimalMark | None:
        if self._suggests_point and self._mark is None:
            self._assumed_point = True
            return "."
        return self._settled_mark()

    def _settled_mark(self) -> DecimalMark | None:
        if not self._searched:
            self._searched = True
            self._mark = next(filter(None, map(_evident_mark, self._search())), None)
        return self._mark


def _evident_mark(cells: Cells) -> DecimalMark | None:
    if not is_text(cells):
        return None
    marked = cells.filter(pc.match_substring_regex(cells, r"^[^:/]*[0-9][.,][0-9][^:/]*$"))
    for text in marked.filter(pc.invert(pc.match_substring_regex(marked, f"^{_EITHER_WAY}$"))).unique().to_pylist():
        fitting = [mark for mark, numeral in _NUMERAL.items() if numeral.fullmatch(text)]
        if len(fitting) == 1:
            return fitting[0]
    return None


def _holds(cells: Cells, character: bytes) -> bool:
    """Whether any cell has this character, by a search of the raw bytes."""
    _, offsets, characters = cells.buffers()
    if not characters or not len(cells):
        return False
    bounds = np.frombuffer(offsets, np.int32, cells.offset + len(cells) + 1)
    return character in characters[int(bounds[cells.offset]) : int(bounds[-1])].to_pybytes()


def _finite(numbers: Cells) -> Floats:
    values = to_numpy(numbers, np.float64)
    is_known = np.isfinite(values) & mask(numbers.is_valid()) if numbers.null_count else np.isfinite(values)
    return np.where(is_known, values, np.nan)
