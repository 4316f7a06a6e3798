"""What every track has, whatever it moves in: the vote, ID confidence, appearance, and the cost of a match."""

from collections.abc import Iterable, Sequence
from math import exp, hypot, inf
from operator import mul

Box = tuple[float, float, float, float, float]
"""Left, top, width and height in pixels, and the detector's confidence."""

Appearance = tuple[float, ...]
"""A re-identification vector of length 1."""

WEAK_FRAMES = 5
"""For how many frames in a row a track rides on poor matches before it is judged by them."""

_VOTES_NEEDED = 3
_VOTE_WINDOW = 0b1111  # One bit a frame: one of the last four may be missed.
_CONFIDENCE_MEMORY = 0.6
_APPEARANCE_MEMORY = 0.9
_APPEARANCE_LIMIT = 0.45
_CONFIDENCE_GAIN = 1.5
_CONSISTENCY_GAIN = -1.5


def unit(vector: Iterable[float] | None) -> Appearance | None:
    """The vector at length 1, or None if it has no direction."""
    if vector is None:
        return None
    values = tuple(map(float, vector))
    length = hypot(*values)
    return tuple(value / length for value in values) if 0.0 < length < inf else None


def appearances_of(boxes: Sequence[Box], vectors: Sequence[Iterable[float] | None]) -> list[Appearance | None]:
    if len(vectors) != len(boxes):
        raise ValueError(f"there are {len(boxes)} boxes but {len(vectors)} appearance vectors")
    return list(map(unit, vectors))


class Track:
    """An object followed from frame to frame. Its `number` is 0 until it has passed the vote."""

    __slots__ = ("appearance", "confidence", "consistency", "misses", "number", "votes")

    def __init__(self, confidence: float, appearance: Appearance | None) -> None:
        self.number = 0
        self.confidence = confidence
        self.consistency = 0.5
        self.appearance = appearance
        self.votes = 1
        self.misses = 0

    @property
    def elected(self) -> bool:
        return self.votes.bit_count() >= _VOTES_NEEDED

    def hit(self, confidence: float, cost: float, appearance: Appearance | None) -> None:
        """c_ID = beta c_ID + (1 - beta) m_det. Consistency is the same running mean of how well matches fitted."""
        self.confidence += (1.0 - _CONFIDENCE_MEMORY) * (confidence - self.confidence)
        self.consistency += (1.0 - _CONFIDENCE_MEMORY) * (1.0 - cost - self.consistency)
        self.votes = (self.votes << 1 | 1) & _VOTE_WINDOW
        self.misses = 0
        if appearance is not None:
            rate = (1.0 - _APPEARANCE_MEMORY) * confidence
            known = self.appearance if self.appearance and len(self.appearance) == len(appearance) else appearance
            self.appearance = unit(old + rate * (new - old) for old, new in zip(known, appearance, strict=True))

    def miss(self) -> None:
        self.confidence *= _CONFIDENCE_MEMORY
        self.consistency *= _CONFIDENCE_MEMORY
        self.votes = self.votes << 1 & _VOTE_WINDOW
        self.misses += 1

    def cost(self, motion: float, confidence: float, appearance: Appearance | None) -> float:
        """C = alpha d_app + (1 - alpha) d_mot, with alpha = sigmoid(eta_1 c + eta_2 consistency)  (eq. 18).

        Each distance is a share of its own gate, so that they can be added, and 1 or more is no match. Looks count
        for more on a confident detection, and for less while the track's motion has been predictable.
        """
        if appearance is None or self.appearance is None or len(appearance) != len(self.appearance):  # a new model's
            return motion
        cosine: float = sum(map(mul, self.appearance, appearance))
        weight = 1.0 / (1.0 + exp(-_CONFIDENCE_GAIN * confidence - _CONSISTENCY_GAIN * self.consistency))
        return weight * (1.0 - cosine) / _APPEARANCE_LIMIT + (1.0 - weight) * motion
