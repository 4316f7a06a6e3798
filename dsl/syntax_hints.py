"""Hints for a line that does not parse: habits from other languages, and from word processors."""

import re
from collections.abc import Collection

from passline.dsl.diagnostics import closest

_SIGNS = {
    "=": "compare with `is`, or change a value with `set NAME to VALUE`",
    "!": "write `is not` or `not`",
    "&": "write `and`",
    "|": "write `or`",
    "'": 'text goes in double quotes: "like this"',
    "“": 'use plain quotes: "like this"',
    ";": "write each statement on a line of its own",
    "[": 'declare such a tag first: signal SPEED from "[3:12]"',
    "\N{MINUS SIGN}": "use a plain minus: -",
    "\N{EN DASH}": "use a plain minus: -",
}
# What is written from the start of the line up to the mistake, what is written from there on, and the hint.
_HABITS = (
    (r"^\s*", r"//|/\*|--", "a comment starts with #"),
    (r"^", r"rule\b", "say its layer first: `L1 rule`, `L2 rule` or `L3 rule`"),
    (r"^\s+", r"if\b", "a rule starts with `when`, and each further condition with `and`"),
    (r"\d", r",\d", "write decimals with a point: 2.5"),
    (r"\d,", r"\d", "write decimals with a point: 2.5"),
    (r"[^\W\d]\w*", r"\.\w", 'declare a tag with dots first: signal SPEED from "Mill.M1.Speed"'),
    (r"^\s+(when|then) .*", r"and\b", "start a new line with this `and`"),
    (r"^\s+(when|and|let) .*", r"then\b", "start a new line with `then`"),
    (r'^[^"]*("[^"]*"[^"]*)*', r'"[^"]*$', "the closing quote is missing"),
)
_LONGEST_LOOK = 200


def hint_for(before: str, after: str, found: str, keywords: Collection[str]) -> str:
    """`before` and `after` are the two parts of the line; `keywords` are those that could have come there."""
    if not found.isprintable():
        return "it can't be seen: type this part again"
    if found.lower() in map(str.lower, keywords):
        return respelling(found, keywords)
    for left, right, hint in _HABITS:
        if re.match(right, after) and re.search(f"(?:{left})$", before[-_LONGEST_LOOK:]):
            return hint
    return _SIGNS.get(found) or respelling(found, keywords)


def respelling(word: str, keywords: Collection[str]) -> str:
    meant = closest(word, keywords)
    if meant and meant.lower() == word.lower():
        return f"capitals matter: write `{meant}`"
    return f"did you mean {meant}?" if meant else ""
