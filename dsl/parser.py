"""Text to syntax tree. Each statement is parsed alone, so that one mistake hides no other."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedInput, UnexpectedToken
from lark.lexer import PatternStr

from passline.dsl.diagnostics import Problem, Report, Source, Span, suggest
from passline.dsl.syntax import Node

MAX_FILE_CHARACTERS = 2_000_000
MAX_DEPTH = 60

_STATEMENT_START = re.compile(r"^[^\s#]", re.MULTILINE)
_MACHINE_START = re.compile(r"^[ \t]+(table|detector|stand|saw|shear)\b", re.MULTILINE)
_TERMINAL_WORDS = {
    "NAME": "a name",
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
_HABITS = {
    "=": "compare with `is`, as in `p.state is heated`",
    "!": "write `is not` or `not`",
    "&": "write `and`",
    "|": "write `or`",
    "'": 'text goes in double quotes: "like this"',
    '"': "the closing quote is missing",
    "“": 'use plain quotes: "like this"',
    ";": "write each statement on a line of its own",
    "[": 'declare such a tag first: signal SPEED from "[3:12]"',
}


@cache
def _parser() -> Lark:
    grammar = files("passline.dsl").joinpath("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", start=["start", "expr"], propagate_positions=True)


def parse(source: Source, report: Report) -> Iterator[Node]:
    """The statements that parse; the rest go into the report."""
    if len(source.text) > MAX_FILE_CHARACTERS:
        report.add(Span(source, 0, 0), f"a file may have at most {MAX_FILE_CHARACTERS:,} characters", "split it")
        return
    starts = [match.start() for match in _STATEMENT_START.finditer(source.text)]
    for start, end in zip([0, *starts], [*starts, len(source.text)], strict=True):
        span = Span(source, start, end)
        try:
            yield from _parse(span, _code(span.text), "start")
        except Problem as problem:
            report.spoilt_names.update(re.findall(r"\w+", span.text))
            report.diagnostics.append(problem.diagnostic)
            _report_later_machines(span, problem.diagnostic.span.start, report)


def parse_expression(span: Span) -> Node:
    return _parse(span, span.text, "expr")


def _code(statement: str) -> str:
    """Without the comments and empty lines that follow it."""
    lines = statement.split("\n")
    while lines and lines[-1].lstrip()[:1] in ("", "#"):
        lines.pop()
    return "\n".join(lines)


def _report_later_machines(area: Span, after: int, report: Report) -> None:
    """An area is one long statement: try each of its machines after the first mistake alone."""
    heading = "area a:\n"
    starts = [area.start + match.start() for match in _MACHINE_START.finditer(area.text)]
    for start, end in zip(starts, [*starts[1:], area.end], strict=False):
        if start > after:
            with report.catching():
                text = heading + _code(area.source.text[start:end])
                _parse(Span(area.source, start - len(heading), end), text, "start")


def _parse(span: Span, text: str, start: str) -> Node:
    try:
        return _convert(_parser().parse(text, start=start), span, 0)
    except UnexpectedInput as error:
        raise _explain(error, span, text) from None


def _convert(tree: Tree[Token] | Token | None, within: Span, depth: int) -> Node:
    source, offset, _ = within
    if isinstance(tree, Token):
        start = offset + (tree.start_pos or 0)
        return Node(tree.type, (), Span(source, start, start + len(tree)))
    if tree is None:
        return Node("ABSENT", (), Span(source, offset, offset))
    meta = tree.meta
    span = Span(source, offset, offset) if meta.empty else Span(source, offset + meta.start_pos, offset + meta.end_pos)
    if depth > MAX_DEPTH:
        raise Problem(span, f"this is nested more than {MAX_DEPTH} deep", "name its parts with `let`")
    return Node(str(tree.data), tuple([_convert(child, within, depth + 1) for child in tree.children]), span)


def _explain(error: UnexpectedInput, within: Span, text: str) -> Problem:
    assert isinstance(error, UnexpectedToken | UnexpectedCharacters)
    ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
    position = len(text) if ended else error.pos_in_stream or 0
    found = match[0] if (match := re.match(r"\w+|\S", text[position:])) else ""
    span = Span(within.source, within.start + position, within.start + position + len(found))
    acceptable = error.interactive_parser.accepts() if error.interactive_parser else set()
    keywords = {t.name: t.pattern.value for t in _parser().terminals if isinstance(t.pattern, PatternStr)}
    expected = sorted({_TERMINAL_WORDS.get(name) or f"`{keywords[name]}`" for name in acceptable})
    hint = (
        _habit(text, position, found)
        or suggest(found, [keywords[name] for name in acceptable if name in keywords])
        or "expected " + " or ".join(filter(None, [", ".join(expected[:-1]), *expected[-1:]]))
    )
    return Problem(span, f"`{found}` does not belong here" if found else "this line stops short", hint)


def _habit(text: str, position: int, found: str) -> str:
    """Hints for mistakes that come from other languages and from word processors."""
    if position == 0 and found in ("when", "and", "then", "let", "table", "detector", "stand", "saw", "shear"):
        return "indent this line under its rule or area"
    if re.search(r"\d,$", text[:position]) and re.match(r"\d", found):
        return "write decimals with a point: 2.5"
    if found == "." and re.search(r"\w$", text[:position]):
        return 'declare a tag with dots first: signal SPEED from "Mill.M1.Speed"'
    return _HABITS.get(found, "")
