"""What a caller asks of a recording, and what comes back."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["bit", "number", "text"]
DateOrder = Literal["day first", "month first"]
DecimalMark = Literal[".", ","]
Value = float | str | None

BIT_WORDS = dict.fromkeys(("true", "on", "yes", "active", "wahr"), 1.0)
BIT_WORDS |= dict.fromkeys(("false", "off", "no", "inactive", "falsch"), 0.0)


class RecordingError(Exception):
    """A recording cannot be read. The message names the place, the cause and the fix."""


class MissingTags(RecordingError):
    """The recording ended without a sample of some tags. Everything read up to then is valid."""

    def __init__(self, message: str, tags: tuple["Tag", ...] = ()) -> None:
        super().__init__(message)
        self.tags = tags


@dataclass(frozen=True)
class Tag:
    """A signal as the plant's files name it."""

    name: str
    kind: Kind
    where: tuple[tuple[str, str], ...] = ()
    """Columns that must hold these values, where one name means different things on different stations."""
    optional: bool = False

    def __str__(self) -> str:
        conditions = " and ".join(f'{column} is "{value}"' for column, value in self.where)
        return f'"{self.name}" where {conditions}' if conditions else f'"{self.name}"'


@dataclass(frozen=True)
class FileFormat:
    """What the plant's files do not say about themselves. Whatever is None must be evident from the file."""

    time_column: str | None = None
    zone: str | None = None
    """The IANA zone of stamps that have no offset."""
    epoch: str | None = None
    """The ISO date that numeric times count from."""
    unit_s: float | None = None
    """The unit of numeric times."""
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    reorder_s: float = 2.0
    """Rows up to this much out of order are put in order. More costs memory, and nothing else."""


@dataclass(frozen=True)
class Batch:
    """Samples in time order, as three lists of one length."""

    times: list[float]
    """Unix seconds."""
    signals: list[int]
    """Indices into the reader's tags."""
    values: list[Value]
    """0.0 or 1.0 for a bit, a float for a number, a string for text; None where the value is unknown."""
