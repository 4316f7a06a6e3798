"""The plant's equipment, built with the errors that its description allows."""

from random import Random

from passline.dsl.model import Area, Detector, Drive, Level, Plant, Saw, Stand, Table, Transfer
from passline.simulator.clock import Clock, Sequence
from passline.simulator.mechanics import Piece, Rollers, Rolls, Runway, Slots
from passline.simulator.motors import Motor, turn
from passline.simulator.panel import Panel
from passline.simulator.records import Anomaly, Fate, Position, epoch_s
from passline.simulator.settings import Settings

_GRIP_SPREAD = 0.003
_CAUTION = 0.95  # a table may run faster than its motor says
_STEPS_BEFORE_WRAPPING = 60  # the first counter starts this near its wrap, so that short runs see one


class Floor:
    def __init__(self, plant: Plant, seed: int, faults: bool) -> None:
        self.plant, self.faults = plant, faults
        self.random = Random(f"{seed} plant")
        self.settings = Settings(plant, self.random)
        self.clock = Clock(plant.scan_s)
        self.panel = Panel(plant, self.clock, Random(f"{seed} instruments"))
        self.anomalies: list[Anomaly] = []
        self.fates: list[Fate] = []
        self.motors: dict[str, Motor] = {}
        self.runways = {area.name: self._runway(area) for area in plant.each(Area) if area.slots is None}
        self.slots = {area.name: self._slots(area) for area in plant.each(Area) if area.slots is not None}
        for saw in plant.each(Saw):
            self.panel.add_switch(saw.signal)
            self.panel.add_switch(saw.load)
        for transfer in plant.each(Transfer):
            self.panel.add_switch(transfer.signal)

    def _runway(self, area: Area) -> Runway:
        plant = self.plant
        tables = [Rollers(table, *self._motor(table)) for table in plant.each(Table, area.name)]
        stands = [Rolls(stand, *self._motor(stand)) for stand in plant.each(Stand, area.name)]
        for rollers in tables:
            if queue := self.settings.count(rollers.table, "queue"):
                rollers.motor.command(rollers.motor.usual_speed)
                rollers.motor.queue = queue
        for rolls in stands:
            rolls.motor.command(rolls.motor.usual_speed)
            rolls.motor.speed = rolls.motor.target
            self.panel.add_switch(rolls.stand.load)
        eyes = []
        for detector in plant.each(Detector, area.name):
            self.panel.add_switch(detector.signal)
            eyes.append((detector.position + self.error(detector.tolerance), detector.signal))
        return Runway(area, tables, sorted(stands, key=lambda rolls: rolls.stand.position), eyes, self.panel)

    def _motor(self, item: Table | Stand) -> tuple[Motor, float]:
        """Equipment on one signal shares one motor, each with its own ratio."""
        drive = item.drive
        key = drive.signal or f"table {item.name}"  # one that a camera follows has a motor but no signal
        if key not in self.motors:
            motor = Motor(drive, self.settings.draw(item, "speed"), self.settings.draw(item, "acceleration"))
            self.motors[key] = motor
            if drive.signal:
                self.panel.add_motor(motor)
        motor = self.motors[key]
        return motor, _stated_ratio(drive) / _stated_ratio(motor.drive) * (1 + self.error(drive.tolerance))

    def _slots(self, area: Area) -> Slots:
        self.panel.add_switch(area.signal)
        if area.counter:
            wrap = round(area.wrap or 10_000)
            steps_left = self.random.randint(1, wrap if self.panel.counts else min(wrap, _STEPS_BEFORE_WRAPPING))
            self.panel.add_counter(area.counter, wrap - steps_left, area.wrap)
        return Slots(area, paced=self.settings.text(area, "charging") == "paced")

    def error(self, tolerance: float) -> float:
        return self.random.uniform(-tolerance, tolerance)

    def new_piece(self, name: str, state: str, head_m: float, tail_m: float) -> Piece:
        return Piece(name, state, head_m, tail_m, grip=self.random.gauss(1, _GRIP_SPREAD))

    def pulse(self, level: Level | None, lasting_s: float) -> None:
        def fall() -> Sequence:
            yield max(0.0, (end_ms - self.clock.now_ms) / 1000)
            self.panel.switch(level, False)

        end_ms = self.clock.now_ms + round(1000 * (lasting_s + self.plant.scan_s * self.random.randint(1, 2)))
        self.panel.switch(level, True)
        self.clock.start(fall())

    def report(self, kind: str, piece: Piece, lasting_s: float) -> None:
        now_ms = self.clock.now_ms
        self.anomalies.append(Anomaly(epoch_s(now_ms), epoch_s(now_ms + round(lasting_s * 1000)), kind, piece.name))

    def step(self) -> None:
        runways, calm_s = self.runways.values(), 1.0
        for runway in runways:
            if runway.pieces:
                calm_s = runway.calm_s(calm_s)
        for motor in turn(self.motors.values(), self.clock.step(calm_s * _CAUTION)):
            self.panel.stir(motor.drive.signal)
        for runway in runways:
            if runway.pieces:
                runway.advance()
        self.clock.run_sequences()
        self.panel.read()

    def positions(self) -> list[Position]:
        now = epoch_s(self.clock.now_ms)
        lying = [
            Position(now, piece.name, name, piece.state, piece.head_m, piece.tail_m, None)
            for name, runway in self.runways.items()
            for piece in runway.pieces
        ]
        return lying + [
            Position(now, piece.name, name, piece.state, None, None, slot)
            for name, slots in self.slots.items()
            for slot, piece in enumerate(slots.pieces)
            if piece
        ]


def _stated_ratio(drive: Drive) -> float:
    return drive.speeds[0][1] or 1.0 if drive.kind == "command" else drive.ratio
