"""Knowing a piece again: after it was hidden, or as it comes into the view of another camera."""

from passline.perception.tracking.piece import PieceTrack

_LENGTH_TOLERANCE = 0.05
_STOPPED_UNSEEN_COST = 0.8


def recognition_cost(known: PieceTrack, shift_m: float, newcomer: PieceTrack) -> float:
    """The cost of taking `newcomer` to be `known`, which has moved on by `shift_m`. At 1 or more it is not."""
    noise_m = max(known.noise_m, newcomer.noise_m)
    tail_m, head_m = newcomer.whole_extent_m()
    known_tail_m, known_head_m = known.whole_extent_m()
    is_whole = not (newcomer.tail_open or newcomer.head_open)
    was_whole = not (known.tail_open or known.head_open)
    growth_m = newcomer.length_m - known.length_m
    tolerance_m = noise_m + _LENGTH_TOLERANCE * known.length_m
    if (is_whole and growth_m < -tolerance_m) or (was_whole and growth_m > tolerance_m):
        return 1.0
    overlap_m = min(head_m, known_head_m + shift_m) - max(tail_m, known_tail_m + shift_m)
    motion = 1.0 - overlap_m / max(min(newcomer.length_m, known.length_m), noise_m)
    if motion > _STOPPED_UNSEEN_COST:
        # It may have met a stop or a jam while hidden, and so be anywhere along the way it was thought to go.
        rear_m, front_m = sorted((known.seen_middle_m, known.middle_m + shift_m))
        if not (is_whole and was_whole and rear_m - noise_m <= newcomer.middle_m <= front_m + noise_m):
            return 1.0
        shortfall = abs(known.middle_m + shift_m - newcomer.middle_m) / (front_m - rear_m + 2.0 * noise_m)
        motion = _STOPPED_UNSEEN_COST + (1.0 - _STOPPED_UNSEEN_COST) * shortfall
    return known.cost(motion, newcomer.confidence, newcomer.appearance)


def carry_unseen(hidden: PieceTrack, rolled_m: float, visible: list[PieceTrack]) -> bool:
    """Move a hidden piece with the rollers, but not through one in sight. False if one in sight is in its place."""
    tail_m, head_m = hidden.tail.position, hidden.head.position
    for other in visible:
        if rolled_m > 0.0 and other.middle_m > head_m:
            rolled_m = min(rolled_m, max(0.0, other.tail.position - head_m))
        elif rolled_m < 0.0 and other.middle_m < tail_m:
            rolled_m = max(rolled_m, min(0.0, other.head.position - tail_m))
    hidden.shift(rolled_m)
    return all(other.overlap_m(tail_m + rolled_m, head_m + rolled_m) < 0.5 * (head_m - tail_m) for other in visible)
