"""Lark, with grammar.lark: from one statement to its tree, and what the grammar allows where it stumbles."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib.resources import files
from io import BytesIO
from typing import Any

import lark
from lark import Lark, Token, Tree, UnexpectedInput
from lark.lark import PostLex
from lark.lexer import PatternStr

from passline.dsl import shelf
from passline.dsl.diagnostics import Problem, Span
from passline.dsl.syntax import Node

MAX_STATEMENT_CHARACTERS = 200_000
MAX_DEPTH = 60
LAYERS = ["L1", "L2", "L3"]

_BRACKET = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|#.*|([()])')


class _WholeWords(PostLex):
    """Where only keywords may come, Lark would read `uses` as `use` and `s`, unless it also looks for a name."""

    always_accept = ("NAME",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        return stream


class _Picklable(Lark):
    def __reduce__(self) -> tuple[Callable[[BytesIO], Lark], tuple[BytesIO]]:
        self.save(saved := BytesIO())
        return Lark.load, (BytesIO(saved.getvalue()),)


@cache
def _parser() -> Lark:
    return shelf.fetch(("tables", lark.__version__), _new_parser)


def _new_parser() -> Lark:
    grammar = files("passline.dsl").joinpath("grammar.lark").read_text(encoding="utf-8")
    starts = ["start", "expr", "step", "declaration"]
    return _Picklable(grammar, parser="lalr", start=starts, propagate_positions=True, postlex=_WholeWords())


def tree_of(span: Span, text: str, start: str) -> Node:
    """Raises Problem for text past a limit, and Lark's UnexpectedInput for text that does not parse."""
    _refuse_excess(span, text)
    return _convert(_parser().parse(text, start=start), span, 0)


def _refuse_excess(span: Span, text: str) -> None:
    """Before Lark spends seconds on it. Brackets leave no trace in the tree, so they are counted here."""
    if len(text) > MAX_STATEMENT_CHARACTERS:
        message = f"a statement may have at most {MAX_STATEMENT_CHARACTERS:,} characters"
        raise Problem(span._replace(end=span.start + 1), message, "split it")
    depth = 0
    for match in _BRACKET.finditer(text) if text.count("(") > MAX_DEPTH else ():
        depth = max(depth + (match[1] == "(") - (match[1] == ")"), 0)
        if depth > MAX_DEPTH:
            raise _too_deep(Span(span.source, span.start + match.start(), span.start + match.end()))


def _too_deep(span: Span) -> Problem:
    return Problem(span, f"this is nested more than {MAX_DEPTH} deep", "name its parts with `let`")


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
        raise _too_deep(span)
    return Node(str(tree.data), tuple([_convert(child, within, depth + 1) for child in tree.children]), span)


def first_error(text: str, start: str = "start") -> UnexpectedInput | None:
    try:
        _parser().parse(text, start=start)
    except UnexpectedInput as error:
        return error
    return None


def acceptable_at(error: Any) -> set[str]:
    """The terminals that could have come there."""
    return set(error.interactive_parser.accepts()) if error.interactive_parser else set()


def keywords_among(terminals: Iterable[str]) -> list[str]:
    """As they are written, in order. Signs count too."""
    return sorted(_spellings()[name] for name in terminals if name in _spellings())


@cache
def _spellings() -> dict[str, str]:
    return {t.name: t.pattern.value for t in _parser().terminals if isinstance(t.pattern, PatternStr)}
