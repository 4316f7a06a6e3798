"""What can be wrong with a recording, and when equipment fails."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from passline.dsl.model import Camera, Detector, Link, Plant


@dataclass(frozen=True)
class Scenario:
    missing: float = 0.0  # the share of pulses, coverings, samples and boxes that is lost
    redundant: float = 0.0  # the rate of repeated rows, glitches and false boxes
    faults: bool = False
    poll_s: float | None = None  # every signal is read at this period instead of being logged on change


SCENARIOS = {
    "clean": Scenario(),
    "slow": Scenario(poll_s=0.5),
    "missing-10": Scenario(missing=0.1),
    "missing-20": Scenario(missing=0.2),
    "redundant-10": Scenario(redundant=0.1),
    "redundant-20": Scenario(redundant=0.2),
    "faults": Scenario(faults=True),
    "mixed": Scenario(missing=0.1, redundant=0.1, faults=True),
}

ROUND_MS = 90 * 60_000  # each round has two stuck detectors, a lost link and a blind camera
_LASTING_S = {"sensor": (300, 500), "link": (10, 20), "camera": (120, 240)}


class Outage(NamedTuple):
    start_ms: int
    end_ms: int
    kind: str
    subject: str
    stuck_on: bool


def plan_outages(plant: Plant, duration_ms: int, random: Random) -> Iterator[Outage]:
    """In order of their start. A run shorter than a round still gets them all, cut to fit."""
    round_ms = min(duration_ms, ROUND_MS)
    detectors = [item.name for item in plant.each(Detector) if plant.signals[item.signal.signal].kind == "bit"]
    links, cameras = ([item.name for item in plant.each(kind)] for kind in (Link, Camera))
    for begin_ms in range(0, duration_ms, round_ms):
        outages = []
        for kind, subjects, count in (("sensor", detectors, 2), ("link", links, 1), ("camera", cameras, 1)):
            for subject in random.sample(subjects, min(count, len(subjects))):
                start_ms = begin_ms + round(random.uniform(0.3, 0.7) * round_ms)
                lasting_ms = min(round(1000 * random.uniform(*_LASTING_S[kind])), round_ms // 5)
                outages.append(Outage(start_ms, start_ms + lasting_ms, kind, subject, random.random() < 0.5))
        yield from sorted(outages)
