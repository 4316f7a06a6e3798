"""Which names have dropped out of a line of pieces, judged by the lengths of the metal that is left.

Nothing overtakes, so the metal is the list of names with some left out. Each gap was noticed at some place in the
list, and really lies at that place or earlier. One sweep each way gives the chance of every alignment.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp
from typing import NamedTuple

_MISMEASURED = 0.003  # the likelihood that a length keeps when it fits nothing
_UNNOTICED = 0.5  # the chance that a gap goes unnoticed for one more piece


class Name(NamedTuple):
    length_m: float | None
    exposure: float  # in proportion to the chance that it was taken


class Measured(NamedTuple):
    length_m: float
    sd_m: float


@dataclass(frozen=True)
class Alignment:
    gaps: list[list[float]]  # for each gap, the chance of each name
    metal: list[list[float]]  # for metal i, the chance that its name is i, i + 1, ... i + the number of gaps


def align(names: Sequence[Name], metal: Sequence[Measured | None], noticed_at: Sequence[int]) -> Alignment:
    """`noticed_at` has a place in `names` for each gap, in order; there are that many more names than metal."""
    count, gaps = len(names), len(noticed_at)

    def keep(name: int, before: int) -> float:
        if not 0 <= name - before < len(metal):
            return 0.0
        seen, length_m = metal[name - before], names[name].length_m
        if seen is None or length_m is None:
            return 1.0
        return _MISMEASURED + exp(-(((seen.length_m - length_m) / seen.sd_m) ** 2) / 2)

    def drop(name: int, before: int) -> float:
        if before == gaps or name > noticed_at[before]:
            return 0.0
        return names[name].exposure * _UNNOTICED ** (noticed_at[before] - name)

    forward = [[0.0] * (gaps + 2) for _ in range(count + 1)]
    backward = [[0.0] * (gaps + 2) for _ in range(count + 1)]
    forward[0][0] = backward[count][gaps] = 1.0
    for name in range(count):
        back = count - 1 - name
        for before in range(gaps + 1):
            forward[name + 1][before] += forward[name][before] * keep(name, before)
            forward[name + 1][before + 1] += forward[name][before] * drop(name, before)
            after = backward[back + 1]
            backward[back][before] = keep(back, before) * after[before] + drop(back, before) * after[before + 1]
    total = backward[0][0] or 1.0
    return Alignment(
        [[forward[n][g] * drop(n, g) * backward[n + 1][g + 1] / total for n in range(count)] for g in range(gaps)],
        [
            [forward[i + g][g] * keep(i + g, g) * backward[i + g + 1][g] / total for g in range(gaps + 1)]
            for i in range(len(metal))
        ],
    )
