"""Checks a transfer: where it takes a piece from, where it puts it, and what tells of it."""

from dataclasses import replace

from passline.dsl.diagnostics import Problem
from passline.dsl.model import Area, Level, Transfer
from passline.dsl.names import Names, position_in
from passline.dsl.options import Options, positive, whole
from passline.dsl.syntax import Node
from passline.dsl.units import LENGTH, TIME, Dimension


def check_transfer(names: Names, node: Node) -> None:
    options = Options(node[0], node.parts[1:])
    transfer = Transfer(names.claim(node[0]), tolerance=options.amount("within", LENGTH, Transfer.tolerance))
    if "from" not in options:
        options.need("from AREA to AREA", "into")
    for part in (_source, _target, _signal):
        transfer = part(names, options, transfer)
    becomes = options.get("becomes")
    names.add(replace(transfer, state=names.state(becomes[0] if becomes else None)))


def slot_in(area: Area, node: Node, default: int) -> int:
    if not node:
        return default
    if node.kind != "slot":
        raise Problem(node.span, f"{area.name} has slots, not positions")
    if area.slots is None:
        raise Problem(node.span, f"{area.name} has tables, not slots")
    if whole(node[0]) >= area.slots:
        raise Problem(node.span, f"{area.name} has no such slot", f"its slots are 0 to {area.slots - 1}")
    return whole(node[0])


def _source(names: Names, options: Options, transfer: Transfer) -> Transfer:
    written = options.get("from")
    if not written:
        return _new_pieces(names, options, transfer)
    options.refuse("only a transfer that brings pieces onto the line says this", "named", "length", "parts")
    area, spot = names.area(written[0]), written[1]
    if area.slots or spot.kind == "slot":
        return replace(transfer, source=area.name, source_slot=slot_in(area, spot, (area.slots or 1) - 1))
    signalled = "when" in options or "pulses" in options
    pickup = position_in(area, spot[0], transfer.name) if spot else area.end if area.end_stop or signalled else None
    return replace(transfer, source=area.name, pickup=pickup)


def _new_pieces(names: Names, options: Options, transfer: Transfer) -> Transfer:
    def sent(kind: str, dimension: Dimension) -> str | float | None:
        if not (node := options.get(kind)):
            return None
        return names.signal(node[0], "number", dimension) if node[0].kind == "NAME" else positive(node[0], dimension)

    transfer = replace(transfer, length=sent("length", LENGTH), parts=sent("parts", ()))
    named = options.get("named")
    if named and named[0].kind == "NAME":
        return replace(transfer, announcement=names.signal(named[0], "text"))
    return replace(transfer, prefix=named[0].string if named else transfer.name)


def _target(names: Names, options: Options, transfer: Transfer) -> Transfer:
    written = options.get("into")
    if not written:
        options.refuse("a piece that leaves the line lands nowhere", "tail_at", "head_at", "becomes")
        fate = options.need("ends as shipped", "ends_as")[0]
        if fate.text not in names.plant.fates:
            names.plant.fates.add(names.claim(fate))
        return replace(transfer, fate=fate.text)
    options.refuse("a piece that goes to another area does not end", "ends_as")
    area = names.area(written[0])
    transfer = replace(transfer, target=area.name)
    if area.slots or written[1]:
        options.refuse(f"{area.name} has slots, not positions", *(("tail_at", "head_at") if area.slots else ()))
        return replace(transfer, target_slot=slot_in(area, written[1], 0))
    mark = options.need("tail at 1 m", "tail_at", "head_at")
    position = position_in(area, mark[0], "this mark")
    if mark.kind == "head_at":
        return replace(transfer, head=position)
    if transfer.source is None and transfer.length is None:
        raise Problem(mark.span, "a piece of unknown length lands by its head", "write `head at`, or give a `length`")
    return replace(transfer, tail=position)


def _signal(names: Names, options: Options, transfer: Transfer) -> Transfer:
    written = options.one_of("when", "pulses")
    if not written:
        return transfer
    if written.kind == "when":
        return replace(transfer, signal=names.level(written[0]))
    return replace(transfer, signal=Level(names.signal(written[0], "bit")), pulse=positive(written[1], TIME))
