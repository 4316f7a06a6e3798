"""From a Python function's annotations to the types that rules see."""

import dataclasses
import inspect
import types
import typing
from collections.abc import Callable
from typing import Annotated, Any

from passline.dsl.program import Function
from passline.dsl.units import find_unit
from passline.dsl.vocabulary import NAMED_TYPES, NUMBER, TEXT, TRUTH, Type, number

Metres = Annotated[float, "m"]
Seconds = Annotated[float, "s"]
MetresPerSecond = Annotated[float, "m/s"]

_PLAIN = {float: NUMBER, int: NUMBER, bool: TRUTH, str: TEXT}


def describe_function(name: str, function: Callable[..., Any], standard: bool = False) -> Function:
    hints = typing.get_type_hints(function, include_extras=True)
    names = list(inspect.signature(function).parameters)[standard:]
    if missing := [word for word in (*names, "return") if word not in hints]:
        raise TypeError(f"function {name} needs a type annotation on: {', '.join(missing)}")
    try:
        parameters = tuple(_type_of(hints[word]) for word in names)
        optional = tuple(type(None) in typing.get_args(hints[word]) for word in names)
        return Function(name, parameters, optional, _type_of(hints["return"]), function, standard)
    except TypeError as error:
        raise TypeError(f"function {name}: {error}") from None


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
