"""Runs a plant, a minute at a time."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from math import isfinite
from operator import attrgetter
from os import PathLike
from pathlib import Path
from random import Random

from passline.dsl.model import Camera, Plant
from passline.simulator.automation import Automation
from passline.simulator.cameras import FRAME_MS, Lens, check_camera
from passline.simulator.files import write_stretches
from passline.simulator.floor import Floor
from passline.simulator.interference import Logger
from passline.simulator.records import Anomaly, Frame, Stretch, epoch_s
from passline.simulator.scenarios import SCENARIOS, Outage, Scenario, plan_outages
from passline.simulator.settings import check_settings

_STRETCH_MS = 60_000
_by_time = attrgetter("time")


@dataclass(frozen=True)
class Simulation:
    """A run that is worked out afresh, to the same result, each time it is read."""

    plant: Plant
    scenario: Scenario
    seed: int
    duration_ms: int
    cameras: bool
    filmed_s: Mapping[str, float] = field(default_factory=dict)
    """By camera, for how long from the start it is written as video instead of boxes. Needs the `vision` extra."""

    def __iter__(self) -> Iterator[Stretch]:
        """A minute at a time, in constant memory."""
        run = _Run(self)
        for start_ms in range(0, self.duration_ms, _STRETCH_MS):
            yield run.until(min(start_ms + _STRETCH_MS, self.duration_ms))

    def collect(self) -> Stretch:
        """The whole run in memory."""
        whole = Stretch()
        for stretch in self:
            whole.extend(stretch)
        return whole

    def write(self, folder: str | PathLike[str], *, force: bool = False) -> None:
        """Writes `recording/` and `truth/`. Raises FileExistsError if either is there, unless forced."""
        cameras = [camera.name for camera in self.plant.each(Camera)] if self.cameras else []
        is_wide = self.scenario.poll_s is not None
        write_stretches(self, self.plant, Path(folder), cameras, self.filmed_s, self.seed, wide=is_wide, force=force)


def simulate(
    plant: Plant, scenario: str | Scenario = "clean", seed: int = 0, minutes: float = 90, cameras: bool = True
) -> Simulation:
    """Raises LineError for a mistake in a `simulation:` block, and ValueError for one in the arguments."""
    if isinstance(scenario, str):
        if scenario not in SCENARIOS:
            raise ValueError(f"there is no scenario called {scenario}; there are {', '.join(SCENARIOS)}")
        scenario = SCENARIOS[scenario]
    if not isfinite(minutes) or round(minutes * 60) < 1:
        raise ValueError(f"a simulation needs a finite length of at least a second, not {minutes:g} minutes")
    check_settings(plant)
    for camera in plant.each(Camera) if cameras else ():
        check_camera(camera)
    return Simulation(plant, scenario, seed, 1000 * round(minutes * 60), cameras)


class _Run:
    def __init__(self, simulation: Simulation) -> None:
        plant, scenario, seed = simulation.plant, simulation.scenario, simulation.seed
        self._floor = floor = Floor(plant, seed, scenario.faults)
        self._logger = Logger(plant, floor.panel, Automation(floor).supply.signals, scenario, seed)
        self._lenses = {
            camera.name: Lens(camera, floor.runways, floor.settings.bounds(camera, "delay"), scenario, seed)
            for camera in plant.each(Camera)
            if simulation.cameras
        }
        for name in simulation.filmed_s:
            self._lenses[name].is_filmed = True
        planned = plan_outages(plant, simulation.duration_ms, Random(f"{seed} outages"))
        self._outages: Iterator[Outage] = planned if scenario.faults else iter(())
        self._next_outage = next(self._outages, None)
        self._frames: list[Frame] = []  # those stamped after the end of a stretch wait for the next

    def until(self, end_ms: int) -> Stretch:
        floor, clock, stretch = self._floor, self._floor.clock, Stretch()
        lenses = list(self._lenses.values())
        self._begin_outages(end_ms)
        while clock.now_ms < end_ms:
            floor.step()
            if clock.now_ms % FRAME_MS == 0:
                for lens in lenses:
                    lens.shoot(clock.now_ms)
                if clock.now_ms % 1000 == 0:
                    stretch.positions += floor.positions()
        entries = self._logger.collect(end_ms)
        stretch.samples = [(epoch_s(time_ms), name, value) for time_ms, name, value in entries]
        # Of frames with one stamp, that of the camera with the longest delay was shot first.
        shot = (lens.develop() for lens in sorted(lenses, key=lambda lens: -lens.delay_ms))
        frames = sorted(chain(self._frames, *shot), key=_by_time)
        due = bisect_right(frames, epoch_s(end_ms), key=_by_time)
        stretch.frames, self._frames = frames[:due], frames[due:]
        stretch.anomalies, floor.anomalies = sorted(floor.anomalies), []
        stretch.fates, floor.fates = floor.fates, []
        return stretch

    def _begin_outages(self, end_ms: int) -> None:
        while (outage := self._next_outage) and outage.start_ms <= end_ms:
            self._next_outage = next(self._outages, None)
            if outage.kind != "camera":
                self._logger.expect(outage)
            elif self._lenses:
                self._lenses[outage.subject].blind.append(outage)
            else:
                continue
            start, end = epoch_s(outage.start_ms), epoch_s(outage.end_ms)
            self._floor.anomalies.append(Anomaly(start, end, outage.kind, outage.subject))
