"""Kinds of file. Each turns bytes into named columns of cells, and knows nothing of what the cells mean."""

import re
from collections.abc import Collection
from pathlib import Path

from passline.perception.signals.spec import FileFormat, RecordingError
from passline.perception.signals.tables.base import Table
from passline.perception.signals.tables.delimited import DelimitedTable
from passline.perception.signals.tables.json_lines import JsonLinesTable
from passline.perception.signals.tables.text import TextFile

__all__ = ["Table", "open_table"]

_OPENS_AN_OBJECT = re.compile(r"""\s*\{\s*(["'}]|$)""")


def open_table(path: Path, file_format: FileFormat, expected: Collection[str]) -> Table:
    """Reads the header, going by content, not by suffix. `expected` names help to tell a header from a title."""
    try:
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise RecordingError(f"{path}: cannot be opened: {error.strerror}.") from None
    if magic == b"PAR1":
        from passline.perception.signals.tables.parquet import ParquetTable  # slow to import

        return ParquetTable(path)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        raise RecordingError(f"{path}: this is a spreadsheet or a zip archive. Save it as CSV, or unpack it.")
    text = TextFile(path, gzipped=magic.startswith(b"\x1f\x8b"))
    head = text.head()
    first = next((line.strip() for line in head if line.strip()), None)
    if first is None:
        raise RecordingError(f"{path}: the file is empty.")
    if first == "[" or first.startswith("[{"):
        raise RecordingError(f"{path}: this is a JSON array. Save it as JSON Lines, one object a line.")
    if any(map(_OPENS_AN_OBJECT.match, head)):
        return JsonLinesTable(text, head)
    return DelimitedTable(text, head, file_format, expected)
