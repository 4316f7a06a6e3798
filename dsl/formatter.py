"""One layout for `.line` text: indentation, spaces and empty lines. Words, comments and their order stay as they are.

It works on tokens and on the outline, so it has no case for any one statement.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from passline.dsl.diagnostics import LineError, Report, Source, Span
from passline.dsl.outline import Clause, outline
from passline.dsl.parser import parse
from passline.dsl.syntax import Node

WIDTH = 120
_INDENT = "    "
_KEYWORD_OR_SIGN = re.compile(r"\w+|->|\S")
_BRACKETED = ("arguments", "parameters", "passed")  # their bracket is written against the name before it


def format_source(source: Source) -> str:
    """Raises LineError for text that does not parse. Names and units need not be right."""
    statements = _parsed(source)
    text = _Layout(source, statements).text()
    if text != source.text and shapes(_parsed(Source(source.name, text))) != shapes(statements):
        raise LineError(f"{source.name} was left as it is: laying it out would change its meaning")
    return text


def shapes(nodes: Sequence[Node]) -> list[object]:
    """All that was written, without its places."""
    return [(node.kind, node.text if node.kind.isupper() else shapes(node.parts)) for node in nodes]


def _parsed(source: Source) -> list[Node]:
    report = Report()
    statements = parse(source, report)
    report.raise_any()
    return statements


class _Layout:
    def __init__(self, source: Source, statements: list[Node]) -> None:
        self._source = source
        self._token_ends: dict[int, int] = {}  # by where each name, number, unit or text starts
        self._joined: set[int] = set()  # the ends of tokens that no space follows
        self._rows: dict[int, tuple[Span, int, int]] = {}  # by line: its code, its depth, that of a line carrying it on
        self._set_apart: set[int] = set()  # the first lines of statements that have a body or follow one
        pending = list(statements)
        for node in pending:
            pending += node.parts
            self._learn(node)
        had_body = False
        for start, end in pairwise([*(node.span.start for node in statements), len(source.text)]):
            clause = outline(Span(source, start, end))
            self._place(clause, 0)
            if had_body or clause.body:
                self._set_apart.add(self._line_start(clause.span))
            had_body = bool(clause.body)

    def _learn(self, node: Node) -> None:
        if node and node.kind.isupper():
            self._token_ends[node.span.start] = node.span.end
        if node.parts and node[0].kind == "MINUS":
            self._joined.add(node[0].span.end)
        self._joined.update(name.span.end for name, after in pairwise(node) if after.kind in _BRACKETED)

    def _line_start(self, span: Span) -> int:
        return span.start - span.column + 1

    def _place(self, clause: Clause, depth: int) -> None:
        further = depth + (2 if clause.body else 1)
        for index, row in enumerate(clause.rows):
            self._rows[self._line_start(row)] = (row, further if index else depth, further)
        for inner in clause.body:
            self._place(inner, depth + 1)

    def text(self) -> str:
        done: list[str] = []
        comments: list[str] = []  # and empty lines, since the last code
        start = last_depth = 0
        for line in self._source.text.split("\n"):
            if start in self._rows:
                row, depth, further = self._rows[start]
                above = list(_comment_lines(comments, depth or last_depth, is_inside=depth > 0))
                if start in self._set_apart and "" not in above:
                    above.insert(sum(comment.startswith(" ") for comment in above), "")
                done += [*above, *self._code_lines(row, depth, further)]
                done[-1] += _remark(line[row.end - start :])
                comments, last_depth = [], depth
            else:
                comments.append(line)
            start += len(line) + 1
        done += _comment_lines(comments, last_depth, is_inside=False)
        text = re.sub(r"\n{3,}", "\n\n", "\n".join(done)).strip("\n")
        return text and text + "\n"

    def _code_lines(self, row: Span, depth: int, further: int) -> Iterator[str]:
        """A line that is too long goes on after a comma."""
        first, *rest = self._phrases(row)
        line = _INDENT * depth + first
        for phrase in rest:
            if len(line) + 1 + len(phrase) > WIDTH:
                yield line
                line = _INDENT * further + phrase
            else:
                line += f" {phrase}"
        yield line

    def _phrases(self, row: Span) -> Iterator[str]:
        """Each ends with a comma that is outside all brackets, or with the line."""
        text, position = self._source.text, row.start
        phrase, is_joined, brackets = "", True, 0
        while match := _KEYWORD_OR_SIGN.search(text, position, row.end):
            position = self._token_ends.get(match.start(), match.end())
            token = text[match.start() : position]
            phrase += token if is_joined or not phrase or token in ",:.)" else f" {token}"
            is_joined = token in "(." or position in self._joined
            brackets += (token == "(") - (token == ")")
            if token == "," and brackets <= 0:
                yield phrase
                phrase = ""
        if phrase:
            yield phrase


def _comment_lines(lines: list[str], depth: int, is_inside: bool) -> Iterator[str]:
    """Between statements, one that is indented stays with the statement above."""
    for line in lines:
        depth = depth if is_inside or (line.strip() and line[0].isspace()) else 0
        yield _INDENT * depth + line.strip() if line.strip() else ""


def _remark(rest: str) -> str:
    """A comment after code keeps its distance, so that a column of them stays one."""
    gap, mark, comment = rest.partition("#")
    return f"{' ' * max(len(gap), 2)}#{comment}".rstrip() if mark else ""
