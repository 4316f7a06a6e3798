"""Pieces as callers see them: values, which no caller and no function can change."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from passline.engine import things
from passline.fusion.reckoning import HEAD, TAIL

if TYPE_CHECKING:
    from passline.engine.world import World


class Piece(NamedTuple):
    """A piece at one instant. It has a head and a tail, or a slot; `sd_m` is the doubt in the less certain end."""

    name: str
    area: str | None
    state: str | None
    head_m: float | None
    tail_m: float | None
    slot: int | None
    identity: str
    sd_m: float | None
    held: bool
    confidence: float | None
    key: int
    parent: str | None
    fate: str | None
    created: float
    ended: float | None
    length_m: float | None
    attributes: Mapping[str, Any]


Piece.KIND = "piece"  # type: ignore[attr-defined]  # so that a plant's function can take one


def view_of(world: "World", piece: things.Piece, head_m: float | None = None, tail_m: float | None = None) -> Piece:
    fields, body = piece.fields, piece.body
    sd_m, length_m = None, piece.length_m
    if body:
        if head_m is None or tail_m is None:
            head_m, tail_m = next((h, t) for b, h, t in world.track_of(piece).picture(world.clock.now) if b is body)
        more_m = head_m - body.ends[HEAD]
        sd_m, length_m = max(body.sd(HEAD, more_m), body.sd(TAIL, more_m)), head_m - tail_m
    area, slot = fields["area"], fields["slot"]
    return Piece(
        piece.name,
        area and area.name,
        fields["state"],
        head_m,
        tail_m,
        None if slot is None else int(slot),
        fields["identity"] or "unknown",
        sd_m,
        fields["held"],
        fields["confidence"],
        piece.key,
        fields["parent"],
        fields["fate"],
        piece.created,
        piece.ended,
        length_m,
        MappingProxyType({name: _exported(fields[name], scale) for name, scale in world.exported}),
    )


def _exported(value: object, scale: float) -> object:
    return value / scale if isinstance(value, float) else value.name if isinstance(value, things.Thing) else value


def picture(world: "World") -> Iterator[Piece]:
    """Every piece on the line. One that has not changed since it was last looked at is the very same object."""
    for area in world.areas:
        if track := world.tracks.get(area):
            for body, head_m, tail_m in track.picture(world.clock.now):
                piece, view = body.piece, body.piece.view
                if not piece.fields["missing"]:
                    if view is None or view.head_m != head_m:
                        view = piece.view = view_of(world, piece, head_m, tail_m)
                    yield view
        else:
            for piece in area.pieces:
                if not piece.fields["missing"]:
                    view = piece.view = piece.view or view_of(world, piece)
                    yield view
