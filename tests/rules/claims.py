"""Which scenario stands for which standard rule."""

import importlib
import re
from pathlib import Path

from passline import kb


def relies_on(*rules):
    """Says that a scenario, whose one argument is `start`, fails if any one of these rules is switched off."""

    def mark(scenario):
        scenario.claimed_rules = rules
        return scenario

    return mark


def standard_rules():
    texts = (file.read_text(encoding="utf-8") for file in sorted(kb.RULE_SETS["tracking"].glob("*.line")))
    return [name for text in texts for name in re.findall(r"^L[123] rule (\w+)", text, re.MULTILINE)]


def claims():
    """Each rule that is claimed, with the scenarios that claim it."""
    found = {}
    for file in sorted(Path(__file__).parent.glob("test_*.py")):
        for scenario in vars(importlib.import_module(f"rules.{file.stem}")).values():
            for rule in getattr(scenario, "claimed_rules", ()):
                found.setdefault(rule, []).append(scenario)
    return found
