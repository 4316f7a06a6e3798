"""Switching off any one standard rule fails a test."""

from functools import cache, partial

import pytest
from rules import claims
from rules.plants import CONVEYOR
from rules.rig import Rig, line_without, loaded

import passline

claimed = cache(claims.claims)


@pytest.mark.parametrize("rule", claims.standard_rules())
def test_a_scenario_fails_without(rule):
    assert rule in claimed(), f'no scenario needs {rule}: write one in tests/rules, with @relies_on("{rule}")'
    for scenario in claimed()[rule]:
        try:
            scenario(partial(Rig, without=rule))
        except (AssertionError, passline.RuleError):
            continue
        pytest.fail(f"{scenario.__name__} says that it relies on {rule}, but passes without it")


def test_only_standard_rules_are_claimed():
    assert claimed().keys() - set(claims.standard_rules()) == set()


def test_every_rule_in_force_is_found_in_the_files():
    in_force = {rule.name for rule in passline.load("pipe-mill").program.rules if rule.span.source.standard}
    assert in_force
    assert in_force <= set(claims.standard_rules())


def test_the_rig_drops_a_rule_just_as_switch_off_does():
    written = passline.loads(CONVEYOR + "switch off edge_anchors_piece\n")
    assert line_without(CONVEYOR, "edge_anchors_piece").clips == written.clips != loaded(CONVEYOR).clips
