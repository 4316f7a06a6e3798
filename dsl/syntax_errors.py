"""Says in an engineer's words why a statement does not parse."""

import re
from functools import cache

from lark import UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from passline.dsl.diagnostics import Problem, Span, closest
from passline.dsl.grammar import LAYERS, acceptable_at, first_error, keywords_among
from passline.dsl.syntax_hints import hint_for, respelling

CLAUSE_START = re.compile(r"^[ \t]+(table|detector|stand|saw|shear|and|let|wait|then)\b", re.MULTILINE)

_TERMINAL_WORDS = {
    "NAME": "a name",
    "ASSIGNED": "`NAME =`",
    "NUMBER": "a number",
    "UNIT": "a unit",
    "STRING": "text in quotes",
    "LAYER": "L1, L2 or L3",
    "END": "head or tail",
    "COMPARE": "a comparison",
    "_COMMA": "a comma",
    "_NL": "the end of the line",
    "$END": "the end of the line",
}


def explain(error: UnexpectedInput, within: Span, text: str, start: str) -> Problem:
    assert isinstance(error, UnexpectedToken | UnexpectedCharacters)
    ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
    position = len(text) if ended else error.pos_in_stream or 0
    before, after = text[:position].rpartition("\n")[2], text[position:].partition("\n")[0]
    found = match[0] if (match := re.match(r"\w+|.", after)) else ""
    span = Span(within.source, within.start + position, within.start + position + len(found))
    acceptable = acceptable_at(error)
    if not found and "_NL" in acceptable and "$END" not in acceptable and re.match(r"\s*(override\s+)?L\d", text):
        missing = "then" if re.search(r"\n\s+when\b", text) else "when"
        return Problem(span, "this rule stops short", f"add an indented line that starts with `{missing}`")
    message = f"{quoted(found)} does not belong here" if found else "this line stops short"
    if before.isspace() and CLAUSE_START.match(before + after) and code_of(text[:position]).rstrip().endswith(","):
        return Problem(span, message, "the line before ends with a comma, so it is read as going on")
    if (
        before.isspace()
        and re.fullmatch(r"area[^:#]*", code_of(text[:position]))
        and CLAUSE_START.match(before + after)
    ):
        return Problem(span, message, "end the line before with a colon")
    if before.isspace() and _starts_statement(after):
        return Problem(span, message, "a statement starts in the first column")
    keywords = keywords_among(acceptable)
    if hint := hint_for(before, after, found, keywords + LAYERS * ("LAYER" in acceptable)):
        return Problem(span, message, hint)
    return _misspelt_before(within, text, position, start) or Problem(span, message, _expected(acceptable))


def _misspelt_before(within: Span, text: str, position: int, start: str) -> Problem | None:
    """A misspelt keyword passes for a name, and the parser only stumbles over the word after it."""
    word = re.compile(r"\b\w+(?= *$)").search(text, max(0, position - 100), position)
    if not word or not (stumble := first_error(text[: word.start()] + ";", start)):
        return None
    keywords = keywords_among(acceptable_at(stumble))
    if not (meant := closest(word[0], keywords)):
        return None
    later = first_error(text[: word.start()] + meant + text[word.end() :].partition("\n")[0] + "\n;", start)
    if later and (later.pos_in_stream or 0) <= position + len(meant) - len(word[0]):
        return None
    span = Span(within.source, within.start + word.start(), within.start + word.end())
    return Problem(span, f"`{word[0]}` does not belong here", respelling(word[0], keywords))


@cache
def _statement_words() -> list[str]:
    return keywords_among(acceptable_at(first_error(";"))) + LAYERS


def _starts_statement(text: str) -> bool:
    return text.partition(" ")[0] in _statement_words()


def _expected(acceptable: set[str]) -> str:
    if "LAYER" in acceptable and "USE" in acceptable:
        return "a statement starts with one of: " + ", ".join(_statement_words())
    if "EXPECT" in acceptable:
        return "expected a step, such as `given`, `feed`, `run`, `wait`, `SIGNAL = VALUE` or `expect`"
    if {"PLUS", "_NL"} <= acceptable or {"PLUS", "$END"} <= acceptable:
        return "expected an operator or the end of the line"
    if {"NAME", "NUMBER", "LPAR"} <= acceptable:
        return "expected a value"
    expected = sorted({_TERMINAL_WORDS.get(name) or f"`{keywords_among([name])[0]}`" for name in acceptable})
    if "EMIT" in acceptable:
        return "expected an action, such as `emit`, `set`, `hold`, `alarm` or `PIECE becomes STATE`"
    return "expected " + " or ".join(filter(None, [", ".join(expected[:-1]), *expected[-1:]]))


def quoted(found: str) -> str:
    return f"`{found}`" if found.isprintable() else f"the character U+{ord(found[0]):04X}"


def code_of(statement: str) -> str:
    """Without the comments and empty lines that follow it."""
    lines = statement.split("\n")
    while lines and lines[-1].lstrip()[:1] in ("", "#"):
        lines.pop()
    return "\n".join(lines)
