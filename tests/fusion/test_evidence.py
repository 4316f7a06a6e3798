import os
import random
import subprocess
import sys

import pytest

from passline.fusion.evidence import (
    STRATEGIES,
    Witness,
    belief,
    combine,
    discount,
    fuse,
    pignistic,
    plausibility,
    simple_support,
)

A, B, C, AB, BC, FRAME = map(frozenset, ("a", "b", "c", "ab", "bc", "abc"))
ZADEH = ({A: 0.99, C: 0.01}, {B: 0.99, C: 0.01})


def random_masses(rng):
    weights = {frozenset(rng.sample("abc", rng.randint(1, 3))): rng.random() for _ in range(4)} | {FRAME: 0.1}
    return {focal: weight / sum(weights.values()) for focal, weight in weights.items()}


def test_dempster_gives_zadeh_s_paradox():
    masses, conflict = combine(*ZADEH)
    assert masses == {C: 1.0}
    assert conflict == pytest.approx(0.9999)


def test_soft_fusion_escapes_it_and_follows_the_better_witness():
    verdict = fuse([Witness("one", ZADEH[0], 0.95), Witness("two", ZADEH[1], 1.0)], FRAME)
    assert (verdict.choice, verdict.soft) == ("b", True)
    assert verdict.belief == pytest.approx(0.495)


def test_sets_meet_in_their_common_answers():
    masses, conflict = combine({AB: 0.6, FRAME: 0.4}, {BC: 0.5, C: 0.5})
    assert conflict == pytest.approx(0.3)
    assert masses == pytest.approx({B: 3 / 7, BC: 2 / 7, C: 2 / 7})


def test_total_conflict_leaves_the_answers_that_were_named():
    assert combine({A: 1.0}, {B: 1.0}) == ({AB: 1.0}, 1.0)
    verdict = fuse([Witness("one", {B: 1.0}, 1.0), Witness("two", {A: 1.0}, 1.0)], FRAME, conflict_limit=1.0)
    assert (verdict.choice, verdict.belief, verdict.conflict, verdict.soft) == ("a", 0.5, 1.0, True)


@pytest.mark.parametrize("seed", range(30))
def test_laws_of_combination(seed):
    rng = random.Random(seed)
    a, b, c = (random_masses(rng) for _ in range(3))
    both = combine(a, b)[0]
    assert sum(both.values()) == pytest.approx(1.0)
    assert both == pytest.approx(combine(b, a)[0])
    assert combine(both, c)[0] == pytest.approx(combine(a, combine(b, c)[0])[0])
    assert combine(a, {FRAME: 1.0})[0] == pytest.approx(a)
    assert belief(both, A) - 1e-12 <= pignistic(both)["a"] <= plausibility(both, A) + 1e-12
    assert belief(both, A) + plausibility(both, BC) == pytest.approx(1.0)
    witnesses = [Witness("any", masses, rng.random()) for masses in (a, b, c)]
    forward, backward = fuse(witnesses, FRAME), fuse(witnesses[::-1], FRAME)
    assert forward.conflict == pytest.approx(backward.conflict)
    assert forward.masses == pytest.approx(backward.masses)


def test_discounting_moves_mass_to_the_frame():
    assert discount({A: 0.8, FRAME: 0.2}, FRAME, 0.25) == pytest.approx({A: 0.6, FRAME: 0.4})
    assert simple_support(FRAME, FRAME, 0.7) == pytest.approx({FRAME: 1.0})


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("witnesses", [[], [Witness("mute", {FRAME: 1.0}, 1.0)], [Witness("liar", {C: 1.0}, 0.0)]])
def test_no_evidence_gives_no_belief(strategy, witnesses):
    assert fuse(witnesses, FRAME, strategy).belief == 0.0


@pytest.mark.parametrize(
    ("strategy", "choice"),
    [("dempster", "c"), ("weighted_average", "c"), ("maximum_confidence", "b"), ("rule_priority", "a")],
)
def test_strategies_differ(strategy, choice):
    testimony = [(FRAME, 1.0), (A, 0.2), (B, 0.7), (C, 0.6), (C, 0.6)]
    witnesses = [Witness("any", simple_support(FRAME, *said), 1.0) for said in testimony]
    assert fuse(witnesses, FRAME, strategy).choice == choice


@pytest.mark.parametrize(
    ("witness", "cause"),
    [
        (Witness("C1", {A: 0.5}, 1.0), "add up to 0.5"),
        (Witness("C1", {frozenset("z"): 1.0}, 1.0), "the answers are"),
        (Witness("C1", {A: 1.0}, 1.5), "reliability of C1"),
    ],
)
def test_bad_testimony_is_refused_with_its_cause(witness, cause):
    with pytest.raises(ValueError, match=cause):
        fuse([witness], FRAME)


def test_hash_seed_changes_nothing():
    script = (
        "from passline.fusion.evidence import *; f = frozenset('abcdef');"
        "v = fuse([Witness(s, simple_support(f, frozenset(s), 0.7), 0.9) for s in ('abc', 'bcd', 'ef')], f);"
        "print(v.choice, v.belief, v.conflict, list(v.masses.values()), pignistic(v.masses))"
    )
    outputs = {
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "123"
    }
    assert len(outputs) == 1
