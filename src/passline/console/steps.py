"""The steps of an explanation, worded for the page."""

from dataclasses import dataclass
from typing import Any

from passline import explanation
from passline.console.record import Reading
from passline.wording import say


@dataclass
class Verdict:
    """`witnesses` has each one's mass on each answer. The rest of its mass is on "I can't tell"."""

    choice: str
    belief: float
    conflict: float
    witnesses: dict[str, dict[str, float]]


@dataclass
class Value:
    name: str
    text: str
    verdict: Verdict | None


@dataclass
class Step:
    """One firing. Its rule is at `line` of `file` in the sources of that `version`."""

    time: float
    rule: str
    layer: int
    version: str
    file: str
    line: int
    trigger: str
    values: list[Value]


def steps_to(reading: Reading, number: int) -> list[Step]:
    """From that firing back to the signal or sighting that began it. Raises LookupError."""
    if number not in reading.chains:
        step, cause = explanation.step_back(reading.store.firing(number), reading.zone)
        values = [_value(name, value, step.units.get(name, "")) for name, value in step.values.items()]
        worded = Step(step.time_s, step.rule, step.layer, step.version, step.file, step.line, step.trigger, values)
        reading.chains[number] = [worded, *(steps_to(reading, cause.number) if cause else ())]
    return list(reading.chains[number])


def _value(name: str, value: Any, unit: str) -> Value:
    is_verdict = isinstance(value, dict) and value.keys() == Verdict.__annotations__.keys()
    return Value(name, say(value, unit), Verdict(**value) if is_verdict else None)
