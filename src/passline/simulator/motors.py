"""Motors. Their speeds are those of a piece at the drive's stated ratio, in m/s."""

from collections.abc import Iterable
from math import copysign, inf

from passline.dsl.model import Drive


class Motor:
    def __init__(self, drive: Drive, usual_speed: float, acceleration: float) -> None:
        self.drive = drive
        self.usual_speed = usual_speed
        self.acceleration = inf if drive.kind == "command" else acceleration
        self.reverses = drive.kind != "command" or any(speed < 0 for _, speed in drive.speeds)
        self.speed = self.target = 0.0
        self.travel_m = 0.0  # in the last step
        self.odometer_m = 0.0
        self.queue = 0  # a motor with room for a queue never stops; any other serves one piece
        self.holders: list[object] = []

    def command(self, speed: float) -> None:
        if self.queue and self.target:
            return
        if speed and self.drive.kind == "command":
            offered = (offer for _, offer in self.drive.speeds if offer * speed > 0)
            speed = min(offered, key=lambda offer: abs(offer - speed), default=0.0)
        self.target = speed

    def ramp(self, step_s: float) -> None:
        change = self.target - self.speed
        ramp_s = abs(change) / self.acceleration
        if ramp_s <= step_s:
            self.travel_m = self.target * step_s - change * ramp_s / 2
            self.speed = self.target
        else:
            gained = copysign(self.acceleration * step_s, change)
            self.travel_m = (self.speed + gained / 2) * step_s
            self.speed += gained

    def has_room(self, piece: object) -> bool:
        return len(self.holders) < (self.queue or 1) or piece in self.holders

    def take(self, piece: object) -> None:
        if piece not in self.holders:
            self.holders.append(piece)

    def release(self, piece: object) -> None:
        if piece in self.holders:
            self.holders.remove(piece)
            self.command(0.0)


def turn(motors: Iterable[Motor], step_s: float) -> list[Motor]:
    """Runs them all for one step, and gives those whose speed has changed."""
    changed = []
    for motor in motors:
        if motor.target or motor.travel_m:
            if motor.speed == motor.target:
                motor.travel_m = motor.speed * step_s
            else:
                motor.ramp(step_s)
                changed.append(motor)
            motor.odometer_m += motor.travel_m
    return changed
