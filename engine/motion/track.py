"""The tables of one area and the bodies on them. Nothing here decides: it moves bodies and reports what they meet."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from passline.dsl import model
from passline.engine.motion.body import Body, Grip
from passline.engine.motion.odometer import Odometer
from passline.engine.signals import Channel
from passline.engine.things import Area, Camera, Detector, Event, Piece, Stand, Table
from passline.fusion.reckoning import HEAD, TAIL, Shared

if TYPE_CHECKING:
    from passline.engine.world import World

TOUCHING_M = 1e-4
_LOOSE_M = 0.5
_IN_SIGHT_S = 2.5  # two views, and a camera's delay
ELONGATION_SD, CAMERA_DELAY_SD_S, CAMERA_OFFSET_SD_M = 0.015, 0.15, 0.02


def yields_to(neighbour: Body, body: Body, lead: int) -> bool:
    """Where two overlap, the one whose place is far less certain is the one that is wrong."""
    return not neighbour.blocked and neighbour.sd(1 - lead) > _LOOSE_M + 2 * body.sd(lead)


class Track:
    def __init__(self, world: "World", area: Area) -> None:
        self.world, self.area, self.clock = world, area, world.clock
        self.bodies: list[Body] = []  # the foremost first
        self.settled_at = -math.inf
        self.tables = world.machines(Table, area)
        self.stands = sorted(world.machines(Stand, area), key=lambda stand: stand.spec.position)
        self.detectors = sorted(world.machines(Detector, area), key=lambda detector: detector.spec.position)
        self.table_ends = [table.spec.end for table in self.tables[:-1]]
        self.stand_positions = [stand.spec.position for stand in self.stands]
        self.detector_positions = [detector.spec.position for detector in self.detectors]
        self.start, self.end = area.spec.start or 0.0, area.spec.end or 0.0
        self.stops = {
            1: self.end if area.spec.end_stop else math.inf,
            -1: self.start if area.spec.back_stop else -math.inf,
        }
        self._sds: list[float] = []
        driven: list[Table | Stand] = [*self.tables, *self.stands]
        self.odometers = {item: self._odometer(item.spec.drive) for item in driven}
        self.elongations = {stand: self._parameter(ELONGATION_SD) for stand in self.stands}
        cameras = [c for c in world.machines(Camera) if any(lane.area == area.name for lane in c.spec.lanes)]
        self.delays = {camera: self._parameter(CAMERA_DELAY_SD_S) for camera in cameras}
        self.offsets = {camera: self._parameter(CAMERA_OFFSET_SD_M) for camera in cameras}
        self.shared = Shared(self._sds)
        self.distance_waits: list[tuple[Body | Odometer, float, float, Callable[[bool], None]]] = []

    def _parameter(self, sd: float) -> int:
        self._sds.append(sd)
        return len(self._sds) - 1

    def _odometer(self, drive: model.Drive) -> Odometer:
        index = self._parameter(drive.tolerance / math.sqrt(3))
        channel = self.world.channels[drive.signal] if drive.signal else Channel(model.Signal("", "", "number"), 0.0)
        return Odometer(drive, index, channel, self.clock, self.wake)

    def table_at(self, position_m: float) -> Table:
        return self.tables[bisect_left(self.table_ends, position_m)]

    def drive_at(self, position_m: float) -> Odometer:
        return self.odometers[self.table_at(position_m)]

    def wake(self) -> None:
        """Brings every body up to the present; once the rules have had their say, it is planned afresh."""
        if self.bodies or self.distance_waits:
            self.settle()
            self.world.stirred[self] = None

    def add(self, body: Body) -> None:
        self.wake()
        middle = sum(body.ends)
        self.bodies.insert(sum(sum(other.ends) >= middle for other in self.bodies), body)
        self.settled_at = self.clock.now
        self.world.stirred[self] = None

    def remove(self, body: Body, time: float) -> None:
        """The queue behind it has been free to move since `time`."""
        self.wake()
        leader = body
        for follower in self.bodies[self.bodies.index(body) + 1 :]:
            if follower.blocker is leader:
                follower.replay_from = max(time, follower.legs[0].start)
                leader = follower
        self.bodies.remove(body)

    def count_detectors_passed(self, body: Body) -> None:
        nudge_m = body.odometer.heading * 10 * TOUCHING_M  # an end that is at a detector has just switched it
        body.passed = [bisect_right(self.detector_positions, position + nudge_m) for position in body.ends]

    def neighbour(self, body: Body, direction: int) -> Body | None:
        bodies = self.bodies
        for index in range(bodies.index(body) - direction, -1 if direction > 0 else len(bodies), -direction):
            if bodies[index].solid:
                return bodies[index]
        return None

    def obstacle(self, body: Body, direction: int, neighbour: Body | None) -> tuple[float, object]:
        """The first thing in the way of the leading end, and where that end meets it."""
        nearest: tuple[float, object] = (self.stops[direction], self.area)
        if self.stands and (stand := self._next_stand(body, direction)):
            # One that turns against it would throw it out at once, again and again. Its table holds it there instead.
            nearest = (stand.spec.position, body.table if self.odometers[stand].direction == -direction else stand)
        if self.table_ends and not body.grips and (table := self._opposing_table(body, direction)):
            boundary = table.spec.start if direction > 0 else table.spec.end
            position = boundary + direction * (body.length_m / 2 - TOUCHING_M)
            nearest = (position, table) if position * direction < nearest[0] * direction else nearest
        if neighbour and (end := neighbour.ends[TAIL if direction > 0 else HEAD]) * direction < nearest[0] * direction:
            return end, neighbour
        return nearest

    def _next_stand(self, body: Body, direction: int) -> Stand | None:
        """Sought from the middle on, since a correction may have taken the leading end a little past one."""
        index = bisect_left(self.stand_positions, sum(body.ends) / 2) - (direction < 0)
        while 0 <= index < len(self.stands):
            if not body.grips or all(grip.stand is not self.stands[index] for grip in body.grips):
                return self.stands[index]
            index += direction
        return None

    def _opposing_table(self, body: Body, direction: int) -> Table | None:
        """Two tables that run against each other hold a piece still between them."""
        index = self.tables.index(body.table) + direction
        if 0 <= index < len(self.tables) and self.odometers[self.tables[index]].direction == -direction:
            return self.tables[index]
        return None

    def settle(self) -> None:
        now = self.clock.now
        elapsed_s, self.settled_at = now - self.settled_at, now
        travels = {}  # of those that head forward, which are moved from the foremost back
        follower = None
        for body in reversed(self.bodies):
            travel_m = self._take_travel(body, now)
            if elapsed_s and not body.is_carried and body.blocker is not self.area:
                body.rested_s += elapsed_s
                if (
                    isinstance(body.blocker, Body)
                    and body.blocker.blocked
                    and not (follower and follower.blocker is body)
                ):
                    self._count_unwatched(body.piece, elapsed_s)
            if body.odometer.heading < 0:
                self.advance(body, travel_m, -1, follower)
            else:
                travels[body] = travel_m
            follower = body if body.solid else follower
        leader = None
        for body in self.bodies:
            if body in travels:
                self.advance(body, travels[body], 1, leader)
            leader = body if body.solid and not body.goal else leader  # one that catches up is not yet in its place

    def _count_unwatched(self, piece: Piece, elapsed_s: float) -> None:
        """A later sighting takes none of it back, since that may be of the next piece in its place."""
        if piece.sighted_at is None or self.clock.now - piece.sighted_at > _IN_SIGHT_S:
            piece.queued_s, piece.queued_in = piece.queued_s + elapsed_s, self.area

    def _take_travel(self, body: Body, now: float) -> float:
        odometer = body.odometer
        reading_m, noise_m2 = odometer.at(now), odometer.noise_m2(now)
        travel_m = reading_m - body.reading_m
        if noise_m2 > body.noise_m2 and not body.blocked:
            body.add_noise(noise_m2 - body.noise_m2)
        body.reading_m, body.noise_m2 = reading_m, noise_m2
        body.rolled_m += travel_m
        return 0.0 if body.stalled else travel_m

    def advance(self, body: Body, travel_m: float, direction: int, neighbour: Body | None) -> None:
        """Moves a body by its drive's travel, as far as there is room."""
        lead = HEAD if direction > 0 else TAIL
        if neighbour and yields_to(neighbour, body, lead):
            overlap_m = body.ends[lead] + travel_m * body.gains[lead] - neighbour.ends[1 - lead]
            neighbour.shift(1 - lead, overlap_m + 2 * direction * TOUCHING_M if overlap_m * direction > 0 else 0.0)
        position, obstacle = self.obstacle(body, direction, neighbour)
        room_m = (position - body.ends[lead]) / body.gains[lead]
        gives_way = isinstance(obstacle, Body) and obstacle.is_carried
        if body.blocked == direction and obstacle is body.blocker and abs(room_m) < TOUCHING_M and not gives_way:
            body.pressed_m += travel_m * direction
            return
        body.piece.view = None
        has_room = (travel_m - room_m) * direction < -TOUCHING_M
        if body.blocked and (has_room or gives_way):
            body.blocked, body.blocker, body.pressed_m = 0, None, 0.0
            body.change_leg(self.clock.now)
        if has_room:
            body.move(travel_m)
            return
        if isinstance(obstacle, Stand) and abs(room_m) < TOUCHING_M and travel_m * direction <= 0:
            return  # it lies at the stand, and nothing drives it in
        body.move(room_m if room_m * direction > 0 else 0.0)
        body.shift(lead, position - body.ends[lead])
        if gives_way:
            body.sightings = {} if abs(travel_m - room_m) > 0.02 else body.sightings
        elif obstacle is not body.blocker:
            self._block(body, direction, obstacle, max(0.0, (travel_m - room_m) * direction))

    def _block(self, body: Body, direction: int, obstacle: object, pressed_m: float) -> None:
        now, lead = self.clock.now, HEAD if direction > 0 else TAIL
        body.blocked, body.blocker, body.pressed_m = direction, obstacle, pressed_m
        body.change_leg(now)
        if isinstance(obstacle, Stand):
            self.world.emit(Event("arrival", body.piece, obstacle, now))
            return
        body.sightings = {}
        if isinstance(obstacle, Table):
            return
        body.pin(lead, obstacle.sd(1 - lead) ** 2 if isinstance(obstacle, Body) else 0.0)
        self.world.emit(Event("standstill" if obstacle is self.area else "queueing", body.piece, self.area, now))

    def picture(self, now: float) -> Iterator[tuple[Body, float, float]]:
        """Every body's head and tail at `now`. Looking changes nothing, so it makes no odds how often anyone does."""
        limit = math.inf
        for body in self.bodies:
            head, tail = body.ends
            if not body.blocked and not body.stalled:
                travel_m = body.odometer.at(now) - body.reading_m
                if travel_m > 0 and limit < math.inf:
                    travel_m = max(0.0, min(travel_m, (limit - head) / body.gains[HEAD]))
                head, tail = head + travel_m * body.gains[HEAD], tail + travel_m * body.gains[TAIL]
            limit = tail if body.solid else limit
            yield body, head, tail

    def grip(self, body: Body, stand: Stand) -> None:
        position = stand.spec.position
        direction = 1 if abs(body.ends[HEAD] - position) <= abs(body.ends[TAIL] - position) else -1
        lead = HEAD if direction > 0 else TAIL
        if (position - body.ends[lead]) * direction > 0:
            body.shift(lead, position - body.ends[lead])
        just_arrived = body.blocker is stand and body.legs[0].start == self.clock.now
        overshoot_m = body.pressed_m * direction if just_arrived and not body.goal else 0.0
        grips = (*body.grips, Grip(stand, self.odometers[stand], self.elongations[stand], direction))
        body.change_drive(self.odometers[stand], grips, float(lead == HEAD), self.clock.now)
        body.move(overshoot_m)

    def free(self, body: Body) -> None:
        """From the stand that it entered first."""
        left, *grips = body.grips
        drive = grips[-1].odometer if grips else self.odometers[body.table]
        body.change_drive(drive, tuple(grips), float(left.direction < 0), self.clock.now)
