"""What a file's maker is known to mean, beyond the names of the columns."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from passline.perception.signals.spec import Kind


class About(NamedTuple):
    """What a header says of one column."""

    alias: str = ""
    unit: str = ""
    kind: Kind | None = None


class Counting(NamedTuple):
    """Times are counts of `unit_s` since `epoch`, an ISO date or time."""

    epoch: str
    unit_s: float
    is_local: bool = False
    step_us: int = 1
    """What the recorder's clock can tell apart. Finer digits are rounding."""


@dataclass(frozen=True)
class Dialect:
    name: str = "CSV"
    time_column: str | None = None
    counting: Counting | None = None
    is_wide: bool = False
    about: Mapping[str, About] = field(default_factory=dict)
    tag_names: Mapping[str, str] = field(default_factory=dict)
    """By the keys that stand for them in the tag column."""
    remark: re.Pattern[str] | None = None
    """How the rows start that are the recorder's own notes."""
    true_is_minus_one: bool = False
