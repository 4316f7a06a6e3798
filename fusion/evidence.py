"""Dempster-Shafer evidence: masses on sets of answers, and the ways to combine witnesses.

Equation numbers are those of the multi-source tracking paper. No result depends on the order in which a set
iterates, so a replay gives the same digits in every process.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import fsum

Masses = dict[frozenset[str], float]

STRATEGIES = ("dempster", "weighted_average", "maximum_confidence", "rule_priority")


@dataclass(frozen=True, slots=True)
class Witness:
    """One source's testimony, and how far it is trusted: 0 not at all, 1 wholly."""

    name: str
    masses: Masses
    reliability: float


@dataclass(frozen=True, slots=True)
class Verdict:
    """What the witnesses come to. Ties, and a total lack of evidence, give the first answer in sorted order."""

    choice: str
    belief: float
    conflict: float
    """Dempster's K over all the discounted witnesses, whichever strategy chose."""
    soft: bool
    """The conflict was over the limit, so the masses are an average instead of a product."""
    masses: Masses
    witnesses: tuple[Witness, ...]
    """As they were given, before discounting."""


def simple_support(frame: frozenset[str], focal: frozenset[str], strength: float) -> Masses:
    """m(focal) = strength, m(frame) = 1 - strength: "it is one of these, or I can't tell"."""
    _require_share("strength", strength)
    if not focal or not focal <= frame:
        raise ValueError(f"{sorted(focal)} is not a non-empty part of {sorted(frame)}")
    return discount({focal: 1.0}, frame, 1.0 - strength)


def discount(masses: Masses, frame: frozenset[str], rate: float) -> Masses:
    """m'(A) = (1 - rate) m(A), m'(frame) = rate + (1 - rate) m(frame)  (eq. 23)."""
    _require_share("rate", rate)
    kept = {focal: (1.0 - rate) * mass for focal, mass in masses.items()}
    kept[frame] = kept.get(frame, 0.0) + rate
    return {focal: mass for focal, mass in kept.items() if mass > 0.0}


def combine(a: Masses, b: Masses) -> tuple[Masses, float]:
    """Dempster's rule: m(C) = sum(a(A) b(B) for A & B == C) / (1 - K), K being the mass on empty meets  (eq. 24).

    Under total conflict the rule is undefined. All that is then known is that the answer is one of those named.
    """
    agreed: Masses = {}
    conflict = 0.0
    for focal_a, mass_a in a.items():
        for focal_b, mass_b in b.items():
            product = mass_a * mass_b
            if not (meet := focal_a & focal_b):
                conflict += product
            elif product > 0.0:
                agreed[meet] = agreed.get(meet, 0.0) + product
    if not agreed:
        return {frozenset[str]().union(*a, *b): 1.0}, 1.0
    total = fsum(agreed.values())  # Equals 1 - K, but keeps its digits when K is nearly 1.
    return {focal: mass / total for focal, mass in agreed.items()}, min(conflict, 1.0)


def belief(masses: Masses, answers: frozenset[str]) -> float:
    """Bel(A) = sum(m(B) for B within A): the evidence that commits to these answers."""
    return fsum(mass for focal, mass in masses.items() if focal <= answers)


def plausibility(masses: Masses, answers: frozenset[str]) -> float:
    """Pl(A) = sum(m(B) for B that meets A): the evidence that leaves room for these answers."""
    return fsum(mass for focal, mass in masses.items() if not focal.isdisjoint(answers))


def pignistic(masses: Masses) -> dict[str, float]:
    """BetP(s) = sum(m(A) / |A| for A that holds s): the probabilities to bet on, in sorted order of answer."""
    shares: dict[str, list[float]] = {}
    for focal, mass in masses.items():
        for answer in focal:
            shares.setdefault(answer, []).append(mass / len(focal))
    return {answer: fsum(shares[answer]) for answer in sorted(shares)}


def fuse(
    witnesses: Sequence[Witness], frame: frozenset[str], strategy: str = "dempster", conflict_limit: float = 0.8
) -> Verdict:
    """Discount each witness by its reliability, combine them, and choose the answer best to bet on.

    `dempster` turns to `weighted_average` when the conflict is over `conflict_limit`. `maximum_confidence` hears
    only the surest witness, and `rule_priority` only the first that says anything.
    """
    if strategy not in STRATEGIES:
        raise ValueError(f"unknown strategy {strategy!r}: choose from {', '.join(STRATEGIES)}")
    if not frame:
        raise ValueError("there are no answers to choose from")
    testimonies = [_testimony(witness, frame) for witness in witnesses]
    testimonies = [masses for masses in testimonies if any(focal != frame for focal in masses)]
    if not testimonies:
        return Verdict(min(frame), 0.0, 0.0, False, {frame: 1.0}, tuple(witnesses))

    masses, agreement = testimonies[0], 1.0
    for testimony in testimonies[1:]:
        masses, step_conflict = combine(masses, testimony)
        agreement *= 1.0 - step_conflict
    conflict = 1.0 - agreement

    soft = strategy == "dempster" and (conflict > conflict_limit or agreement == 0.0)
    if soft or strategy == "weighted_average":
        masses = _average(testimonies)
    elif strategy == "maximum_confidence":
        masses = max(testimonies, key=lambda testimony: max(pignistic(testimony).values()))
    elif strategy == "rule_priority":
        masses = testimonies[0]
    bets = pignistic(masses)
    choice = max(bets, key=bets.__getitem__)
    return Verdict(choice, belief(masses, frozenset((choice,))), conflict, soft, masses, tuple(witnesses))


def _testimony(witness: Witness, frame: frozenset[str]) -> Masses:
    _require_share(f"the reliability of {witness.name}", witness.reliability)
    if not witness.masses:
        return {frame: 1.0}
    for focal, mass in witness.masses.items():
        if not focal or not focal <= frame or mass < 0.0:
            raise ValueError(f"{witness.name} puts {mass:g} on {sorted(focal)}; the answers are {sorted(frame)}")
    total = fsum(witness.masses.values())
    if not abs(total - 1.0) < 1e-6:
        raise ValueError(f"the masses of {witness.name} add up to {total:g}, not 1")
    return discount(witness.masses, frame, 1.0 - witness.reliability)


def _average(discounted: Sequence[Masses]) -> Masses:
    """Soft fusion: m(A) = sum(reliability_i m_i(A)) / n, the weights having been applied by discounting  (eq. 25)."""
    mean: Masses = {}
    for masses in discounted:
        for focal, mass in masses.items():
            mean[focal] = mean.get(focal, 0.0) + mass / len(discounted)
    return mean


def _require_share(name: str, value: float) -> None:
    if not 0.0 <= value <= 1.0:
        raise ValueError(f"{name} must be from 0 to 1, not {value:g}")
