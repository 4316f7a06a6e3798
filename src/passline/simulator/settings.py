"""How a plant is operated: the keys of `simulation:` blocks, their defaults and their checks."""

from collections.abc import Mapping
from math import inf
from random import Random
from typing import NamedTuple

from passline.dsl.diagnostics import Problem, Report, suggest
from passline.dsl.model import Area, Camera, Equipment, Plant, Saw, SimulationValue, Stand, Table, Transfer
from passline.dsl.units import LENGTH, SPEED, TIME, Dimension, describe


class Key(NamedTuple):
    default: tuple[float | str, ...]  # empty where it follows from the equipment
    dimension: Dimension | None = ()  # None: that of the equipment's load signal
    positive: bool = False
    most: float = inf
    whole: bool = False
    signed: bool = False


def _chance(default: float) -> Key:
    return Key((default,), most=1.0)


_MOTOR = {"speed": Key((1.0,), SPEED, positive=True), "acceleration": Key((1.2,), SPEED, positive=True)}
_HOLD = {"hold_chance": _chance(0.0), "hold": Key((180.0,), TIME)}
_LOAD = {"load": Key((), None, positive=True)}

KEYS: dict[type[Equipment], dict[str, Key]] = {
    Table: {
        **_MOTOR,
        **_HOLD,
        "braking": Key((0.6,), SPEED, positive=True),
        "creep_speed": Key((0.5,), SPEED, positive=True),
        "creep_from": Key((inf,), LENGTH, signed=True),
        "overrun": Key((0.0,), TIME),
        "queue": Key((0.0,), whole=True),
        "jam_chance": _chance(0.02),
        "lift_chance": _chance(0.02),
    },
    Stand: {
        **_MOTOR,
        **_LOAD,
        "passes": Key((1.0,), positive=True, whole=True),
        "run_out": Key((3.0,), LENGTH, positive=True),
        "reversal": Key((1.0, 2.0), TIME),
        "back_off_chance": _chance(0.0),
        "back_off": Key((5.0,), LENGTH),
    },
    Saw: {
        **_LOAD,
        "approach_speed": Key((), SPEED, positive=True),
        "before_cut": Key((1.0,), TIME),
        "cut": Key((2.0, 3.0), TIME, positive=True),
        "after_cut": Key((2.0,), TIME),
    },
    Area: {"rest": Key((20.0, 24.0), TIME, positive=True), "pause": Key((3.0,), TIME), "charging": Key(("free",))},
    Transfer: {
        **_HOLD,
        "share": Key((1.0,), positive=True),
        "wait": Key((3.0, 6.0), TIME),
        "settle": Key((2.0,), TIME),
        "length": Key((2.0,), LENGTH, positive=True),
        "length_step": Key((0.01,), LENGTH, positive=True),
        "parts": Key((2.0, 3.0), positive=True, whole=True),
        "names": Key(("P{number:04}",)),
        "first_heat": Key((1.0,), whole=True),
        "heat_size": Key((12.0,), positive=True, whole=True),
    },
    Camera: {"delay": Key((0.08, 0.4), TIME)},
}


class Settings:
    """A key is looked up on the equipment, then on `line`, then among the defaults."""

    def __init__(self, plant: Plant, random: Random) -> None:
        self._given = plant.simulation
        self._random = random
        self._bounds: dict[tuple[str, str], tuple[float, float]] = {}

    def _values(self, item: Equipment, key: str) -> tuple[float | str, ...]:
        for owner in (item.name, "line"):
            if given := self._given.get(owner, {}).get(key):
                return given.values
        return KEYS[type(item)][key].default

    def bounds(self, item: Equipment, key: str) -> tuple[float, float]:
        """Zero where the key has no default and is not given."""
        if (item.name, key) not in self._bounds:
            values = self._values(item, key) or (0.0,)
            self._bounds[item.name, key] = float(values[0]), float(values[-1])
        return self._bounds[item.name, key]

    def draw(self, item: Equipment, key: str) -> float:
        low, high = self.bounds(item, key)
        return low if low == high else self._random.uniform(low, high)

    def count(self, item: Equipment, key: str) -> int:
        return self._random.randint(*map(round, self.bounds(item, key)))

    def happens(self, item: Equipment, key: str) -> bool:
        return self._random.random() < self.draw(item, key)

    def text(self, item: Equipment, key: str) -> str:
        return str(self._values(item, key)[0])


