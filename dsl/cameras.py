"""Checks a camera: what it sees and how its pixels map to the plant."""

from dataclasses import replace
from pathlib import Path

from passline.dsl.casters import check_pool_camera
from passline.dsl.diagnostics import Problem, suggest
from passline.dsl.model import Camera, Lane, Point, Pose
from passline.dsl.names import Names
from passline.dsl.options import Options, measure, positive, quantity
from passline.dsl.syntax import Node
from passline.dsl.units import LENGTH, TIME, Dimension

SHIPPED = "shipped"
_SHORTEST_PERIOD_S = 0.05
_PIXELS: Dimension = (("px", 1),)


def check_camera(names: Names, node: Node) -> None:
    name = names.claim(node[0])
    options = Options(node[0], node.parts[1:], repeatable=("sees", "point_pair"))
    if "watches" in options:
        check_pool_camera(names, name, options)
        return
    options.refuse("only a camera that `watches` a caster says this", "first_pool", "pixel", "region")
    lanes = tuple(_lane(names, sees) for sees in options.all("sees") or [options.need("sees AREA from 0 m to 9 m")])
    points = tuple((_point(place, 2, LENGTH), _point(pixel, 2, ())) for place, pixel in options.all("point_pair"))
    frame, mounted = options.get("frame"), options.get("mounted")
    pose = None
    if mounted:
        options.refuse("a camera is calibrated by points or by its mounting, not both", "point_pair")
        options.need("frame (1920, 1080)", "frame")
        pose = Pose(positive(mounted[2], _PIXELS), _point(mounted[0], 3, LENGTH), _point(mounted[1], 2, LENGTH))
    elif len(points) < 4:
        hint = "add lines like `point (0 m, -1 m) is pixel (20, 640)`"
        raise Problem(node[0].span, f"{name} needs four points or more, or its mounting", hint)
    width = options.amount("piece_width", LENGTH, Camera.piece_width)
    delay = options.amount("delay", TIME, Camera.delay)
    camera = Camera(name, lanes, points, pose, _point(frame[0], 2, ()) if frame else None, width, delay)
    names.add(_with_video(names, camera, options))


def _with_video(names: Names, camera: Camera, options: Options) -> Camera:
    lane_width, reporting, shared, model, recogniser = map(
        options.get, ("lane_width", "reporting", "picture_of", "model", "recognising")
    )
    if reporting and not _SHORTEST_PERIOD_S <= positive(reporting[0], TIME) <= Camera.period:
        raise Problem(reporting.span, "a camera reports every 50 ms at the most, and every 1 s at the least")
    if shared:
        owners = [other.name for other in names.plant.each(Camera) if not other.picture_of]
        if shared[0].text not in owners:
            hint = suggest(shared[0].text, owners) or "declare the camera that has the video first"
            raise Problem(shared[0].span, f"{shared[0].text} is no camera with a video of its own", hint)
    return replace(
        camera,
        lane_width=positive(lane_width[0], LENGTH) if lane_width else None,
        ends_within=options.amount("ends_within", LENGTH, 0.0),
        period=options.amount("reporting", TIME, Camera.period),
        picture_of=shared[0].text if shared else None,
        model=_path(model[0]) if model else None,
        finding=tuple(kind.string for kind in model.parts[1:]) if model else (),
        recogniser=_path(recogniser[0]) if recogniser else None,
    )


def _path(written: Node) -> str:
    """Beside the file that names it."""
    return SHIPPED if written.string == SHIPPED else str(Path(written.span.source.name).parent / written.string)


def _lane(names: Names, sees: Node) -> Lane:
    area = names.area(sees[0])
    start, end = quantity(sees[1], LENGTH), quantity(sees[2], LENGTH)
    if area.start is None or area.end is None:
        raise Problem(sees[0].span, f"a camera watches tables, and {area.name} has slots")
    if max(start, area.start) >= min(end, area.end):
        hint = f"it runs from {area.start:g} m to {area.end:g} m"
        raise Problem(sees.span, f"this stretch covers nothing of {area.name}", hint)
    return Lane(area.name, start, end, quantity(sees[3], LENGTH) if sees[3] else 0.0)


def _point(node: Node, size: int, dimension: Dimension) -> Point:
    if len(node.parts) != size:
        raise Problem(node.span, f"{size} values are needed here")
    return tuple(
        quantity(part, _PIXELS if measure(part)[1] == _PIXELS and not dimension else dimension) for part in node
    )
