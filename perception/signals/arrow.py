"""The columnar library, and the few array idioms that every reading module needs."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.compute as pc  # type: ignore[import-untyped]
from numpy.typing import NDArray

__all__ = ["Cells", "Floats", "Ints", "Mask", "as_text", "distinct", "is_text", "mask", "pa", "pc", "tidy"]

Cells: TypeAlias = Any  # a pyarrow.Array; the library ships no types
Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]

# A PLC pads its strings with NUL, and joining files end to end leaves byte-order marks inside.
_PADDING = " \t\0\u00a0\u200b\ufeff"


def is_text(cells: Cells) -> bool:
    return bool(pa.types.is_string(cells.type))


def as_text(cells: Cells) -> Cells:
    return cells if is_text(cells) else cells.cast(pa.string())


def mask(flags: Cells) -> Mask:
    """A boolean array as numpy, with null as False."""
    return np.asarray((flags.fill_null(False) if flags.null_count else flags).to_numpy(zero_copy_only=False))


def distinct(cells: Cells) -> tuple[Sequence[str], Ints]:
    """The different texts in `cells` (null counts as empty), and each cell's index among them."""
    encoded = as_text(cells).fill_null("").dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def tidy(cells: Cells) -> Cells:
    """Text without the spaces around it; a cell of spaces alone becomes null."""
    characters = cells.buffers()[2] if is_text(cells) else None
    # Looking for a space in the raw bytes is many times cheaper than trimming, and most columns have none.
    # As signed bytes, all that is not ASCII counts as a possible space.
    if not characters or np.frombuffer(characters, np.int8).min() > ord(" "):
        return cells
    trimmed = pc.utf8_trim(cells, _PADDING)
    return pc.if_else(pc.and_(pc.equal(trimmed, ""), pc.not_equal(cells, "")), None, trimmed)
