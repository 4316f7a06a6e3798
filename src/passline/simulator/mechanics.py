"""How metal moves along tables and through stands, and which detectors it covers."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from math import inf

from passline.dsl.model import Area, Level, Stand, Table, Transfer
from passline.simulator.motors import Motor
from passline.simulator.panel import Panel


@dataclass(eq=False, slots=True)
class Rollers:
    table: Table
    motor: Motor
    gain: float  # of a piece's true speed to the motor's


@dataclass(eq=False, slots=True)
class Rolls:
    stand: Stand
    motor: Motor
    gain: float


@dataclass(slots=True)
class Pass:
    """How one piece takes to one stand."""

    elongation: float
    load: float


@dataclass(eq=False, slots=True)
class Piece:
    name: str
    state: str
    head_m: float
    tail_m: float
    grip: float
    parts: int = 1  # that it has yet to become
    cuts: int = 0
    exit: Transfer | None = None  # by which it will leave its area
    jammed: bool = False
    passes: dict[Rolls, Pass] = field(default_factory=dict)
    rolls: list[Rolls] = field(default_factory=list)  # that have it now, upstream first
    table: int = 0  # the index of the one under its middle
    clear_ahead_m: float = 0.0  # how far it can go before it meets a detector, a stand or another table
    clear_behind_m: float = 0.0

    @property
    def length_m(self) -> float:
        return self.head_m - self.tail_m


class Runway:
    """An area of tables. Its pieces are listed downstream first."""

    def __init__(
        self, area: Area, tables: list[Rollers], stands: list[Rolls], eyes: list[tuple[float, Level]], panel: Panel
    ) -> None:
        self.name = area.name
        self.tables, self.stands = tables, stands
        self.start_m, self.end_m = tables[0].table.start, tables[-1].table.end
        self.end_stop_m = self.end_m if area.end_stop else inf
        self.back_stop_m = self.start_m if area.back_stop else -inf
        self.pieces: list[Piece] = []
        self._eyes, self._panel = eyes, panel
        self._joints = [-inf, *(rollers.table.end for rollers in tables[:-1]), inf]
        self._marks = sorted([-inf, *(at for at, _ in eyes), *(rolls.stand.position for rolls in stands), inf])

    def under(self, start_m: float, end_m: float) -> list[Rollers]:
        """The tables that carry any of a stretch. Metal that overhangs the area belongs to the table at that end."""
        first = bisect_right(self._joints, start_m) - 1
        return self.tables[first : max(first + 1, bisect_left(self._joints, end_m))]

    def add(self, piece: Piece) -> None:
        self.pieces.append(piece)
        self.pieces.sort(key=lambda other: -other.head_m)
        self.survey()

    def remove(self, piece: Piece) -> None:
        self.pieces.remove(piece)
        self.survey()

    def calm_s(self, at_most_s: float) -> float:
        """For how long no piece can meet anything."""
        calm_s, limit_m = at_most_s, self.end_stop_m
        for piece in self.pieces:
            motor = piece.rolls[-1].motor if piece.rolls else self.tables[piece.table].motor
            speed = motor.speed
            if speed != motor.target and abs(speed) <= abs(motor.target):
                speed = motor.target
            if speed < 0.0:
                calm_s = min(calm_s, piece.clear_behind_m / -speed)
            elif speed and piece.head_m < limit_m and not piece.jammed and piece.clear_ahead_m / speed < calm_s:
                calm_s = piece.clear_ahead_m / speed
            limit_m = piece.tail_m
        return calm_s

    def advance(self) -> None:
        """Moves each piece as far as its motor went in the last step."""
        limit_m, met = self.end_stop_m, False
        for piece in self.pieces:
            step_m = self._roll(piece) if piece.rolls else self._carry(piece, limit_m)
            if step_m > 0.0:
                piece.clear_ahead_m -= step_m
                met = met or piece.clear_ahead_m <= 0.0
            elif step_m < 0.0:
                piece.clear_behind_m += step_m
                met = met or piece.clear_behind_m <= 0.0
            limit_m = piece.tail_m
        if met:
            self.survey()

    def _carry(self, piece: Piece, limit_m: float) -> float:
        rollers = self.tables[piece.table]
        step_m = rollers.motor.travel_m * rollers.gain * piece.grip
        if not step_m or piece.jammed:
            return 0.0
        if step_m < 0.0:
            behind = self.pieces[self.pieces.index(piece) + 1 :]
            step_m = min(0.0, max(step_m, (behind[0].head_m if behind else self.back_stop_m) - piece.tail_m))
        elif piece.head_m >= limit_m:
            return 0.0
        elif piece.head_m + step_m >= limit_m:
            step_m = limit_m - piece.head_m
            piece.head_m, piece.tail_m = limit_m, piece.tail_m + step_m
            return step_m
        piece.head_m += step_m
        piece.tail_m += step_m
        return step_m

    def _roll(self, piece: Piece) -> float:
        first, last = piece.rolls[0], piece.rolls[-1]
        head_step_m, tail_step_m = last.motor.travel_m * last.gain, first.motor.travel_m * first.gain
        if head_step_m > 0:
            tail_step_m /= piece.passes[first].elongation
        else:
            head_step_m /= piece.passes[last].elongation
        piece.head_m += head_step_m
        piece.tail_m += tail_step_m
        return head_step_m if abs(head_step_m) >= abs(tail_step_m) else tail_step_m

    def survey(self) -> None:
        """Brings stands, detectors and each piece's clear way up to date."""
        marks, joints = self._marks, self._joints
        for piece in self.pieces:
            for rolls in piece.passes:
                if (piece.tail_m < rolls.stand.position < piece.head_m) != (rolls in piece.rolls):
                    self._bite_or_free(piece, rolls)
            head_m, tail_m = piece.head_m, piece.tail_m
            middle_m = (head_m + tail_m) / 2
            head, tail, joint = bisect_right(marks, head_m), bisect_left(marks, tail_m), bisect_left(joints, middle_m)
            piece.table = joint - 1
            piece.clear_ahead_m = min(marks[head] - head_m, marks[tail] - tail_m, joints[joint] - middle_m)
            piece.clear_behind_m = min(head_m - marks[head - 1], tail_m - marks[tail - 1], middle_m - joints[joint - 1])
        for at_m, level in self._eyes:
            for piece in self.pieces:
                if piece.tail_m <= at_m <= piece.head_m:
                    self._panel.switch(level, True)
                    break
            else:
                self._panel.switch(level, False)

    def _bite_or_free(self, piece: Piece, rolls: Rolls) -> None:
        """The step went a little past the stand. The trailing end makes up for it, so that no metal is gained."""
        stand, this_pass, forwards = rolls.stand, piece.passes[rolls], rolls.motor.speed >= 0
        biting = rolls not in piece.rolls
        if biting:
            piece.rolls = sorted([*piece.rolls, rolls], key=lambda held: held.stand.position)
            shift_m = (stand.position - (piece.head_m if forwards else piece.tail_m)) * (1 - 1 / this_pass.elongation)
        else:
            piece.rolls.remove(rolls)
            shift_m = ((piece.tail_m if forwards else piece.head_m) - stand.position) * (this_pass.elongation - 1)
        if forwards:
            piece.tail_m += shift_m
        else:
            piece.head_m += shift_m
        piece.state = (piece.rolls[-1].stand.during if piece.rolls else stand.after) or piece.state
        self._panel.switch(stand.load, biting, this_pass.load)


class Slots:
    """An area whose pieces step together."""

    def __init__(self, area: Area, paced: bool) -> None:
        self.area, self.name = area, area.name
        self.pieces: list[Piece | None] = [None] * (area.slots or 0)
        self.paced = paced  # it takes a piece at one moment of its cycle only
        self.open = not paced
