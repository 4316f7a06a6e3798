"""Checks an area and the machines in it."""

from collections.abc import Callable
from dataclasses import replace

from passline.dsl.diagnostics import Problem
from passline.dsl.model import Area, Detector, Drive, Equipment, Level, Saw, Stand, Table
from passline.dsl.names import Names, position_in
from passline.dsl.options import Options, factor, positive, quantity, whole
from passline.dsl.syntax import Node
from passline.dsl.units import LENGTH, SPEED, TIME

MAX_SLOTS = 10_000


def check_area(names: Names, node: Node) -> None:
    name, *written, body = node.parts
    options = Options(name, written)
    shape = options.need("from 0 m to 20 m", "extent", "slots")
    if shape.kind == "slots":
        if body.parts:
            raise Problem(body[0][0].span, "an area of slots has no tables or detectors")
        names.add(_slot_area(names, options, shape))
        return
    options.refuse("only an area of slots is stepped", "counter", "stepped", "pulses", "wrapping")
    start, end = (quantity(part, LENGTH) for part in shape)
    if end <= start:
        raise Problem(shape.span, "an area ends downstream of its start", "positions grow in the direction of flow")
    area = Area(names.claim(name), start, end, "end_stop" in options, "back_stop" in options)
    names.add(area)
    problems = len(names.report.diagnostics)
    for machine in body:
        with names.report.catching(spoils=machine.span):
            names.claim(machine[0])
            names.add(_MACHINES[machine.kind](names, area, Options(machine[0], machine.parts[1:], ("speed_at",))))
    reach = max((table.end for table in names.plant.each(Table, area.name)), default=start)
    if reach < end and problems == len(names.report.diagnostics):
        hint = f"add `table NAME to {end:g} m, driven by SIGNAL`"
        names.report.add(name.span, f"{area.name} has no table beyond {reach:g} m", hint)


def _slot_area(names: Names, options: Options, shape: Node) -> Area:
    options.refuse("an area of slots has no stops", "end_stop", "back_stop")
    slots = whole(shape[0])
    if not 1 <= slots <= MAX_SLOTS:
        raise Problem(shape.span, f"an area has 1 to {MAX_SLOTS:,} slots")
    stepping = options.need("stepped by counter SIGNAL", "counter", "stepped", "pulses")
    area = Area(names.claim(options.owner), slots=slots)
    if stepping.kind == "pulses":
        return replace(area, signal=Level(names.signal(stepping[0], "bit")), pulse=positive(stepping[1], TIME))
    if stepping.kind == "stepped":
        return replace(area, signal=names.level(stepping[0]))
    return replace(area, counter=names.signal(stepping[0], "number"), wrap=_wrap(options))


def _wrap(options: Options) -> float | None:
    node = options.get("wrapping")
    if node and whole(node[0]) < 2:
        raise Problem(node.span, "a count wraps at 2 or more")
    return float(whole(node[0])) if node else None


def _drive(names: Names, options: Options) -> Drive:
    node = options.need("driven by SIGNAL", "driven", "encoder", "command", "followed")
    tolerance = options.amount("within", (), Drive.tolerance)
    if node.kind != "encoder":
        options.refuse("only an encoder wraps or resets", "wrapping", "resetting")
    if node.kind != "command":
        options.refuse("only a table driven by a command lists its speeds", "speed_at")
    if node.kind == "followed":
        return Drive("", "camera", tolerance=tolerance)
    if node.kind == "driven":
        ratio = factor(node[1], ()) if node[1] else 1.0
        return Drive(names.signal(node[0], "number", SPEED), "speed", ratio, tolerance)
    if node.kind == "encoder":
        signal, pitch = names.signal(node[0], "number"), factor(node[1], LENGTH)
        return Drive(signal, "encoder", pitch, tolerance, wrap=_wrap(options), resets="resetting" in options)
    speeds = tuple((quantity(command, ()), quantity(speed, SPEED)) for speed, command in options.all("speed_at"))
    if not speeds:
        raise Problem(node.span, "say how fast each command runs", "add something like `0.5 m/s at 1`")
    known = None if node[0].text in names.untyped_signals else names.plant.signals.get(node[0].text)
    is_bit = known.kind == "bit" if known else [command for command, _ in speeds] == [1]
    kind = "bit" if is_bit else "number"
    return Drive(names.signal(node[0], kind), "command", 1.0, tolerance, speeds)


def _position(area: Area, options: Options) -> float:
    return position_in(area, options.need("at 2.5 m", "at")[0], options.owner.text)


def _level(names: Names, options: Options, kind: str) -> Level | None:
    node = options.get(kind)
    return names.level(node[0]) if node else None


def _state(names: Names, options: Options, kind: str) -> str | None:
    node = options.get(kind)
    return names.state(node[0]) if node else None


def _table(names: Names, area: Area, options: Options) -> Table:
    start = max((table.end for table in names.plant.each(Table, area.name)), default=area.start or 0.0)
    limit = options.get("to")
    end = position_in(area, limit[0], options.owner.text) if limit else area.end or 0.0
    if end <= start:
        message = f"{options.owner.text} must end beyond {start:g} m"
        raise Problem((limit or options.owner).span, message, "list tables in the direction of flow")
    holding = options.get("holding")
    if holding and not whole(holding[0]):
        raise Problem(holding.span, "a table holds at least one piece")
    capacity = whole(holding[0]) if holding else None
    return Table(options.owner.text, area.name, start, end, _drive(names, options), capacity)


def _detector(names: Names, area: Area, options: Options) -> Detector:
    level = _level(names, options, "reading") or Level(names.signal(options.owner, "bit"))
    inverted = level.inverted != ("inverted" in options)
    level = replace(level, inverted=inverted, delay=options.amount("delay", TIME, 0.0))
    filters = options.amount("on_filter", TIME, 0.0), options.amount("off_filter", TIME, 0.0)
    tolerance = options.amount("within", LENGTH, 0.0)
    return Detector(options.owner.text, area.name, _position(area, options), level, *filters, tolerance)


def _stand(names: Names, area: Area, options: Options) -> Stand:
    written = options.get("elongation")
    elongation = positive(written[0], ()) if written else 1.0
    if written and elongation < 1:
        raise Problem(written.span, "elongation is length after over length before, so 1 or more")
    return Stand(
        options.owner.text,
        area.name,
        _position(area, options),
        elongation,
        _drive(names, options),
        _level(names, options, "loaded"),
        _state(names, options, "during"),
        _state(names, options, "after"),
    )


def _saw(names: Names, area: Area, options: Options) -> Saw:
    if "loaded" not in options:
        options.need("cutting while SIGNAL", "cutting")
    return Saw(
        options.owner.text,
        area.name,
        _position(area, options),
        _level(names, options, "cutting"),
        _level(names, options, "loaded"),
        options.amount("kerf", LENGTH, 0.0),
        options.amount("taking", TIME, 0.0),
        _state(names, options, "becomes"),
    )


_MACHINES: dict[str, Callable[[Names, Area, Options], Equipment]] = {
    "table": _table,
    "detector": _detector,
    "stand": _stand,
    "saw": _saw,
}
