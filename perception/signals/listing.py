"""Every sample of a recording, as plain `time,tag,value` CSV."""

from collections.abc import Iterator

import numpy as np

from passline.perception.signals.arrow import Cells, Ints, pa, pc
from passline.perception.signals.reader import Share, SignalReader
from passline.perception.signals.spec import Tag
from passline.perception.signals.survey import Survey, with_a_zone
from passline.perception.signals.values import read_numbers, read_values

_CHUNK_BYTES = 1 << 20  # a wide file is some twenty times as long with a row a sample
_UNKNOWN_TEXT = "No Data"  # an empty cell would read back as the empty text


def csv_chunks(found: Survey) -> Iterator[bytes]:
    """Times are in UTC, or as written where their zone is not known. An unknown number is an empty cell."""
    tags = found.tags
    names = _as_cells(pa.array([tag.name for tag in tags]))
    yield b"time,tag,value\n"
    for shares in SignalReader(found.paths, tags, with_a_zone(found.declared), chunk_bytes=_CHUNK_BYTES).shares():
        parts = [share for shares_of_tag in shares.values() for share in shares_of_tag]
        times_us = np.concatenate([part.times_us for part in parts])
        order = np.lexsort((np.concatenate([part.ranks for part in parts]), times_us))
        signals = np.repeat([part.series.signal for part in parts], [len(part.series.rows) for part in parts])
        values = pa.concat_arrays([_values(part, tags[part.series.signal]) for part in parts])
        stamps = iso_times(times_us[order], found.lacks_zone)
        rows = pc.binary_join_element_wise(stamps, names.take(signals[order]), values.take(order), ",")
        yield pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "\n")[0].as_buffer().to_pybytes() + b"\n"


def iso_times(times_us: Ints, lacks_zone: bool) -> Cells:
    """To the millisecond, or to the microsecond where that differs."""
    moments_us, which = np.unique(times_us, return_inverse=True)
    texts = pa.array(moments_us, pa.timestamp("us")).cast(pa.string())
    texts = pc.if_else(moments_us % 1000 == 0, pc.utf8_slice_codeunits(texts, 0, -3), texts)
    return pc.binary_join_element_wise(pc.replace_substring(texts, " ", "T"), "" if lacks_zone else "Z", "").take(which)


def _values(share: Share, tag: Tag) -> Cells:
    source, cells = share.source, share.series.cells
    with source.origin.blame(share.timed.rows.lines[share.series.rows], f"tag {tag}:"):
        if tag.kind == "text":
            texts = pa.array(read_values(cells, tag.kind, source.numerals).tolist(), pa.string())
            return _as_cells(texts.fill_null(_UNKNOWN_TEXT))
        numbers = read_numbers(cells, tag.kind, source.numerals, source.dialect.true_is_minus_one)
    return pa.array(numbers, mask=np.isnan(numbers)).cast(pa.string()).fill_null("")


def _as_cells(texts: Cells) -> Cells:
    """Never a formula, and in quotes where that is needed."""
    texts = pc.replace_substring_regex(texts, r"^([-=+@\t\r])", r"'\1")
    in_quotes = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, '[",\r\n]'), in_quotes, texts)
