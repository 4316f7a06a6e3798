"""A short soak, scored as it streams."""

from importlib import import_module
from pathlib import Path

import pytest
from plants.runs import line_of, scores_of


@pytest.fixture
def soak(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return import_module("soak").soak


def test_no_bar_is_wrong_while_confirmed_under_mixed_faults(soak):
    *_, tally = soak(line_of("bar-mill"), "mixed", seed=302, minutes=90, cameras=False)

    assert tally.left > 80
    assert len(tally.untraced) <= 0.1 * tally.left
    assert tally.wrong == []


def test_it_finds_the_wrong_names_that_evaluate_finds(soak, tmp_path):
    line = line_of("bar-mill", layers=(1, 2))
    *_, tally = soak(line, "missing-20", seed=1, minutes=30, cameras=False)
    scores = scores_of(tmp_path, "bar-mill", "missing-20", 1, cameras=False, minutes=30, line=line)

    assert len(tally.wrong) == scores.wrong_while_confirmed > 0
    assert tally.untraced
