"""Checks a caster, which is an endless chain of ingot moulds, and the camera that watches its pools."""

import math

from passline.dsl.diagnostics import Problem, UnknownName
from passline.dsl.model import Camera, Caster, Drive, Level, Point, PoolView
from passline.dsl.names import Names
from passline.dsl.options import Options, factor, positive, quantity
from passline.dsl.syntax import Node
from passline.dsl.units import LENGTH, SPEED, TIME

_MOST_SKEW = math.tan(math.radians(2))


def check_caster(names: Names, node: Node) -> None:
    name, area, options = names.claim(node[0]), names.area(node[1]), Options(node[0], node.parts[2:])
    if area.slots is None:
        raise Problem(node[1].span, f"a caster's moulds are slots, and {area.name} has tables")
    if other := next(names.plant.each(Caster, area.name), None):
        raise Problem(node[1].span, f"{area.name} is the chain of {other.name} already")
    if area.wrap and area.wrap % area.slots:
        hint = f"its counter must wrap at a multiple of {area.slots}"
        raise Problem(node[1].span, f"the moulds of {area.name} would change their numbers at each wrap", hint)
    pitch = positive(options.need("pitch 500 mm", "pitch")[0], LENGTH)
    skimming = options.need("skimming at 3 m", "skimming")
    cooling = options.need("cooling from 4 m", "cooling")
    knock_out = options.need("knock out at 10 m", "knock_out")
    places = [0.0]
    for station in (skimming, cooling, knock_out):
        places.append(quantity(station[0], LENGTH))
        if not places[-2] + pitch <= places[-1] <= (area.slots - 1) * pitch:
            hint = f"pour, skimming, cooling and knock-out follow each other round {area.slots * pitch:g} m of chain"
            raise Problem(station.span, "this must be a pitch or more from the stations on either side", hint)
    driven, pouring = options.get("driven"), options.get("pouring")
    ratio = factor(driven[1], ()) if driven and driven[1] else 1.0
    names.add(
        Caster(
            name,
            area.name,
            pitch,
            skimming=places[1],
            cooling=places[2],
            knock_out=places[3],
            drive=Drive(names.signal(driven[0], "number", SPEED), "speed", ratio) if driven else None,
            pour=_level(names, pouring and pouring[0]),
            heat=names.signal(pouring[1], "text") if pouring and pouring[1] else None,
            skim=_level(names, skimming[1]),
            drop=_level(names, knock_out[1]),
        )
    )


def _level(names: Names, edge: Node | None) -> Level | None:
    return names.level(edge) if edge else None


def check_pool_camera(names: Names, name: str, options: Options) -> None:
    options.refuse("a camera that watches a caster has no lanes", "sees", "point_pair", "mounted", "piece_width")
    options.refuse(
        "pools are followed by their colour, with no detector",
        *("lane_width", "ends_within", "reporting", "picture_of", "model", "recognising"),
    )
    watches = options.need("watches CASTER, skimming at pixel (90, 130)", "watches")
    casters = [caster.name for caster in names.plant.each(Caster)]
    if watches[0].text not in casters:
        raise UnknownName(watches[0].span, "caster", casters)
    for other in names.plant.each(Camera):
        if other.pools and other.pools.caster == watches[0].text:
            raise Problem(watches[0].span, f"{other.name} watches this caster already")
    first = _pixels(options.need("first pool (32, 250, 116, 84)", "first_pool")[0], 4)
    skim, region = _pixels(watches[1], 2), options.get("region")
    sideways, forwards = sorted(abs(skim[axis] - first[axis] - first[axis + 2] / 2) for axis in (0, 1))
    if forwards < 1 or sideways > _MOST_SKEW * forwards:
        hint = "a skim's box is square to the picture, so the moulds must move along its rows or columns"
        raise Problem(watches[1].span, "this must lie straight ahead of the first pool's centre", hint)
    pixel_m = positive(options.need("pixel 4 mm", "pixel")[0], LENGTH)
    pools = PoolView(watches[0].text, first, skim, pixel_m, _pixels(region[0], 4) if region else None)
    frame = _pixels(options.need("frame (180, 520)", "frame")[0], 2)
    left, top, width, height = pools.region or (0, 0, *frame)
    corners = (first[:2], (first[0] + first[2], first[1] + first[3]), skim)
    if not all(left <= x <= left + width <= frame[0] and top <= y <= top + height <= frame[1] for x, y in corners):
        raise Problem(watches.span, "the first pool and the skimming must lie in the region, and that in the frame")
    names.add(Camera(name, (), frame=frame, delay=options.amount("delay", TIME, 0.0), pools=pools))


def _pixels(node: Node, size: int) -> Point:
    if len(node.parts) != size:
        raise Problem(node.span, f"{size} values are needed here", "left, top, width and height" * (size == 4))
    return (*(quantity(part, (), least=0) for part in node.parts[:2]), *(positive(part, ()) for part in node.parts[2:]))
