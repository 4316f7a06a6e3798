"""The columnar library, and the few array idioms that every reading module needs.

pyarrow imports pandas, where that is installed, as soon as it converts a Python or numpy value or makes a numpy array.
That takes longer than reading a shift's signals, so values cross here, as buffers.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.compute as pc  # type: ignore[import-untyped]
from numpy.typing import DTypeLike, NDArray

__all__ = ["pa", "pc"]

Cells: TypeAlias = Any  # a pyarrow.Array; the library ships no types
Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]

# A PLC pads its strings with NUL, and joining files end to end leaves byte-order marks inside.
_PADDING = " \t\0\u00a0\u200b\ufeff"


def from_numpy(values: NDArray[Any]) -> Cells:
    data = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(data)])


def to_numpy(cells: Cells, dtype: DTypeLike) -> NDArray[Any]:
    """A view of cells that have this type. A null may show as any number."""
    return np.frombuffer(cells.buffers()[1] or b"", dtype, cells.offset + len(cells))[cells.offset :]


def mask(flags: Cells) -> Mask:
    """A boolean array as numpy, with null as False."""
    validity, values = flags.buffers()
    bits = np.frombuffer(values or b"", np.uint8)
    found = np.unpackbits(bits, count=flags.offset + len(flags), bitorder="little")[flags.offset :].view(bool)
    return found & mask(flags.is_valid()) if validity and flags.null_count else found


@lru_cache(256)
def text_cell(text: str) -> Any:
    """A pyarrow.Scalar, to compare cells with or to fill them with."""
    utf8 = text.encode()
    return pa.StringArray.from_buffers(1, pa.py_buffer(np.array([0, len(utf8)], np.int32)), pa.py_buffer(utf8))[0]


def take(cells: Cells, indices: Ints) -> Cells:
    """Also the rows of a table."""
    return cells.take(from_numpy(indices))


def null_where(flags: Cells, cells: Cells) -> Cells:
    return pc.if_else(flags, pa.nulls(1, cells.type)[0], cells)


def is_text(cells: Cells) -> bool:
    return bool(pa.types.is_string(cells.type))


def as_text(cells: Cells) -> Cells:
    return cells if is_text(cells) else cells.cast(pa.string())


def empty_for_null(cells: Cells) -> Cells:
    return cells.fill_null(text_cell("")) if cells.null_count else cells


def distinct(cells: Cells) -> tuple[Sequence[str], Ints]:
    """The different texts in `cells` (null counts as empty), and each cell's index among them."""
    encoded = empty_for_null(as_text(cells)).dictionary_encode()
    return encoded.dictionary.to_pylist(), to_numpy(encoded.indices, np.int32)


def tidy(cells: Cells) -> Cells:
    """Text without the spaces around it; a cell of spaces alone becomes null."""
    characters = cells.buffers()[2] if is_text(cells) else None
    # Looking for a space in the raw bytes is many times cheaper than trimming, and most columns have none.
    # As signed bytes, all that is not ASCII counts as a possible space.
    if not characters or np.frombuffer(characters, np.int8).min() > ord(" "):
        return cells
    trimmed, empty = pc.utf8_trim(cells, _PADDING), text_cell("")
    return null_where(pc.and_(pc.equal(trimmed, empty), pc.not_equal(cells, empty)), trimmed)
