"""Rows set aside in a temporary file, for recordings that can't be read from top to bottom."""

import tempfile
import weakref
from typing import Any, NamedTuple

import numpy as np

from passline.perception.signals import limits
from passline.perception.signals.arrow import from_numpy, pa, to_numpy
from passline.perception.signals.rows import Rows
from passline.perception.signals.spec import RecordingError


class Ticket(NamedTuple):
    start: int
    size: int
    schema: Any


class Spool:
    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(limits.SEARCH_BYTES)  # noqa: SIM115
        self._size = 0
        self._schemas: dict[Any, Any] = {}
        weakref.finalize(self, self._file.close)

    def put(self, rows: Rows) -> Ticket:
        """`rows` must not be empty."""
        (batch,) = rows.table.append_column("", from_numpy(rows.lines)).combine_chunks().to_batches()
        data = batch.serialize()
        ticket = Ticket(self._size, len(data), self._schemas.setdefault(batch.schema, batch.schema))
        try:
            self._file.seek(self._size)
            self._size += self._file.write(data)
        except OSError as error:
            cause = f"Rows can't be set aside in {tempfile.gettempdir()} to be sorted: {error.strerror}."
            raise RecordingError(f"{cause} Set TMPDIR to a folder with more room.") from None
        return ticket

    def get(self, ticket: Ticket) -> Rows:
        self._file.seek(ticket.start)
        batch = pa.ipc.read_record_batch(pa.py_buffer(self._file.read(ticket.size)), ticket.schema)
        last = batch.num_columns - 1
        return Rows(pa.Table.from_batches([batch.remove_column(last)]), to_numpy(batch.column(last), np.int64))
