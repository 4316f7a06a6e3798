"""The Python functions that rules call, made safe for the bridge."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from passline.dsl.program import Expr, Function
from passline.dsl.vocabulary import Type
from passline.engine.bridge import Call
from passline.engine.pasts import READERS, watch_pasts
from passline.engine.signals import Peaks
from passline.engine.things import Piece, Thing
from passline.engine.views import view_of
from passline.engine.world import World

Failed = Callable[[int, str, Exception], None]


def watch_peaks(world: World, calls: Sequence[Expr]) -> None:
    for signal in dict.fromkeys(call.arguments[0].value for call in calls if call.value == "peak of signal"):
        world.peaks[signal] = world.peaks.get(signal) or Peaks(world.channels[signal])
    watch_pasts(world, calls)


def bind_functions(world: World, calls: Sequence[Expr], failed: Failed) -> Iterator[tuple[str, Call]]:
    """Those that the line's rules use. One that raises is reported to `failed`, and its result is unknown."""
    for name in dict.fromkeys(call.value for call in calls):
        yield name, bind_function(world, name, failed)


def bind_function(world: World, name: str, failed: Failed) -> Call:
    function = world.program.functions.get(name)
    if function is None:
        return _guarded(world, name, _INTRINSICS[name], (), failed)
    required = tuple(index for index, optional in enumerate(function.optional) if not optional)
    return _guarded(world, name, function.call if function.standard else _plant_function(function), required, failed)


def _guarded(world: World, name: str, function: Callable[..., Any], required: tuple[int, ...], failed: Failed) -> Call:
    in_world = partial(function, world)

    def call(stage: int, arguments: list[Any]) -> Any:
        for index in required:
            if arguments[index] is None:
                return None
        try:
            return in_world(*arguments)
        except Exception as error:  # CLIPS would turn it into text and go on as if all were well
            failed(stage, name, error)
            return None

    return call


def _plant_function(function: Function) -> Callable[..., Any]:
    """A plant's own function gets copies, so that it can change nothing."""

    def call(world: World, *arguments: Any) -> Any:
        copies = [view_of(world, value) if isinstance(value, Piece) else value for value in arguments]
        return _checked(function.call(*copies), function.result)

    return call


def _checked(value: Any, kind: Type) -> Any:
    if value is None:
        return None
    if kind.parts:
        if not dataclasses.is_dataclass(value):
            raise TypeError(f"it returned {value!r}, where its annotation promises {kind}")
        return value
    if isinstance(value, str) != (kind.name == "text"):
        raise TypeError(f"it returned {value!r}, where its annotation promises {kind}")
    if kind.name == "number":
        return float(value) if math.isfinite(value) else None
    return str(value) if kind.name == "text" else bool(value)


def as_text(value: Any) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.3f}".rstrip("0").rstrip(".")
    if isinstance(value, bool):
        return "true" if value else "false"
    return value.name if isinstance(value, Thing) else "unknown" if value is None else str(value)


def _peak(world: World, signal: str, duration_s: float | None) -> float | None:
    return None if duration_s is None else world.peaks[signal].since(world.clock.now - duration_s)


_INTRINSICS: dict[str, Callable[..., Any]] = {
    "join text": lambda _, *parts: "".join(map(as_text, parts)),
    "read part": lambda _, result, name: getattr(result, name, None),
    "read signal": World.reading,
    "peak of signal": _peak,
    **READERS,
}
