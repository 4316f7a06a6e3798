import random
from math import exp

import numpy as np
import pytest

from passline.fusion import bayes
from passline.fusion.assignment import assign, consistent
from passline.fusion.matching import arbitrate, match_score
from passline.fusion.smoothing import Anchor, anchor_weights, blend_anchors, smooth_offsets
from passline.fusion.voting import Ballot, vote

A, B, FRAME = map(frozenset, ("a", "b", "abc"))


def test_consistency_needs_place_description_and_state():
    limits = {"position_limit_m": 0.5, "description_limit": 0.1}
    assert consistent(-0.4, 0.05, "cut", {"cut"}, **limits)
    assert not consistent(-0.6, 0.05, "cut", {"cut"}, **limits)
    assert not consistent(0.4, -0.2, "cut", {"cut"}, **limits)
    assert not consistent(0.4, 0.05, "loaded", {"cut"}, **limits)


def test_a_steady_history_gives_the_printed_mass_however_often_it_repeats():
    expected = {A: 0.4 + 0.3 + 0.3 * 0.8, FRAME: 0.06}
    assert assign([(0.0, "a")], 1.0, 0.8, FRAME) == pytest.approx(expected)
    assert assign([(tick / 10, "a") for tick in range(10)], 1e6, 0.8, FRAME) == pytest.approx(expected)


def test_a_wavering_history_favours_the_newer_answer_and_commits_less():
    masses = assign([(0.0, "a"), (1.0, "b"), (9.0, "c")], 1.0, 0.8, FRAME)
    assert masses[B] > masses[A]
    assert masses[FRAME] > 0.3
    assert masses.keys() == {A, B, FRAME}
    assert sum(masses.values()) == pytest.approx(1.0)
    assert assign([], 1.0, 0.8, FRAME) == {FRAME: 1.0}


def test_bayes_on_a_rare_condition():
    assert bayes.update({"ill": 0.01, "well": 0.99}, {"ill": 0.9, "well": 0.1})["ill"] == pytest.approx(1 / 12)
    assert bayes.update({"cut": 1.0}, {"heated": 0.9}) == {"cut": 1.0}


@pytest.mark.parametrize("steps", [1, 2, 3, 40])
def test_smoothing_equals_the_closed_form(steps):
    rng = random.Random(steps)
    residuals = [rng.gauss(0, 1) if step == steps // 2 or rng.random() < 0.4 else None for step in range(steps)]
    difference = np.diff(np.eye(steps), axis=0)
    matrix = np.diag([float(residual is not None) for residual in residuals]) + 2.5 * difference.T @ difference
    assert smooth_offsets(residuals, 2.5) == pytest.approx(np.linalg.solve(matrix, [r or 0.0 for r in residuals]))
    assert smooth_offsets([None] * steps, 2.5) == [0.0] * steps


def test_old_and_vague_anchors_weigh_less():
    anchors = [Anchor(10.0, 0.01, 5.0), Anchor(14.0, 0.01, 3.0)]
    assert anchor_weights(anchors, 5.0, 0.01) == pytest.approx([0.75, 0.25])
    assert blend_anchors(anchors, 5.0, 0.01) == pytest.approx(11.0)
    assert blend_anchors([*anchors, Anchor(12.0, 0.0, 5.0)], 5.0, 0.01) == 12.0


def test_match_score_and_arbitration():
    scales = {"time_scale_s": 0.5, "position_scale_m": 0.1}
    assert match_score(0.0, 0.0, 1.0, **scales) == pytest.approx(1.0)
    assert match_score(-0.5, 0.2, -1.0, **scales) == pytest.approx(0.3 * exp(-1) + 0.5 * exp(-2))
    assert arbitrate(1.0, 0.5) == pytest.approx(0.8)


def test_votes_decay_and_expire():
    tally = vote([Ballot(0.0, "old", 9.0), Ballot(6.0, "old", 1.0), Ballot(10.0, "new", 0.5)], now=10.0)
    assert tally.winner == "new"
    assert tally.scores == pytest.approx({"new": 0.5, "old": exp(-2)})
    assert vote([(1.0, "b", 1.0), (1.0, "a", 1.0)], now=1.0).margin == 0.0
    assert vote([], now=1.0).winner is None
