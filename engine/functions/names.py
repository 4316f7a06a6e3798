"""How likely each name is, once a piece has gone from a queue and nobody saw which."""

from dataclasses import dataclass
from typing import NamedTuple

from passline.engine.things import Piece
from passline.engine.world import World
from passline.fusion.sequence import Alignment, Measured, Name, align

_LOOK_BACK = 20  # pieces before the place where a gap was noticed
_LEAST_EXPOSURE_S = 0.05
_WORTH_NAMING = 0.01


@dataclass(frozen=True)
class Naming:
    """For a gap, `order` is that of its likeliest name. `chance` is that of the name that the piece has now."""

    order: float
    chance: float
    candidates: str


class _Lineup(NamedTuple):
    pieces: list[Piece]  # in the order of their names
    gaps: list[Piece]
    metal: list[Piece]
    alignment: Alignment


def _is_in_line(piece: Piece) -> bool:
    return not piece.fields["missing"] or (piece.fields["vacated"] is not None and piece.ended is None)


def _line_up(world: World, source: object) -> _Lineup | None:
    """The pieces that set out from one area, around the gaps found among them."""
    pieces = [p for p in world.pieces.values() if p.origin is source and _is_in_line(p)]
    pieces.sort(key=lambda piece: piece.fields["order"])
    gaps = [piece for piece in pieces if piece.fields["vacated"] is not None]
    if not gaps:
        return None
    limits = sorted(sum(p.fields["order"] <= gap.fields["vacated"] for p in pieces) - 1 for gap in gaps)
    first = max(0, min(limits[0] - _LOOK_BACK, pieces.index(gaps[0])))
    pieces = pieces[first:]
    metal = [piece for piece in pieces if piece not in gaps]
    names = [Name(p.fields["nominal_length"], p.queued_s + _LEAST_EXPOSURE_S) for p in pieces]
    lengths = [Measured(m, p.fields["measured_sd"]) if (m := p.fields["measured_length"]) else None for p in metal]
    return _Lineup(pieces, gaps, metal, align(names, lengths, [limit - first for limit in limits]))


def naming_of(world: World, piece: Piece) -> Naming:
    """The names that a piece, or a gap left by a missing one, may really have."""
    lineup = _line_up(world, piece.origin)
    if lineup is None or piece not in lineup.pieces:
        return Naming(piece.fields["order"], 1.0, piece.name)
    if piece in lineup.gaps:
        chances = dict(zip(lineup.pieces, lineup.alignment.gaps[lineup.gaps.index(piece)], strict=True))
    else:
        place = lineup.metal.index(piece)
        chances = dict(zip(lineup.pieces[place:], lineup.alignment.metal[place], strict=False))
    ranked = sorted(chances, key=lambda other: -chances[other])
    listed = ", ".join(f"{other.name} ({chances[other]:.0%})" for other in ranked if chances[other] >= _WORTH_NAMING)
    return Naming(ranked[0].fields["order"], chances.get(piece, 0.0), listed)


def same_origin(world: World, piece: Piece, other: Piece) -> bool:
    """Whether the two came onto the line in the same area."""
    return piece.origin is other.origin
