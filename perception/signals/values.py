"""Cells as the values of a bit, a number or a text."""

import numpy as np
from numpy.typing import NDArray

from passline.perception.signals.arrow import Cells, as_text
from passline.perception.signals.names import quoted
from passline.perception.signals.numerals import NotANumber, Numerals
from passline.perception.signals.rows import BadCell
from passline.perception.signals.spec import BIT_WORDS, Kind

Values = NDArray[np.object_]

_TRUTH = {"true": 1.0, "false": 0.0}
# Fewer than for numbers: "Error" or "Shutdown" may well be what a text signal says.
_NO_TEXT = {"bad input", "i/o timeout", "no data", "pt created", "scan off", "intf shut", "comm fail", "#n/a"}


def read_values(cells: Cells, kind: Kind, numerals: Numerals, true_is_minus_one: bool = False) -> Values:
    if kind == "text":
        return _texts(cells)
    numbers = read_numbers(cells, kind, numerals, true_is_minus_one)
    values = numbers.astype(object)
    values[np.isnan(numbers)] = None
    return values


def read_numbers(cells: Cells, kind: Kind, numerals: Numerals, true_is_minus_one: bool) -> NDArray[np.float64]:
    """Of a number or a bit. NaN stands for unknown."""
    if kind == "number":
        return numerals.read(cells, _TRUTH)
    try:
        numbers = numerals.read(cells, BIT_WORDS)
    except BadCell as bad:
        if not isinstance(bad.__cause__, NotANumber):
            raise
        raise _not_a_bit(cells, bad.index) from None
    if true_is_minus_one:
        numbers = np.abs(numbers)
    stray = (numbers != 0) & (numbers != 1) & ~np.isnan(numbers)
    if stray.any():
        raise _not_a_bit(cells, int(np.argmax(stray)))
    return numbers


def _not_a_bit(cells: Cells, index: int) -> BadCell:
    return BadCell(
        index,
        f"{quoted(cells[index].as_py())} is not a bit (0 or 1, true or false, on or off). "
        "Correct it, or declare the signal as a number or a text.",
    )


def _texts(cells: Cells) -> Values:
    texts: list[str | None] = as_text(cells).to_pylist()
    for index, text in enumerate(texts):
        if text and "\ufffd" in text:
            raise BadCell(index, f"{quoted(text)} is not UTF-8 or UTF-16 text. Save the file as UTF-8.")
    return np.array([None if text and text.lower() in _NO_TEXT else text for text in texts], object)
