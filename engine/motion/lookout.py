"""Looks ahead of each body: reports the marks that it has reached, and books the odometer reading of the next."""

import math
from collections.abc import Iterator
from functools import partial

from passline.engine.motion.body import Body
from passline.engine.motion.fixes import note_end
from passline.engine.motion.odometer import Odometer
from passline.engine.motion.track import TOUCHING_M, Track, yields_to
from passline.engine.things import Event
from passline.fusion.reckoning import HEAD, TAIL

OVERDUE_SDS, OVERDUE_MARGIN = 4.0, 0.004  # the margin is a share of the area's length
_LOOK_AGAIN_M = 0.1  # while it follows closely a body on another drive


def look_ahead(track: Track) -> None:
    """Called when the rules have finished with an instant. If it finds news it is called again after them."""
    world = track.world
    track.settle()
    until_overdue_m = {}
    for body in track.bodies:
        if body.goal or body.replay_from is not None:
            _catch_up(track, body)
            world.stirred[track] = None
        _report_marks(track, body)
        if body.goal is None and body.replay_from is None:
            until_overdue_m[body] = _pass_overdue(track, body, HEAD), _pass_overdue(track, body, TAIL)
    if track.distance_waits:
        _finish_distance_waits(track)
    if track not in world.stirred:
        _book(track, until_overdue_m)


def _catch_up(track: Track, body: Body) -> None:
    """Takes one stride towards where a rule put the body, so that each stand on the way gets its event."""
    now = track.clock.now
    if body.goal is None:
        assert body.replay_from is not None
        travel_m = body.odometer.at(now) - body.odometer.at(body.replay_from)
        body.goal = (HEAD, body.ends[HEAD] + travel_m * body.gains[HEAD], math.nan)
        body.legs = (body.legs[0]._replace(start=body.replay_from), *body.legs[1:])
        body.replay_from = None
    end, position, variance_m2 = body.goal
    travel_m = (position - body.ends[end]) / body.gains[end]
    direction = 1 if travel_m >= 0 else -1
    to_go_m = abs(position - body.ends[end])
    if TOUCHING_M < to_go_m < body.to_go_m - TOUCHING_M / 100 and body.blocked != direction:
        stride_m = min([abs(travel_m), *(ahead for ahead in _drive_changes(track, body, direction) if ahead > 0)])
        carried_m, body.to_go_m = body.carried_m, to_go_m
        track.advance(body, direction * max(stride_m, 2 * TOUCHING_M), direction, track.neighbour(body, direction))
        if not math.isnan(variance_m2):
            body.carried_m = carried_m
        return
    body.goal, body.to_go_m = None, math.inf
    if not math.isnan(variance_m2):
        body.pin(end, variance_m2)
        body.seen, body.rested_s = tuple(body.ends), 0.0
        track.count_detectors_passed(body)
        note_end(track, body, end, position, position, variance_m2)


def _drive_changes(track: Track, body: Body, direction: int) -> Iterator[float]:
    """The travel, in that direction, at which the body goes over to another drive or off the end."""
    (head, tail), trail = body.ends, TAIL if direction > 0 else HEAD
    table = body.table.spec
    boundary = table.end if direction > 0 else table.start
    if track.start < boundary < track.end:
        yield (boundary - (head + tail) / 2) * direction * 2 / sum(body.gains) + TOUCHING_M
    for grip in body.grips:
        yield max(0.0, (grip.stand.spec.position - body.ends[trail]) * direction / body.gains[trail])
    if not body.has_run_off and math.isinf(track.stops[direction]):
        yield ((track.end if direction > 0 else track.start) - body.ends[trail]) * direction / body.gains[trail]


def _report_marks(track: Track, body: Body) -> None:
    world, now, piece = track.world, track.clock.now, body.piece
    head, tail = body.ends
    table = track.table_at((head + tail) / 2)
    if table is not body.table:
        body.table = table
        if not body.grips:
            body.change_drive(track.odometers[table], (), 0.5, now)
        world.cross_to(piece, table)
    if body.grips and body.departing is not body.grips[0]:
        grip = body.grips[0]
        position, forward = grip.stand.spec.position, grip.direction > 0
        through = tail >= position - TOUCHING_M if forward else head <= position + TOUCHING_M
        backed_out = (head < position if forward else tail > position) and body.odometer.direction == -grip.direction
        if through or backed_out:
            body.departing = grip
            world.emit(Event("departure", piece, grip.stand, now))
    if not body.has_run_off and (tail >= track.end - TOUCHING_M or head <= track.start + TOUCHING_M):
        body.has_run_off = body.odometer.direction == (1 if tail > track.start else -1) and not body.blocked
        if body.has_run_off:
            world.emit(Event("run_off", piece, track.area, now))


