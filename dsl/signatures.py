"""From a Python function's annotations to the types that rules see."""

import copy
import dataclasses
import functools
import inspect
import math
import types
import typing
from collections.abc import Callable, Iterable
from typing import Annotated, Any

from passline.dsl.program import Function
from passline.dsl.units import find_unit
from passline.dsl.vocabulary import NAMED_TYPES, NUMBER, TEXT, TRUTH, Type, number

Metres = Annotated[float, "m"]
Seconds = Annotated[float, "s"]
MetresPerSecond = Annotated[float, "m/s"]

_PLAIN = {float: NUMBER, int: NUMBER, bool: TRUTH, str: TEXT}
_VALUES = ("number", "truth", "text")


def describe_function(name: str, function: Callable[..., Any], standard: bool = False) -> Function:
    """Raises TypeError for one that rules could not call."""
    try:
        hints = typing.get_type_hints(inspect.unwrap(function), include_extras=True)
        declared = list(inspect.signature(function).parameters.values())[standard:]
        names = [parameter.name for parameter in declared]
        if missing := [word for word in (*names, "return") if word not in hints]:
            raise TypeError(f"it needs a type annotation on {', '.join(missing)}")
        if odd := [p.name for p in declared if p.kind not in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]:
            raise TypeError(f"rules pass each value by position, so it can't have {', '.join(odd)}")
        parameters, result = tuple(_type_of(hints[word]) for word in names), _type_of(hints["return"])
        if not standard:
            parameters, result = tuple(map(_own_record, parameters)), _own_record(result)
            _check_own(parameters, result)
            function = _with_plain_values(function, [hints[word] in (int, int | None) for word in names], result)
    except (TypeError, NameError, ValueError) as error:
        raise TypeError(f"function {name}: {error}") from None
    optional = tuple(type(None) in typing.get_args(hints[word]) for word in names)
    return Function(name, parameters, optional, result, function, standard)


def _own_record(kind: Type) -> Type:
    """A dataclass called Area or Fix is not the tracker's own."""
    return dataclasses.replace(kind, name=f"{kind.name} result") if kind.parts else kind


def _check_own(parameters: Iterable[Type], result: Type) -> None:
    """A plant's function is given nothing that it could change, and gives nothing that the tracker must know."""
    for kind in parameters:
        if kind.name not in (*_VALUES, "piece") and not kind.parts:
            raise TypeError(f"it can take numbers, bool, str, Piece or a dataclass, not {kind}")
    for kind in [part for _, part in result.parts] or [result]:
        if kind.name not in _VALUES:
            raise TypeError(f"it can return numbers, bool, str or a dataclass of those, not {kind}")


def _with_plain_values(function: Callable[..., Any], is_whole: list[bool], result: Type) -> Callable[..., Any]:
    """Rules have only floats, and trust a dataclass's parts to be what it says they are."""

    @functools.wraps(function)  # so that a line can be built again from its own functions
    def call(*arguments: Any) -> Any:
        value = function(
            *(round(a) if whole and a is not None else a for a, whole in zip(arguments, is_whole, strict=True))
        )
        if result.parts and dataclasses.is_dataclass(value):
            value = copy.copy(value)
            for name, kind in result.parts:
                object.__setattr__(value, name, _plain(getattr(value, name), kind, name))
        return value

    return call


def _plain(value: Any, kind: Type, name: str) -> float | str | bool | None:
    if value is None:
        return None
    if isinstance(value, str) != (kind == TEXT):
        raise TypeError(f"its {name} is {value!r}, where the annotation promises {kind}")
    if kind.name == "number":
        return float(value) if math.isfinite(value) else None
    return str(value) if kind == TEXT else bool(value)


def _type_of(hint: Any) -> Type:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        choices = [_type_of(choice) for choice in arguments if choice is not type(None)]
        return choices[0] if len(choices) == 1 else Type(" or ".join(choice.name for choice in choices))
    if origin is Annotated:
        return _annotated(str(arguments[1]))
    if hint in _PLAIN:
        return _PLAIN[hint]
    if kind := getattr(hint, "KIND", None):
        return Type(kind)
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return Type(hint.__name__.lower(), parts=tuple(_readable_parts(hint)))
    raise TypeError(f"rules have no type for {hint}; use float, bool, str, Metres, Piece or a dataclass")


def _annotated(word: str) -> Type:
    if word in NAMED_TYPES:
        return NAMED_TYPES[word]
    unit = find_unit(word)
    if unit is None or unit.scale != 1:
        raise TypeError(f"{word} is not one of the units that values are passed in: m, s, m/s, kN, kg, degC, ...")
    return number(unit.dimension)


def _readable_parts(record: type) -> typing.Iterator[tuple[str, Type]]:
    for name, hint in typing.get_type_hints(record, include_extras=True).items():
        try:
            yield name, _type_of(hint)
        except TypeError:
            continue  # such a part travels with the result, but only Python reads it
