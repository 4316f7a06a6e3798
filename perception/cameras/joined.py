"""Parts a box that is of several touching pieces, by the lengths that those pieces are known to have."""

from collections.abc import Sequence
from itertools import pairwise
from math import inf

from passline.perception.tracking.piece import Span

_SHORT_M, _LONG_M = 0.3, 0.45  # how far its length may be from theirs: a detector joins boxes across a small gap too
_FURTHEST_M = 2.0  # from where they were last reckoned to be


def shortest_joined_m(known: Sequence[tuple[float, float]]) -> float:
    """No shorter box can be parted."""
    pairs_m = [rear[1] - rear[0] + front[1] - front[0] for rear, front in pairwise(known)]
    return min(pairs_m, default=inf) - _SHORT_M


def parted(span: Span, known: Sequence[tuple[float, float]]) -> list[Span] | None:
    """`known` are tails and heads, from upstream. Only their lengths are used: the places are the box's own.

    None unless two or more in a row fit it better than any one does.
    """
    if span.tail_open or span.head_open:
        return None
    length_m, best_m, best = span.head_m - span.tail_m, _FURTHEST_M, None
    for first, (tail_m, _) in enumerate(known):
        total_m = 0.0
        for last in range(first, len(known)):
            total_m += known[last][1] - known[last][0]
            if total_m > length_m + _SHORT_M:
                break
            off_m = min(abs(span.tail_m - tail_m), abs(span.head_m - known[last][1])) + abs(length_m - total_m)
            if total_m > length_m - _LONG_M and off_m < best_m:
                best_m, best = off_m, known[first : last + 1]
    if best is None or len(best) < 2:
        return None
    # Any gap is before the rearmost, which is the one that joins a queue.
    parts, head_m = [], span.head_m
    for tail_m, end_m in reversed(best[1:]):
        parts.append(_part(span, head_m - (end_m - tail_m), head_m))
        head_m -= end_m - tail_m
    return [_part(span, span.tail_m, span.tail_m + best[0][1] - best[0][0]), *parts]


def _part(whole: Span, tail_m: float, head_m: float) -> Span:
    return Span(tail_m, head_m, False, False, whole.confidence, whole.sd_m, whole.y_m)
