"""What the command line keeps between runs gives the same trees and the same errors as parsing afresh."""

import pickle

from passline.dsl import grammar, parser, shelf
from passline.dsl.diagnostics import Report, Source

TEXT = "area belt from 0 m to 9 m:\n    table T1, driven by SPEED\nuses tracking\n"


def parsed(name):
    report = Report()
    return parser.parse_standard([Source(name, TEXT, True)], report), list(map(str, report.diagnostics))


def test_kept_tables_and_rules_parse_alike(monkeypatch):
    monkeypatch.setattr(shelf, "_keeper", None)
    fresh, kept = parsed("kept.line"), []

    def keeper(inputs, make):
        kept.append(inputs)
        return pickle.loads(pickle.dumps(make()))

    shelf.keep_with(keeper)
    grammar._parser.cache_clear()
    parser._rule_set.cache_clear()
    assert parsed("kept.line") == fresh
    assert len(kept) == 2
    assert "did you mean use?" in fresh[1][0]
