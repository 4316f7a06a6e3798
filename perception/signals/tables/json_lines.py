"""JSON Lines: one object a line, whose keys are the columns."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from passline.perception.signals.arrow import Cells, pa
from passline.perception.signals.names import quoted
from passline.perception.signals.rows import Origin, Rows
from passline.perception.signals.tables.base import Table
from passline.perception.signals.tables.text import TextFile

# The columnar library wants one type a key, but a long file's `value` holds bits, numbers and text by turns.
# Numbers keep their spelling, so that a long serial number loses no digit.
_decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode


class JsonLinesTable(Table):
    open_ended = True

    def __init__(self, text: TextFile, head: list[str]) -> None:
        self._text = text
        records = [_record(line, number, text.origin) for number, line in enumerate(head, 1)]
        super().__init__(text.origin, list(dict.fromkeys(key for record in records for key in record)))

    def chunks(self, columns: Sequence[str], chunk_bytes: int) -> Iterator[tuple[Rows, float]]:
        for lines in self._text.chunks(chunk_bytes):
            numbered = enumerate(lines.utf8.decode().split("\n")[:-1], lines.first)
            records = [_record(line, number, self.origin) for number, line in numbered]
            table = pa.table({column: _cells([record.get(column) for record in records]) for column in columns})
            yield Rows(table, np.arange(lines.first, lines.first + lines.count)), lines.progress


def _record(line: str, number: int, origin: Origin) -> dict[str, Any]:
    try:
        record = _decode(line)
    except json.JSONDecodeError as error:
        if not line.strip():
            return {}
        raise origin.error(
            number, f"{quoted(line)} is not valid JSON at character {error.colno}. Each line must be one whole object."
        ) from None
    except RecursionError:
        raise origin.error(number, "the JSON is nested too deeply. Leave that value out.") from None
    if not isinstance(record, dict):
        raise origin.error(number, f"{quoted(line)} is not a JSON object. Each line must be one, in braces.")
    return record


def _cells(values: list[Any]) -> Cells:
    try:
        return pa.array(values, pa.string())
    except (pa.ArrowException, UnicodeError):
        return pa.array([_spelling(value) for value in values], pa.string())


def _spelling(value: Any) -> bytes | None:
    if value is None:
        return None
    return (value if isinstance(value, str) else json.dumps(value)).encode(errors="replace")
