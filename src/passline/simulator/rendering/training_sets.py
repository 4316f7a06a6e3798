"""Rendered training sets for the detector and the re-identification network."""

import multiprocessing
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from passline.perception.detection.labels import StripSet, check_empty, write_jpeg
from passline.perception.detection.looks import crop_of
from passline.simulator.rendering.conditions import CONDITIONS
from passline.simulator.rendering.metal import Bar, Finish
from passline.simulator.rendering.scenes import Scene
from passline.simulator.rendering.viewpoints import VIEWS

_STILLS_A_SCENE = 2
_STRIPS_A_SHARE = 100 * _STILLS_A_SCENE
_VALIDATION_SCENES = range(0, 25_000, 50)  # whole scenes, so that none is in both parts
_PIECES_A_SCENE, _CROPS_A_PIECE = 4, 6


def _scene(random: np.random.Generator) -> Scene:
    condition = str(random.choice([*CONDITIONS, "all"]))
    return Scene(random, str(random.choice(VIEWS)), condition, most_px=random.uniform(40_000, 130_000))


def render_strips(folder: Path, count: int, seed: int, queues: float, jobs: int = 1) -> Iterator[int]:
    """Yields the number of each strip once it is written. The set is the same for any number of jobs."""
    render = partial(_render_share, StripSet(folder), seed, queues)
    shares = [range(first, min(first + _STRIPS_A_SHARE, count)) for first in range(0, count, _STRIPS_A_SHARE)]
    if (jobs := min(jobs, len(shares))) == 1:
        yield from chain.from_iterable(map(render, shares))
        return
    with multiprocessing.get_context("spawn").Pool(jobs, cv2.setNumThreads, (0,)) as pool:
        yield from chain.from_iterable(pool.imap_unordered(render, shares))


def _render_share(strips: StripSet, seed: int, queues: float, numbers: range) -> range:
    for number in numbers:
        scene_number, still = divmod(number, _STILLS_A_SCENE)
        if not still:
            scene = _scene(np.random.default_rng([seed, scene_number]))
        bars, unseen = scene.still(queues)
        strip = scene.strip.cut(scene.stage.picture(bars, float(number), unseen))
        strips.add(f"{number:07}", strip, scene.patches(bars), scene_number in _VALIDATION_SCENES)
    return numbers


def render_crops(folder: Path, count: int, seed: int) -> Iterator[None]:
    """A folder of crops for each of `count` pieces. Neighbours share a table and a heat. Yields after each piece."""
    check_empty(folder)
    for number in range(count):
        if number % _PIECES_A_SCENE == 0:
            random = np.random.default_rng([seed, number])
            scene, hot = _scene(random), random.random() < 0.6
        finish, length_m = Finish.random(random, hot), scene.table.to_m * random.uniform(0.08, 0.7)
        (folder / f"{number:06}").mkdir(parents=True)
        for shot in range(_CROPS_A_PIECE):
            tail_m = random.uniform(0, scene.table.to_m - length_m)
            bar = Bar(scene.table, tail_m, tail_m + length_m, finish)
            strip = scene.strip.cut(scene.stage.picture([bar], float(shot)))
            for patch in scene.patches([bar]):
                write_jpeg(folder / f"{number:06}" / f"{shot}.jpg", crop_of(strip, patch))
        yield
