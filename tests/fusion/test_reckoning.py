import itertools
import math
import random

import numpy as np
import pytest

from passline.fusion.reckoning import HEAD, TAIL, Errors, Shared
from passline.fusion.sequence import Measured, Name, align


@pytest.mark.parametrize("seed", range(5))
def test_the_split_filter_is_the_joint_kalman_filter(seed):
    """Two pieces and two drives. The joint state is theta, then each piece's head, tail and grip."""
    rng, shared = random.Random(seed), Shared([0.02, 0.03])
    pieces = [Errors.fresh(shared, 0.01, 0.004, 0.003) for _ in range(2)]
    means = [np.zeros(4), np.zeros(4)]
    mean, covariance = np.zeros(8), np.zeros((8, 8))
    covariance[:2, :2] = shared.covariance
    for first in (2, 5):
        covariance[first : first + 3, first : first + 3] = pieces[0].covariance[:3, :3]
    for _ in range(12):
        number, drive, end, distance_m = rng.randrange(2), rng.randrange(2), rng.choice((HEAD, TAIL)), rng.uniform(1, 9)
        piece, own, first = pieces[number], means[number], 2 + 3 * number
        own += piece.catch_up()
        piece.roll(distance_m, drive, 1e-4)
        own[:2] += distance_m * (shared.mean[drive] + own[2])
        step = np.eye(8)
        step[first : first + 2, [drive, first + 2]] = distance_m
        mean, covariance = step @ mean, step @ covariance @ step.T
        covariance[first : first + 2, first : first + 2] += 1e-4
        seen_m = rng.gauss(0, 0.1)
        own += piece.anchor(end, seen_m - own[end], 1e-4, {})
        gain = covariance[first + end] / (covariance[first + end, first + end] + 1e-4)
        mean, covariance = (
            mean + gain * (seen_m - mean[first + end]),
            covariance - np.outer(gain, covariance[first + end]),
        )
        assert own[:3] == pytest.approx(mean[first : first + 3], abs=1e-3)
        assert shared.mean == pytest.approx(mean[:2], abs=3e-4)
        assert piece.variances()[end] == pytest.approx(covariance[first + end, first + end], rel=0.02)


def test_lengths_show_which_name_has_gone():
    names = [Name(length_m, 10.0) for length_m in (2.4, 2.6, 2.8, 3.0)]
    found = align(names, [Measured(length_m, 0.03) for length_m in (2.4, 2.8, 3.0)], noticed_at=[3])
    assert found.gaps[0][1] > 0.98
    assert [chances.index(max(chances)) for chances in found.metal] == [0, 1, 1]


def test_like_pieces_stay_in_doubt():
    found = align([Name(2.4, 10.0), Name(3.0, 20.0), Name(3.0, 10.0)], [Measured(2.4, 0.03), Measured(3.0, 0.03)], [2])
    assert found.gaps[0] == pytest.approx([0, 0.5, 0.5], abs=0.01)


@pytest.mark.parametrize("seed", range(10))
def test_alignment_agrees_with_trying_every_case(seed):
    rng = random.Random(seed)
    names = [Name(rng.choice((2.4, 2.5, 2.6)), rng.uniform(1, 30)) for _ in range(7)]
    metal = [Measured(rng.choice((2.4, 2.5, 2.6)), 0.1) if rng.random() < 0.8 else None for _ in range(5)]
    weights = {}
    for gone in itertools.combinations(range(7), 2):
        if gone[0] <= 3:
            left = [name for place, name in enumerate(names) if place not in gone]
            fits = (
                0.003 + math.exp(-((m.length_m - n.length_m) ** 2) / 0.02)
                for n, m in zip(left, metal, strict=True)
                if m
            )
            priors = (
                names[place].exposure * 0.5 ** (noticed - place) for place, noticed in zip(gone, (3, 6), strict=True)
            )
            weights[gone] = math.prod(fits) * math.prod(priors)
    total = sum(weights.values())
    expected = [
        [sum(w for gone, w in weights.items() if gone[gap] == place) / total for place in range(7)] for gap in (0, 1)
    ]
    assert np.array(align(names, metal, [3, 6]).gaps) == pytest.approx(np.array(expected))
