"""A seeded simulator of any plant described in `.line` text. It shares no tracking code with what it checks."""

from passline.simulator.records import START_S, Anomaly, Box, Fate, Frame, Position, Sample, Stretch
from passline.simulator.scenarios import SCENARIOS, Scenario
from passline.simulator.simulation import Simulation, simulate

__all__ = [
    "SCENARIOS",
    "START_S",
    "Anomaly",
    "Box",
    "Fate",
    "Frame",
    "Position",
    "Sample",
    "Scenario",
    "Simulation",
    "Stretch",
    "simulate",
]
