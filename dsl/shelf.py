"""Where Lark's tables and the parsed standard rules are kept between runs, since they take half of a check.

The library keeps them nowhere. The command line uses its cache.
"""

from collections.abc import Callable
from typing import Any, TypeVar

Made = TypeVar("Made")
Keeper = Callable[[object, Callable[[], Any]], Any]  # from what a thing is made of, and how to make it, to the thing

_keeper: Keeper | None = None


def keep_with(keeper: Keeper | None) -> None:
    global _keeper
    _keeper = keeper


def fetch(inputs: object, make: Callable[[], Made]) -> Made:
    made: Made = _keeper(inputs, make) if _keeper else make()
    return made
