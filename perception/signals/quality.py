"""Quality columns: whether the recorder vouches for a value."""

import re
from collections.abc import Sequence

import numpy as np

from passline.perception.signals.arrow import Cells, Ints, Mask, distinct, from_numpy, null_where, take
from passline.perception.signals.names import DOUBT, plain, quoted
from passline.perception.signals.numerals import means_no_value
from passline.perception.signals.rows import BadCell, Origin, Rows
from passline.perception.signals.spec import BIT_WORDS

_GOOD = re.compile(r"|good.*|ok|true|valid|gut|wahr", re.IGNORECASE)
_NOT_GOOD = re.compile(r"(bad|uncertain|error).*|false|stale|questionable|suspect|schlecht|falsch", re.IGNORECASE)
_CODE = re.compile(r"0x([0-9a-f]{1,8})|(-?[0-9]{1,10})(?:[.,]0+)?", re.IGNORECASE)


def vouched_for(rows: Rows, sampled: Ints, columns: Sequence[str], origin: Origin) -> Mask:
    """Which of the `sampled` rows are good by all of the `columns`."""
    good = np.ones(len(sampled), bool)
    for column in columns:
        if rows[column].null_count < len(rows):
            with origin.blame(rows.lines[sampled]):
                good &= _is_good(take(rows[column], sampled), column)
    return good


def only_good(cells: Cells, good: Mask) -> Cells:
    """The others become null."""
    return cells if good.all() else null_where(from_numpy(~good), cells)


def _is_good(qualities: Cells, column: str) -> Mask:
    texts, codes = distinct(qualities)
    if plain(column) in DOUBT:
        return np.array([not BIT_WORDS.get(text.lower(), text == "1") for text in texts], bool)[codes]
    verdicts = [_verdict(text, is_status=plain(column).startswith("status")) for text in texts]
    if None in verdicts:
        code = verdicts.index(None)
        raise BadCell(
            int(np.argmax(codes == code)),
            f'{quoted(texts[code])} in column "{column}" is no known quality. Use Good, Bad, Uncertain or an OPC code, '
            "or rename the column if it means something else.",
        )
    return np.array(verdicts, bool)[codes]


def _verdict(text: str, *, is_status: bool) -> bool | None:
    if _GOOD.fullmatch(text):
        return True
    if _NOT_GOOD.fullmatch(text) or means_no_value(text):
        return False
    found = _CODE.fullmatch(text)
    if not found:
        return None
    code = int(found[1], 16) if found[1] else int(found[2])
    # Zero is good in OPC UA and bad in classic OPC. The column's name or the code's width tells which this is.
    if is_status or len(found[1] or "") == 8:
        return None if 0 < code < 0x400 else code >> 30 == 0
    return code == 1 or 128 <= code <= 255
