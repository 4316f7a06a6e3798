"""How a camera's sighting fits a piece, and what the camera has to say of one."""

import math
from dataclasses import dataclass
from itertools import takewhile

from passline.dsl.signatures import Metres, MetresPerSecond, Seconds
from passline.engine.cameras import GONE, THERE
from passline.engine.functions.beliefs import Evidence, Testimony
from passline.engine.motion.fixes import Fix, Look
from passline.engine.sightings import Sighting
from passline.engine.things import Camera, Piece
from passline.engine.world import World
from passline.fusion import voting
from passline.fusion.assignment import assign, consistent
from passline.fusion.reckoning import HEAD, TAIL

_LEAST_SD_M = 0.02
_OUTLINE_SD_M = 0.15  # of an end that is only known from the track's outline
_FRAME = frozenset((THERE, GONE))


@dataclass(frozen=True)
class Tally:
    winner: str | None
    margin: float
    since: Seconds | None  # the first of its latest unbroken run of votes


def seen_head(world: World, sighting: Sighting) -> Metres:
    """The downstream end of what is in view."""
    return sighting.seen.head_m


def seen_tail(world: World, sighting: Sighting) -> Metres:
    """The upstream end of what is in view."""
    return sighting.seen.tail_m


def seen_speed(world: World, sighting: Sighting) -> MetresPerSecond | None:
    """Since the camera's last report."""
    return sighting.speed


def shows_head(world: World, sighting: Sighting) -> bool:
    """Whether that end is the piece's own, not the edge of the view."""
    return bool(sighting.seen.heads) and sighting.seen.head_m < sighting.lane.end


def shows_tail(world: World, sighting: Sighting) -> bool:
    """Whether that end is the piece's own, not the edge of the view."""
    return bool(sighting.seen.tails) and sighting.seen.tail_m > sighting.lane.start


def seen_within(world: World, sighting: Sighting) -> Metres:
    """How far off either end may be."""
    return 2 * max(sighting.seen.sd_m, _LEAST_SD_M)


def seen_travel(world: World, sighting: Sighting) -> Metres:
    """How far its track has gone since it began."""
    return sighting.seen.travelled_m


def seen_bias(world: World, sighting: Sighting) -> Metres:
    """How far off this camera's ends have lately been, beyond their noise."""
    return sighting.bias_m


def trouble(world: World, camera: Camera) -> str | None:
    """Why its frames are of no use: "black", "fogged", "moved" or "frozen"."""
    return world.watch.troubles.get(camera.name)


def seen_for(world: World, sighting: Sighting) -> Seconds:
    """How long its track has lasted."""
    return sighting.time + sighting.delay_s - sighting.seen.first_stamp


def sighting_gap(world: World, piece: Piece, sighting: Sighting) -> Metres | None:
    """How far the sighting's outline is from the piece's."""
    body = world.body_of(piece)
    return None if body is None else sighting.gap_m(body)


def agrees_with(world: World, piece: Piece, sighting: Sighting, limit: Metres) -> bool:
    """The consistency check: the same area, and both place and visible length within the limit."""
    body, seen = world.body_of(piece), sighting.seen
    if body is None:
        return False
    head_m, tail_m = sighting.visible_ends(body)
    gaps_m = (head_m + tail_m - seen.head_m - seen.tail_m) / 2, head_m - tail_m - seen.head_m + seen.tail_m
    areas = piece.fields["area"].name, (sighting.lane.area,)
    return consistent(*gaps_m, *areas, position_limit_m=limit, description_limit=2 * limit)


def camera_fix(world: World, piece: Piece, sighting: Sighting) -> Fix | None:
    """How the sighting fits the piece, with the camera's delay and offset allowed for."""
    body = world.body_of(piece)
    if body is None or world.track_of(piece) is not sighting.track:
        return None
    track, heading, seen = sighting.track, body.odometer.heading, sighting.seen
    delay = track.delays[sighting.camera]
    found = [seen_end for end in (HEAD, TAIL) if (seen_end := sighting.look(body, end))]
    if found:
        delay_m2 = track.shared.covariance.item(delay, delay) * body.odometer.speed**2 + _LEAST_SD_M**2
        fits = [
            (abs(r) / math.sqrt(look.variance_m2 + delay_m2 + body.sd(look.end) ** 2), r, look) for look, r in found
        ]
        fits.sort(key=lambda fit: fit[0])
        (misfit, _, _), (_, residual_m, look) = fits[-1], fits[0]
        looks = tuple(look for _, _, look in fits)
    else:
        head_m, tail_m = sighting.visible_ends(body)
        residual_m = (
            min(seen.head_m - head_m, seen.tail_m - tail_m, key=abs) if head_m > tail_m else seen.head_m - head_m
        )
        misfit, looks = abs(residual_m) / math.hypot(_OUTLINE_SD_M, body.sd(HEAD)), ()
        look = Look(HEAD, body.ends[HEAD], 0.0, sighting.time)
    lead_m = -residual_m * heading
    return Fix(
        looks,
        lead_m,
        misfit,
        math.exp(-misfit),
        body.sd(look.end),
        moving=body.is_carried,
        unseen=lead_m > 0 and (look.position_m - body.seen[look.end]) * heading > -_OUTLINE_SD_M,
        in_reach=0 < -lead_m <= body.pressed_m + _OUTLINE_SD_M,
        excess=found[HEAD][1] - found[TAIL][1] if len(found) == 2 and len(seen.heads) == len(seen.tails) else None,
    )


def out_of_sight(world: World, piece: Piece) -> Seconds | None:
    """How long ago a camera last had it in view."""
    return None if piece.sighted_at is None else world.clock.now - piece.sighted_at


def camera_witness(world: World, piece: Piece, camera: Camera) -> Evidence:
    """Whether it is "there" or "gone", by the history and stability of its reports, less the camera's noise."""
    rate = min(world.watch.hit_rates[camera], 1.0)
    masses = assign(list(piece.camera_reports), world.clock.now, rate, _FRAME, decay_per_s=1.0)
    on_answers = {answer: masses[focal] for answer in (THERE, GONE) if (focal := frozenset((answer,))) in masses}
    return Evidence((Testimony(camera.name, on_answers, 1 - (1 - rate) ** 2),))


def vote(world: World, piece: Piece, window: Seconds) -> Tally:
    """The cameras' reports of it over that window, the latest counting most."""
    reports = piece.camera_reports
    tally = voting.vote([(time, answer, 1.0) for time, answer in reports], world.clock.now, window)
    run = [time for time, _ in takewhile(lambda report: report[1] == tally.winner, reversed(reports))]
    return Tally(tally.winner, tally.margin, run[-1] if run else None)