def _pass_overdue(track: Track, body: Body, end: int) -> float:
    """Takes that end past each detector that is overdue. Gives the drive's travel until the next one is."""
    while (travel_m := _until_overdue_m(track, body, end)) <= TOUCHING_M:
        _report_overdue(track, body, end)
    return travel_m


def _until_overdue_m(track: Track, body: Body, end: int) -> float:
    """The drive's travel until the next detector that this end meets should surely have switched."""
    direction = body.odometer.heading
    index = body.passed[end] - (direction < 0)
    if not 0 <= index < len(track.detectors):
        return math.inf
    detector = track.detectors[index].spec
    gap_m = (detector.position - body.ends[end]) * direction / body.gains[end]
    is_held_back = body.blocked and (body.blocker is not track.area or gap_m > 0)
    if is_held_back or body.stalled:
        return math.inf
    delay_s = track.world.channels[detector.signal.signal].poll_s + max(detector.on_filter, detector.off_filter)
    slack_m = (
        OVERDUE_SDS * body.sd(end, gap_m * direction) + detector.tolerance + OVERDUE_MARGIN * (track.end - track.start)
    )
    return gap_m + slack_m / body.gains[end] + body.odometer.top_speed * (delay_s + 0.1) - body.pressed_m


def _report_overdue(track: Track, body: Body, end: int) -> None:
    """It is news only if the detector's reading is at odds with the picture."""
    direction = body.odometer.heading
    detector = track.detectors[body.passed[end] - (direction < 0)]
    body.passed[end] += direction
    covering, position = (end == HEAD) == (direction > 0), detector.spec.position
    if detector.fields["bypassed"] or track.world.is_on(detector.spec.signal) in (covering, None):
        return
    for other in track.bodies if not covering else ():
        margin_m = OVERDUE_SDS * max(other.sd(HEAD), other.sd(TAIL)) + 0.05
        if other is not body and other.solid and other.ends[TAIL] - margin_m < position < other.ends[HEAD] + margin_m:
            return
    track.world.emit(Event("overdue", body.piece, detector, track.clock.now, fields={"covering": covering}))


def _travelled_m(source: Body | Odometer, now: float) -> float:
    return source.rolled_m if isinstance(source, Body) else source.at(now)


def _finish_distance_waits(track: Track) -> None:
    for wait in list(track.distance_waits):
        source, low, high, resume = wait
        is_gone = isinstance(source, Body) and source.piece.body is not source
        if is_gone or not low + TOUCHING_M < _travelled_m(source, track.clock.now) < high - TOUCHING_M:
            track.distance_waits.remove(wait)
            track.clock.at(track.clock.now, partial(resume, not is_gone))


def _book(track: Track, until_overdue_m: dict[Body, tuple[float, float]]) -> None:
    """Has each drive wake the track at the first mark that any body on it will reach, either way."""
    now = track.clock.now
    lows: dict[Odometer, float] = {}
    highs: dict[Odometer, float] = {}
    for body in track.bodies:
        odometer = body.odometer
        for direction in (odometer.direction,) if odometer.direction else (1, -1):
            marks_m = _next_marks(track, body, direction)
            marks_m += until_overdue_m[body] if direction == odometer.heading else (math.inf,)
            travel_m = max(min(marks_m), TOUCHING_M)
            if direction > 0:
                highs[odometer] = min(highs.get(odometer, math.inf), body.reading_m + travel_m)
            else:
                lows[odometer] = max(lows.get(odometer, -math.inf), body.reading_m - travel_m)
        body.sd(HEAD)  # now, so that it is the same whenever somebody first asks
    for source, low, high, _ in track.distance_waits:
        odometer = source.odometer if isinstance(source, Body) else source
        offset_m = odometer.at(now) - _travelled_m(source, now)
        lows[odometer] = max(lows.get(odometer, -math.inf), low + offset_m)
        highs[odometer] = min(highs.get(odometer, math.inf), high + offset_m)
    for odometer in track.odometers.values():
        if odometer in highs or odometer in lows or odometer.high < math.inf or odometer.low > -math.inf:
            odometer.watch(lows.get(odometer, -math.inf), highs.get(odometer, math.inf))


def _next_marks(track: Track, body: Body, direction: int) -> list[float]:
    """The drive's travel to each thing that the body may meet next."""
    if body.stalled or body.blocked == direction:
        return []
    neighbour = track.neighbour(body, direction)
    lead = HEAD if direction > 0 else TAIL
    marks_m = [travel_m for travel_m in _drive_changes(track, body, direction) if travel_m > 0]
    if neighbour and (neighbour.is_carried or yields_to(neighbour, body, lead)):
        if neighbour.odometer is not body.odometer:
            marks_m.append(max(abs(neighbour.ends[1 - lead] - body.ends[lead]), _LOOK_AGAIN_M))
        neighbour = None
    marks_m.append((track.obstacle(body, direction, neighbour)[0] - body.ends[lead]) * direction / body.gains[lead])
    return marks_m