def check_settings(plant: Plant) -> None:
    """Raises LineError with every problem in the plant's `simulation:` blocks."""
    report = Report()
    for owner, given in plant.simulation.items():
        for key, value in given.items():
            with report.catching():
                keys = _keys_of(plant, owner)
                if key not in keys:
                    choices = f"it has {', '.join(sorted(keys))}" if keys else "it has none"
                    raise Problem(value.span, f"{owner} has no simulation key {key}", suggest(key, keys) or choices)
                item = plant.equipment.get(owner)
                if isinstance(next(iter(keys[key].default), None), str):
                    _check_text(key, value)
                else:
                    _check_numbers(key, keys[key], value, _load_dimension(plant, item))
                    _check_use(plant, item, key, value)
    report.raise_any()


def _keys_of(plant: Plant, owner: str) -> Mapping[str, Key]:
    if owner == "line":
        special = ("load", "queue", "passes")  # these make sense for one machine only
        return {name: key for keys in KEYS.values() for name, key in keys.items() if name not in special}
    item = plant.equipment[owner]
    return {} if isinstance(item, Area) and item.slots is None else KEYS.get(type(item), {})


def _load_dimension(plant: Plant, item: Equipment | None) -> Dimension:
    return plant.signals[item.load.signal].dimension if isinstance(item, Stand | Saw) and item.load else ()


def _check_text(key: str, value: SimulationValue) -> None:
    text = value.values[0]
    if not isinstance(text, str):
        raise Problem(value.span, f"{key} must be a text in quotes")
    if key == "charging" and text not in ("free", "paced"):
        raise Problem(value.span, 'charging must be "free" or "paced"')
    if key == "names":
        try:
            distinct = text.format(heat=1, number=1) != text.format(heat=1, number=2)
        except (AttributeError, IndexError, KeyError, TypeError, ValueError):
            distinct = False
        if not distinct:
            raise Problem(value.span, "names must hold {number}, and may hold {heat}", 'as in "H{heat}-{number:03}"')


def _check_numbers(name: str, key: Key, value: SimulationValue, load_dimension: Dimension) -> None:
    dimension = load_dimension if key.dimension is None else key.dimension
    numbers = [number for number in value.values if not isinstance(number, str)]
    if not numbers or value.dimension != dimension:
        raise Problem(value.span, f"{name} must be {describe(dimension)}")
    if numbers[0] > numbers[-1]:
        raise Problem(value.span, "a range goes from the lower value to the higher")
    if key.positive and numbers[0] <= 0:
        raise Problem(value.span, f"{name} must be above 0")
    if numbers[0] < 0 and not key.signed:
        raise Problem(value.span, f"{name} can't be negative")
    if numbers[-1] > key.most:
        raise Problem(value.span, f"{name} can't be above 100 %")
    if key.whole and any(number != round(number) for number in numbers):
        raise Problem(value.span, f"{name} must be a whole number")


def _check_use(plant: Plant, item: Equipment | None, key: str, value: SimulationValue) -> None:
    if isinstance(item, Stand | Saw) and key == "load" and item.load and float(value.values[0]) <= item.load.threshold:
        raise Problem(value.span, f"load must be above the threshold of {item.load.signal}")
    if isinstance(item, Stand) and key == "passes" and value.values != (1,):
        if len(value.values) > 1 or float(value.values[0]) % 2 == 0:
            raise Problem(value.span, "passes must be one odd number", "the last pass has to go forwards")
        for drive in (item.drive, *(table.drive for table in plant.each(Table, item.area))):
            if drive.kind == "command" and all(speed >= 0 for _, speed in drive.speeds):
                raise Problem(value.span, f"{drive.signal} has no command that reverses")
    if isinstance(item, Table) and key == "queue" and value.values != (0,):
        places = [other.start for other in plant.each(Table, item.area)]
        places += [stand.position for stand in plant.each(Stand, item.area)]
        places += [saw.position for saw in plant.each(Saw, item.area)]
        if max(places) > item.start:
            raise Problem(value.span, "only an area's last table can hold a queue, and no stand or saw may be on it")
