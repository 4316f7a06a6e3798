"""The outcome of reading a run of times."""

from dataclasses import dataclass, field

import numpy as np

from passline.perception.signals.arrow import Ints, Mask

SECOND_US = 1_000_000
DAY_US = 86_400 * SECOND_US


@dataclass
class Reading:
    """Faults are gathered, not raised, because only the caller knows which rows matter."""

    times_us: Ints
    faults: list[tuple[Mask, str]] = field(default_factory=list)
    """The rows at fault, and the end of a sentence that starts with their text."""

    def refuse(self, rows: Mask, cause: str) -> None:
        if rows.any():
            self.faults.append((rows, cause))

    def refuse_texts(self, codes: Ints, causes: dict[int, str]) -> None:
        """Refuses the rows whose text, given by its code, has a cause."""
        for cause in dict.fromkeys(causes.values()):
            self.refuse(np.isin(codes, [code for code in causes if causes[code] == cause]), cause)

    @property
    def valid(self) -> Mask:
        valid = np.ones(len(self.times_us), bool)
        for rows, _ in self.faults:
            valid &= ~rows
        return valid
