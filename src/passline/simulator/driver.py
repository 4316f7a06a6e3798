"""Zone control: a piece takes the tables that it needs, runs them, and gives them back."""

from math import inf, sqrt

from passline.simulator.clock import SAMPLE_MS, Sequence
from passline.simulator.floor import Floor
from passline.simulator.mechanics import Piece, Rollers, Runway
from passline.simulator.records import Fate

_ON_THE_MARK_M = 0.003
_SLOWEST = 0.02  # m/s
_SHORT_OF_A_BUSY_TABLE_M = 0.2
_INCIDENT_AFTER_M = (3.0, 7.0)
_JAM_S = (12.0, 25.0)
_CRANE_S = 22.0
_EMPTY_RUN_S = 20.0  # the automation knows nothing of the crane, and runs the tables for a piece that has gone
_LIFT_SHOWS_WITHIN_S = 30.0


class Lifted(Exception):
    """A crane has taken the piece, and its journey is over."""


class Driver:
    def __init__(self, floor: Floor, runway: Runway, piece: Piece) -> None:
        self.floor, self.runway, self.piece = floor, runway, piece
        self.held: list[Rollers] = []  # upstream first
        self.take(runway.under(piece.tail_m, piece.head_m))

    def take(self, tables: list[Rollers]) -> None:
        for rollers in tables:
            rollers.motor.take(self.piece)
        self.held = [rollers for rollers in self.runway.tables if rollers in tables or rollers in self.held]

    def keep(self, tables: list[Rollers]) -> None:
        """Gives back all the others."""
        for rollers in self.held:
            if all(rollers.motor is not kept.motor for kept in tables):
                rollers.motor.release(self.piece)
        self.held = tables

    def release_behind(self) -> None:
        while len(self.held) > 1 and self.held[0].table.end <= self.piece.tail_m:
            self.keep(self.held[1:])

    def claim(self, start_m: float, end_m: float) -> Sequence:
        """Stands still until it can have all the tables of a stretch at once."""
        tables = self.runway.under(start_m, end_m)
        while not all(rollers.motor.has_room(self.piece) for rollers in tables):
            self.drive(0)
            busy = next(rollers.motor for rollers in tables if not rollers.motor.has_room(self.piece))
            while not busy.has_room(self.piece):
                yield None
        self.take(tables)

    def advance_to(self, head_m: float) -> Sequence:
        """Takes the tables up to a place one by one, waiting short of any that is busy."""
        piece = self.piece
        for rollers in self.runway.under(piece.tail_m, head_m):
            while not rollers.motor.has_room(piece):
                self._close_in(rollers.table.start - _SHORT_OF_A_BUSY_TABLE_M - piece.head_m, 1, None)
                self.release_behind()
                yield None
            self.take([rollers])

    def drive(self, direction: int, speed: float | None = None, most: float = inf) -> None:
        for rollers in self.held:
            rollers.motor.command(direction * min(speed or rollers.motor.usual_speed, most))

    def halt(self) -> Sequence:
        self.drive(0)
        while any(rollers.motor.speed and not rollers.motor.queue for rollers in self.held):
            yield None

    def position(self, head_m: float, speed: float | None = None) -> Sequence:
        """Brings the head to rest on a mark, as far as stops and drives allow."""
        piece, runway = self.piece, self.runway
        head_m = min(max(head_m, runway.back_stop_m + piece.length_m), runway.end_stop_m)
        direction = 1 if head_m > piece.head_m else -1
        if direction > 0 or all(rollers.motor.reverses and not rollers.motor.queue for rollers in self.held):
            while self._close_in((head_m - piece.head_m) * direction, direction, speed):
                yield None
        yield from self.halt()

    def _close_in(self, left_m: float, direction: int, speed: float | None) -> bool:
        """Sets the speed from which braking ends on the mark. False once it is there."""
        if left_m <= _ON_THE_MARK_M:
            self.drive(0)
            return False
        piece = self.piece
        rollers = self.runway.tables[piece.table]
        braking = min(self.floor.settings.bounds(rollers.table, "braking")[0], rollers.motor.acceleration)
        self.drive(direction, speed, max(_SLOWEST, sqrt(2 * braking * left_m) - braking * SAMPLE_MS / 1000))
        if rollers.motor.drive.kind == "command":  # it can't slow down, so it must be stopped on the very tick
            piece.clear_ahead_m = min(piece.clear_ahead_m, left_m)
            piece.clear_behind_m = min(piece.clear_behind_m, left_m)
        return True

    def chance_incident(self, goal_m: float) -> Sequence:
        """Now and then holds, jams or lifts a piece that has just set off with its head bound for `goal_m`."""
        floor, piece = self.floor, self.piece
        rollers = self.runway.tables[piece.table]
        motor = rollers.motor
        room_m = goal_m - piece.head_m - max(motor.speed, motor.target) ** 2 / (2 * motor.acceleration)
        kinds = ("hold", "jam", "lift") if floor.faults else ("hold",)
        kind = next((kind for kind in kinds if floor.settings.happens(rollers.table, f"{kind}_chance")), None)
        if kind is None or room_m < 1 or piece.rolls or (motor.queue and kind != "jam"):
            return
        place_m = piece.head_m + min(floor.random.uniform(*_INCIDENT_AFTER_M), room_m / 2)
        while piece.head_m < place_m:
            yield None
        if kind == "jam":
            lasting_s = floor.random.uniform(*_JAM_S)
            floor.report("jam", piece, lasting_s)
            piece.jammed = True
            yield lasting_s
            piece.jammed = False
            return
        targets = [(held.motor, held.motor.target) for held in self.held]
        self.drive(0)
        yield floor.settings.draw(rollers.table, "hold") if kind == "hold" else _CRANE_S
        for stopped, target in targets:
            stopped.command(target)
        if kind == "lift":
            self.lift(_LIFT_SHOWS_WITHIN_S)
            yield _EMPTY_RUN_S
            raise Lifted

    def lift(self, shows_within_s: float) -> None:
        self.floor.report("removed", self.piece, shows_within_s)
        self.floor.fates.append(Fate(self.piece.name, "removed"))
        self.runway.remove(self.piece)
