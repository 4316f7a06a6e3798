"""The plant's instruments, as a faultless PLC would log them."""

from collections.abc import Callable
from math import floor
from random import Random

from passline.dsl.model import Level, Link, Plant, Signal
from passline.simulator.clock import SAMPLE_MS, Clock
from passline.simulator.motors import Motor
from passline.simulator.records import Value

Entry = tuple[int, str, Value]  # ms since the start, signal, value
Meter = Callable[[bool], Value | None]  # gives a value if it has news, or if it is told that one is due

_SPEED_NOISE = 0.0026  # m/s
_SPEED_DEADBAND = 0.017  # m/s
_LOAD_NOISE = 0.03
_IDLE_NOISE = 0.02  # of the threshold


class Panel:
    """Bits go to `edges`, what is sampled to `readings`, and announcements and heartbeats to `messages`."""

    def __init__(self, plant: Plant, clock: Clock, random: Random) -> None:
        self.edges: list[Entry] = []
        self.readings: list[Entry] = []
        self.messages: list[Entry] = []
        self.resting: dict[str, int] = {}  # each bit's value while nothing is there
        self.counts: dict[str, int] = {}
        self._plant, self._clock, self._random = plant, clock, random
        self._scan_ms = max(1, round(plant.scan_s * 1000))
        self._levels: dict[str, float] = {}
        self._meters: dict[str, Meter] = {}
        self._stirred: set[str] = set()  # the meters that may have news
        self._encoders: list[str] = []  # these always may
        self._commands: dict[Motor, float | None] = {}
        self._heartbeats = {link.heartbeat: round(link.period * 1000) for link in plant.each(Link)}
        self._beats = dict.fromkeys(self._heartbeats, 0)

    def add_switch(self, level: Level | None) -> None:
        if level is None or level.signal in self._levels:
            return
        signal = self._plant.signals[level.signal]
        self._levels[signal.name] = 0.0
        if signal.kind == "bit":
            self.resting[signal.name] = int(level.inverted)
        else:
            self._meters[signal.name] = self._gauge(signal, level)

    def switch(self, level: Level | None, on: bool, load: float = 0.0) -> None:
        """`load` is what an analog signal reads while it is on, if not well clear of its threshold."""
        if level is None or on == bool(self._levels[level.signal]):
            return
        self._levels[level.signal] = on * (load or _high(level))
        if level.signal in self.resting:
            self.edges.append((self._next_scan_ms(), level.signal, int(on != level.inverted)))
        else:
            self.stir(level.signal)

    def stir(self, name: str) -> None:
        self._stirred.add(name)

    def is_on(self, level: Level | None) -> bool:
        return level is not None and self._levels[level.signal] != 0

    def add_counter(self, name: str, first: int, wrap: float | None) -> None:
        self.counts[name] = first
        self._meters[name] = _on_change(lambda: self.counts[name] % round(wrap) if wrap else self.counts[name])

    def count(self, name: str) -> None:
        self.counts[name] += 1
        self.stir(name)

    def add_motor(self, motor: Motor) -> None:
        signal = self._plant.signals[motor.drive.signal]
        if motor.drive.kind == "speed":
            self._meters[signal.name] = self._tachometer(signal, motor)
        elif motor.drive.kind == "encoder":
            self._meters[signal.name] = self._encoder(motor)
            self._encoders.append(signal.name)
        else:
            self._commands[motor] = None
            self._meters[signal.name] = lambda due: _command(motor) if due else None

    def announce(self, name: str, value: Value) -> None:
        if not isinstance(value, str):
            value = round(value / self._plant.signals[name].scale, 6)
            value = int(value) if value == int(value) else value
        self.messages.append((self._next_scan_ms(), name, value))

    def open(self, announced: set[str]) -> None:
        """Logs where every bit rests, and a zero for each signal that no equipment moves."""
        moved = {*self.resting, *self._meters, *self._heartbeats, *announced}
        self.messages += [(0, name, value) for name, value in self.resting.items()]
        unmoved = (signal for name, signal in self._plant.signals.items() if name not in moved)
        self.messages += [(0, signal.name, 0) for signal in unmoved if signal.kind != "text"]

    def read(self) -> None:
        now_ms = self._clock.now_ms
        for motor, logged in self._commands.items():
            if motor.target != logged:
                self._commands[motor] = motor.target
                self.readings.append((self._next_scan_ms(), motor.drive.signal, _command(motor)))
        if now_ms % SAMPLE_MS or not now_ms:
            return
        due = now_ms % 1000 == 0 or now_ms == SAMPLE_MS
        if due or self._stirred:
            for name, meter in self._meters.items():
                if (due or name in self._stirred) and (value := meter(due)) is not None:
                    self.readings.append((now_ms, name, value))
            self._stirred = set(self._encoders)
        for name, period_ms in self._heartbeats.items():
            if (beats := now_ms // period_ms) != self._beats[name]:
                self._beats[name] = beats
                self.messages.append((now_ms, name, beats % 2 if self._plant.signals[name].kind == "bit" else beats))

    def _next_scan_ms(self) -> int:
        return -(-self._clock.now_ms // self._scan_ms) * self._scan_ms

    def _gauge(self, signal: Signal, level: Level) -> Meter:
        logged, gauss = 0.0, self._random.gauss
        idle = min(0.0, 2 * level.threshold - _high(level)) if level.threshold <= 0 else 0.0
        decimals = 0 if abs(level.threshold / signal.scale) >= 50 else 3

        def read(due: bool) -> Value | None:
            nonlocal logged
            load = self._levels[signal.name]
            if load == logged and not due:
                return None
            logged = load
            if level.inverted:
                load = 0.0 if load else _high(level)
            value = load * gauss(1, _LOAD_NOISE) if load else idle + abs(gauss(0, _IDLE_NOISE * level.threshold))
            return round(value / signal.scale, decimals or None)

        return read

    def _tachometer(self, signal: Signal, motor: Motor) -> Meter:
        logged, gauss, per_unit = 0.0, self._random.gauss, motor.drive.ratio * signal.scale

        def read(due: bool) -> Value | None:
            nonlocal logged
            speed = motor.speed
            if not due and (speed == logged or (speed and abs(speed - logged) < _SPEED_DEADBAND)):
                return None
            logged = speed
            return round(gauss(speed, _SPEED_NOISE) / per_unit, 3) if speed else 0.0

        return read

    def _encoder(self, motor: Motor) -> Meter:
        drive = motor.drive
        first = self._random.randrange(round(drive.wrap or 10_000)) if not drive.resets else 0
        zero_m, last_m, resting = 0.0, 0.0, True

        def count() -> int:
            nonlocal zero_m, last_m, resting
            if drive.resets and resting and motor.speed:
                zero_m = last_m
            last_m, resting = motor.odometer_m, not motor.speed
            counts = first + floor((last_m - zero_m) / drive.ratio)
            return counts % round(drive.wrap) if drive.wrap else counts

        return _on_change(count)


def _high(level: Level) -> float:
    return 2 * level.threshold if level.threshold > 0 else 1.0


def _command(motor: Motor) -> float:
    speeds = dict(motor.drive.speeds)
    stop = 0.0 if 0 not in speeds else max(speeds) + 1
    command = next((command for command, speed in speeds.items() if speed == motor.target), stop)
    return int(command) if command == int(command) else command


def _on_change(count: Callable[[], int]) -> Meter:
    logged = None

    def read(due: bool) -> Value | None:
        nonlocal logged
        before, logged = logged, count()
        return logged if due or logged != before else None

    return read
