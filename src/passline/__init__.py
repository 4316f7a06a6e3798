"""Passline: which piece is where, in what state, how sure that is, and why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from passline.dsl.diagnostics import Diagnostic, LineError
    from passline.dsl.signatures import Metres, MetresPerSecond, Seconds
    from passline.engine.views import Piece
    from passline.events import Event, RuleError
    from passline.explanation import Explanation, UnknownPiece
    from passline.line import Line, load, loads
    from passline.tracker import Alarm, Tracker

# Each is imported when it is first used, so that a command pays only for what it needs.
_HOMES = {
    "passline.dsl.diagnostics": ("Diagnostic", "LineError"),
    "passline.dsl.signatures": ("Metres", "MetresPerSecond", "Seconds"),
    "passline.engine.views": ("Piece",),
    "passline.events": ("Event", "RuleError"),
    "passline.explanation": ("Explanation", "UnknownPiece"),
    "passline.line": ("Line", "load", "loads"),
    "passline.tracker": ("Alarm", "Tracker"),
}

__all__ = [
    "Alarm",
    "Diagnostic",
    "Event",
    "Explanation",
    "Line",
    "LineError",
    "Metres",
    "MetresPerSecond",
    "Piece",
    "RuleError",
    "Seconds",
    "Tracker",
    "UnknownPiece",
    "load",
    "loads",
]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(home), name)
    raise AttributeError(f"module 'passline' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
