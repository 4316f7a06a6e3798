"""The parts of an engine that its line's text makes. State passes to one of the same name, declared the same way."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from passline.dsl.program import Program
from passline.dsl.vocabulary import SETTABLE, Type
from passline.engine.clock import Timer
from passline.engine.core import Engine
from passline.engine.motion.odometer import Odometer
from passline.engine.motion.track import Track
from passline.engine.signals import Channel
from passline.engine.things import Stand, Thing
from passline.engine.world import World

# Attributes that follow from the line's text, that are handed over in some other way, or that belong to camera tracks.
NOT_CARRIED = frozenset(
    (
        *("name", "key", "instance", "fields", "body", "piece", "errors", "view", "index", "listeners", "at"),
        *("_scan_s", "_ratio", "_commands", "_wanted", "_timers", "_lanes", "_followed"),
    )
)


class Part(NamedTuple):
    holder: object
    declared: str = ""


def parts_of(engine: Engine) -> dict[str, Part]:
    world = engine.world
    parts = {"trust": Part(world.trust), "cameras": Part(world.watch), "line": Part(world.line)}
    parts |= {f"{machine.KIND} {name}": Part(machine) for name, machine in world.equipment.items()}
    parts |= {f"signal {name}": Part(channel, _signal(channel)) for name, channel in world.channels.items()}
    parts |= {f"peaks of {name}": Part(peaks, _signal(world.channels[name])) for name, peaks in world.peaks.items()}
    parts |= {name: Part(past, _signal(world.channels[name.split()[-1]])) for name, past in world.pasts.items()}
    parts |= {f"drive of {name}": Part(drive, _drive(world, drive)) for name, drive in drives_of(world).items()}
    parts |= {f"chain of {caster.name}": Part(chain, repr(caster.spec)) for caster, chain in world.chains.items()}
    for watcher in engine.watchers:
        watch = watcher.watch
        declared = f"{watch.change} {watch.level.signal} {watch.level.inverted}"
        parts[f"{watch.event} at {watch.equipment}"] = Part(watcher, declared)
    return parts


def drives_of(world: World) -> dict[str, Odometer]:
    drives = {machine.name: drive for track in world.tracks.values() for machine, drive in track.odometers.items()}
    of_chains = {caster.name: chain._odometer for caster, chain in world.chains.items()}
    return drives | {name: drive for name, drive in of_chains.items() if isinstance(drive, Odometer)}


def timers_of(world: World, parts: dict[str, Part]) -> dict[str, Timer]:
    timers = {f"silence of {camera.name}": timer for camera, timer in world.watch._timers.items()}
    for name, part in parts.items():
        timers |= {f"{key} of {name}": value for key, value in attributes_of(part.holder) if type(value) is Timer}
    return timers


def attributes_of(holder: Any) -> Iterator[tuple[str, Any]]:
    for name in vars(holder) if hasattr(holder, "__dict__") else holder.__slots__:
        if name not in NOT_CARRIED:
            yield name, getattr(holder, name)


def _signal(channel: Channel) -> str:
    signal = channel.signal
    return f"{signal.tag} {signal.kind} {signal.scale}"


def _drive(world: World, odometer: Odometer) -> str:
    drive = odometer.drive
    settings = drive.kind, drive.ratio, drive.tolerance, drive.speeds, drive.wrap, drive.resets
    return f"{_signal(world.channels[drive.signal])} {settings}"


def layout_of(track: Track) -> str:
    """While this is the same, bodies go on exactly as they were."""
    tables = [(table.name, table.spec.end) for table in track.tables]
    stands = [(stand.name, stand.spec.position) for stand in track.stands]
    return f"{track.start} {track.stops} {tables} {stands} {track.detector_positions} {list(_mechanics(track))}"


def _mechanics(track: Track) -> Iterator[tuple[int, str]]:
    for machine, odometer in track.odometers.items():
        yield odometer.index, f"ratio of {machine.name}, declared {_drive(track.world, odometer)}"
        if isinstance(machine, Stand):
            yield track.elongations[machine], f"elongation of {machine.name}, declared {machine.spec.elongation}"


def parameters_of(track: Track) -> list[str]:
    """A name for each thing that is learnt. It says what was declared, since learning is relative to that."""
    names = dict(_mechanics(track))
    for camera, index in track.delays.items():
        names[index] = f"delay of {camera.name}, declared {camera.spec.delay}"
        names[track.offsets[camera]] = f"offset of {camera.name}, declared {camera.spec.points or camera.spec.pose}"
    return [names.get(index) or f"number {index} of {layout_of(track)}" for index in range(len(track.shared.mean))]


def changeable(program: Program, thing: Thing) -> list[str]:
    """The fields that the line's text does not fix."""
    if thing.KIND == "piece":
        return list(thing.fields)
    return [*SETTABLE.get(thing.KIND, ()), *program.attributes.get(thing.KIND, ())]


def type_name(kind: Type) -> str:
    return " ".join([kind.name, *(f"{base}^{power}" for base, power in kind.dimension)])


def attribute_types(program: Program) -> dict[str, str]:
    return {
        f"{kind}.{name}": type_name(attribute.type)
        for kind, attributes in program.attributes.items()
        for name, attribute in attributes.items()
    }


def variable_types(engine: Engine, stage: int) -> dict[str, str]:
    rule = engine.stages[stage].rule
    return {expr.value: type_name(expr.type) for expr in rule.expressions() if expr.op == "variable"}


def wait_names(engine: Engine) -> dict[int, str]:
    """By the stage that goes on after it, a name for each wait that outlasts edits to the rest of its rule."""
    names: dict[int, str] = {}
    counts: dict[str, int] = {}
    for number, stage in enumerate(engine.stages):
        if stage.wait:
            rule = stage.rule
            counts[rule.name] = counts.get(rule.name, 0) + 1
            names[number + 1] = f"{rule.name}, wait {counts[rule.name]} after {rule.event} for {stage.wait.unless}"
    return names
