"""Probability and evidence for rules: Bayes' rule, witnesses and their fusion."""

from dataclasses import dataclass
from typing import Any

from passline.engine.world import World
from passline.fusion import bayes, evidence

_ANYTHING_ELSE = "something else"


@dataclass(frozen=True)
class Testimony:
    """A source's masses on single answers; the rest of its mass is on "I can't tell"."""

    source: str
    masses: dict[str, float]
    reliability: float = 1.0


@dataclass(frozen=True)
class Evidence:
    testimonies: tuple[Testimony, ...]

    def for_trace(self) -> dict[str, Any]:
        return {
            t.source: {answer: round(mass * t.reliability, 3) for answer, mass in t.masses.items()}
            for t in self.testimonies
        }


@dataclass(frozen=True)
class Verdict:
    choice: str
    belief: float
    conflict: float
    heard: Evidence

    def for_trace(self) -> dict[str, Any]:
        verdict = {"choice": self.choice, "belief": round(self.belief, 3), "conflict": round(self.conflict, 3)}
        return {**verdict, "witnesses": self.heard.for_trace()}


def posterior(world: World, prior: float, if_true: float, if_false: float) -> float:
    """Bayes' rule: the chance that something is so, after an event with those chances if it is and if it is not."""
    prior, if_true, if_false = map(_share, (prior, if_true, if_false))
    return bayes.update({"so": prior, "not so": 1 - prior}, {"so": if_true, "not so": if_false})["so"]


def power(world: World, base: float, exponent: float) -> float:
    """The first multiplied by itself that many times."""
    return float(abs(base) ** exponent)


def witness(world: World, source: str, answer: str, strength: float) -> Evidence:
    """A source's word for one answer, with a mass from 0 to 1."""
    return Evidence((Testimony(source, {answer: _share(strength)}),))


def both(world: World, one: Evidence | None, other: Evidence | None) -> Evidence:
    """The witnesses of both. An unknown one is silent."""
    return Evidence(tuple(testimony for part in (one, other) if part for testimony in part.testimonies))


def fuse(world: World, one: Evidence | None, other: Evidence | None) -> Verdict:
    """Combines all the witnesses of both, by the settings fusion_strategy and conflict_limit."""
    heard = both(world, one, other)
    frame = frozenset((_ANYTHING_ELSE, *(answer for testimony in heard.testimonies for answer in testimony.masses)))
    witnesses = [evidence.Witness(t.source, _masses(t, frame), t.reliability) for t in heard.testimonies]
    settings = {"strategy": "fusion_strategy", "conflict_limit": "conflict_limit"}
    options = {
        key: world.program.settings[name].value for key, name in settings.items() if name in world.program.settings
    }
    verdict = evidence.fuse(witnesses, frame, **options)
    return Verdict(verdict.choice if verdict.belief else _ANYTHING_ELSE, verdict.belief, verdict.conflict, heard)


def _masses(testimony: Testimony, frame: frozenset[str]) -> evidence.Masses:
    masses = {frozenset((answer,)): mass for answer, mass in testimony.masses.items()}
    return {**masses, frame: max(0.0, 1 - sum(masses.values()))}


def _share(value: float) -> float:
    return min(max(value, 0.0), 1.0)
