"""What every kind of file offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from passline.perception.signals import limits
from passline.perception.signals.rows import Origin, Rows
from passline.perception.signals.spec import RecordingError


class Table(ABC):
    open_ended = False
    """Whether later rows may bring columns that `columns` lacks."""
    has_empty_texts = True
    """Whether a cell can hold an empty text, as distinct from nothing."""
    localized = False
    """Whether numbers were written for people, so that a declared decimal mark applies."""
    suggests_point = True
    """Whether 1.234 is a little over one, unless the file shows otherwise."""

    def __init__(self, origin: Origin, columns: Sequence[str]) -> None:
        if len(columns) > limits.COLUMNS:
            raise RecordingError(
                f"{origin.path}: {len(columns):,} columns are over the limit of {limits.COLUMNS:,}. Export fewer tags."
            )
        self.origin = origin
        self.columns = columns

    @abstractmethod
    def chunks(self, columns: Sequence[str], chunk_bytes: int) -> Iterator[tuple[Rows, float]]:
        """These columns from the first row on, each chunk with the share of the file read. Empty cells are null."""
