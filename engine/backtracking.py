"""Snapshots of a piece at a fork, so that the other branch can still be taken."""

from dataclasses import dataclass

from passline.engine import placing
from passline.engine.motion.body import Body
from passline.engine.things import Area, Piece
from passline.engine.world import World


@dataclass(frozen=True)
class Snapshot:
    time: float
    area: Area | None
    slot: float | None  # less the area's steps, so that it stays right as the area moves on
    state: str | None
    body: Body | None
    length_m: float | None
    length_m2: float
    entered: dict[object, float]
    spent_s: dict[object, float]


def snapshot(world: World, piece: Piece) -> Snapshot:
    area, slot, body = piece.fields["area"], piece.fields["slot"], piece.body
    if body:
        world.track_of(piece).wake()
    return Snapshot(
        world.clock.now,
        area,
        None if slot is None else slot - area.steps,
        piece.fields["state"],
        body and body.copy(),
        piece.length_m,
        piece.length_m2,
        dict(piece.entered),
        dict(piece.spent_s),
    )


def rewind(world: World, piece: Piece, saved: Snapshot) -> None:
    """Undoes all that has happened to the piece's place, shape and state since."""
    now, area = world.clock.now, saved.area
    if saved.body and area:
        track, body = world.tracks[area], saved.body.copy()
        track.wake()
        body.resume_on(body.odometer, now)
        body.goal = body.replay_from = body.departing = None
        if piece.body and piece.fields["area"] is area:
            body.rested_s = max(body.rested_s, piece.body.rested_s)  # its rollers stood, on either branch
            track.bodies[track.bodies.index(piece.body)] = body  # it keeps its turn: nothing overtakes
        else:
            placing.put_in_slot(world, piece, area, None, now)
        placing.seat(world, piece, body, now)
    elif area and saved.slot is not None:
        placing.put_in_slot(world, piece, area, saved.slot + area.steps, now)
    else:
        placing.lift(world, piece, now)
    world.store(piece, "state", saved.state)
    piece.length_m, piece.length_m2 = saved.length_m, saved.length_m2
    piece.entered, piece.spent_s = dict(saved.entered), dict(saved.spent_s)
