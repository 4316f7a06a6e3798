"""The one module that touches clipspy.

No fact or instance is ever handed to Python, since clipspy would keep it for ever, and no value is ever pasted into
CLIPS text. Numbers cross as floats, things as instance names, and any other object as an integer ticket.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import clips

from passline.dsl.clips_terms import function_name, slot_name
from passline.dsl.compiler import Compiled
from passline.engine.things import Thing

Report = tuple[int, list[Any]]  # a stage that fired, and the values that it sent

_PLAIN = (float, str, bool, type(None))


class Bridge:
    def __init__(self, compiled: Compiled, functions: Iterable[tuple[str, Callable[[int, list[Any]], Any]]]) -> None:
        """Each function is given the number of the stage that calls it, and its arguments. It must not raise."""
        self._environment = environment = clips.Environment()
        self._defaults = compiled.defaults
        self._known: dict[str, Any] = {"nil": None, "TRUE": True, "FALSE": False}
        self._names: dict[Thing, clips.InstanceName] = {}
        self._tickets: list[Any] = []
        self._reports: list[Report] = []
        environment.define_function(self._fire, function_name("fire"))
        for name, function in functions:
            environment.define_function(self._wrap(function), function_name(name))
        for construct in compiled.constructs:
            environment.build(construct)
        self._call = environment.call
        self._messages = {
            kind: {field: clips.Symbol(f"put-{slot_name(field)}") for field in fields}
            for kind, fields in compiled.defaults.items()
        }

    def add(self, things: Sequence[Thing]) -> None:
        for thing in things:
            name = self._names[thing] = clips.InstanceName(thing.instance)
            self._known[thing.instance] = thing
            self._call("make", name, clips.Symbol(f"{thing.KIND}-kind"))
        for thing in things:
            for field, default in self._defaults[thing.KIND].items():
                if thing.fields[field] != default:
                    self.store(thing, field, thing.fields[field])

    def remove(self, thing: Thing) -> None:
        del self._known[thing.instance]
        self._call("unmake", self._names.pop(thing))

    def store(self, thing: Thing, field: str, value: Any) -> None:
        if message := self._messages[thing.KIND].get(field):
            self._call("store", self._names[thing], message, self._to_clips(value))

    def offer(self, template: str, values: Iterable[Any]) -> list[Report]:
        """Asserts one fact, runs the rules, and gives their firings in order."""
        self._call("offer-" + template, *[v if type(v) in _PLAIN else self._to_clips(v) for v in values])
        reports, self._reports = self._reports, []
        self._tickets.clear()
        return reports

    def _to_clips(self, value: Any) -> Any:
        if type(value) in _PLAIN:
            return value
        if isinstance(value, Thing):
            return self._names.get(value)  # a piece that has ended is unknown
        if isinstance(value, int | float):
            return float(value)
        self._tickets.append(value)
        return len(self._tickets) - 1

    def _from_clips(self, values: Iterable[Any]) -> list[Any]:
        known, tickets = self._known, self._tickets
        return [
            v if (kind := type(v)) is float or kind is str else tickets[v] if kind is int else known[v] for v in values
        ]

    def _fire(self, stage: int, *values: Any) -> None:
        self._reports.append((stage, self._from_clips(values)))

    def _wrap(self, function: Callable[[int, list[Any]], Any]) -> Callable[..., Any]:
        return lambda stage, *values: self._to_clips(function(stage, self._from_clips(values)))
