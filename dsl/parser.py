"""Text to syntax tree. Each statement is parsed alone, so that one mistake hides no other."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from lark import UnexpectedInput

from passline.dsl import shelf
from passline.dsl.diagnostics import MAX_FILE_CHARACTERS, MAX_PROBLEMS, Problem, Report, Source, Span
from passline.dsl.grammar import LAYERS, MAX_STATEMENT_CHARACTERS, acceptable_at, first_error, keywords_among, tree_of
from passline.dsl.outline import Clause, outline
from passline.dsl.syntax import Node
from passline.dsl.syntax_errors import CLAUSE_START, code_of, explain, quoted

BLOCKS = {"test_block": "step", "story": "step", "setup": "declaration"}  # and what each of their lines is

_BODY_WORD = r"(when|and|or|then|let|wait|table|detector|stand|saw|shear|sees|point|frame|mounted|delay)\b"
_UNINDENTED = re.compile(f"^{_BODY_WORD}", re.MULTILINE)
_STATEMENT_START = re.compile(rf"^(?!{_BODY_WORD})[^\s#]", re.MULTILINE)
_BLOCK_START = re.compile(r"(test|story|setup)\b")
_LARGE_FILE_CHARACTERS = 100_000
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff]")
_RULE_HEADING = "L1 rule r:\n when e\n"


Parsed = tuple[list[Node], Report]


def parse(source: Source, report: Report) -> list[Node]:
    """The statements that parse; the rest go into the report."""
    remembered = _large_files if len(source.text) > _LARGE_FILE_CHARACTERS else _small_files
    return _reported(remembered(source), report)


def parse_standard(sources: Sequence[Source], report: Report) -> list[Node]:
    """The same for a set of standard rules, which stays as it is from one run to the next."""
    return _reported(_rule_set(tuple(sources)), report)


def _reported(parsed: Parsed, report: Report) -> list[Node]:
    statements, own = parsed
    report.diagnostics += own.diagnostics
    report.spoilt_names |= own.spoilt_names
    if len(report.diagnostics) > MAX_PROBLEMS:
        report.raise_any()
    return list(statements)


def _parse_files(*sources: Source) -> Parsed:
    report = Report()
    return [node for source in sources for node in _statements(source, report)], report


# Tests and editors check a line many times over, with most of its files unchanged.
_small_files, _large_files = lru_cache(maxsize=64)(_parse_files), lru_cache(maxsize=4)(_parse_files)


@lru_cache(maxsize=8)
def _rule_set(sources: tuple[Source, ...]) -> Parsed:
    return shelf.fetch([(source.name, source.text) for source in sources], lambda: _parse_files(*sources))


def _statements(source: Source, report: Report) -> Iterator[Node]:
    if len(source.text) > MAX_FILE_CHARACTERS:
        report.add(Span(source, 0, 0), f"a file may have at most {MAX_FILE_CHARACTERS:,} characters", "split it")
        return
    if odd := _NOT_TEXT.search(source.text):
        report.add(Span(source, *odd.span()), f"{quoted(odd[0])} is not text", "save the file with the encoding UTF-8")
        return
    starts = [match.start() for match in _STATEMENT_START.finditer(source.text)]
    for start, end in zip([0, *starts], [*starts, len(source.text)], strict=True):
        if len(report.diagnostics) > MAX_PROBLEMS:
            return
        span = Span(source, start, end)
        try:
            if word := _UNINDENTED.search(source.text, start, end):
                raise Problem(Span(source, *word.span()), "this line belongs to a rule, area or camera", "indent it")
            if _BLOCK_START.match(span.text):
                yield _block(outline(span), report)
            else:
                yield from map(_not_a_block, _parse(span, code_of(span.text), "start"))
        except Problem as problem:
            report.note(problem, span)
            if not _BLOCK_START.match(span.text) and end - start <= MAX_STATEMENT_CHARACTERS:
                _report_later_clauses(span, problem.diagnostic.span.start, report)


def _not_a_block(node: Node) -> Node:
    if node.kind in BLOCKS:
        raise Problem(node.span, "this does not belong here", "a test, a story or a setup starts in the first column")
    return node


def _block(clause: Clause, report: Report) -> Node:
    (heading,) = _parse(clause.span, clause.span.text, "start")
    return _with_body(heading, clause, BLOCKS[heading.kind], report)


def _with_body(heading: Node, clause: Clause, start: str, report: Report) -> Node:
    if not clause.body:
        raise Problem(clause.span, "there is nothing under this", "indent the lines that belong to it")
    lines = []
    for inner in clause.body:
        if len(report.diagnostics) <= MAX_PROBLEMS:
            with report.catching():
                lines.append(_line_of_block(inner, start, report))
    body = Node("body", tuple(lines), clause.whole._replace(start=clause.body[0].span.start))
    return Node(heading.kind, (*heading.parts, body), clause.whole)


def _line_of_block(clause: Clause, start: str, report: Report) -> Node:
    text = clause.span.text
    if start == "step" and text.endswith(":") and not text.startswith("given"):
        heading = _parse(clause.span, text, start)
        if heading.kind == "at_time" and heading[1]:
            raise Problem(heading[1].span, "this starts a block", "put it on a line of its own")
        return _with_body(heading, clause, start, report)
    node = _parse(clause.whole, clause.whole.text, start)
    _not_a_block(node[0] if node.kind == "premise" else node)
    return node


def parse_expression(span: Span) -> Node:
    return _parse(span, span.text, "expr")


def what_may_follow(text: str) -> tuple[list[str], set[str]]:
    """The keywords, and the kinds of token, that can come after the text of a file up to some place."""
    starts = [match.start() for match in _STATEMENT_START.finditer(text)]
    statement, start = "" if text.endswith("\n") else text[max(starts, default=0) :], "start"
    if (block := _BLOCK_START.match(statement)) and "\n" in statement:
        start = "declaration" if block[0] == "setup" else "step"
        clause = outline(Span(Source("", statement + ";"), 0, len(statement) + 1))
        while clause.body and (clause.span.start == 0 or clause.span.text.startswith(("repeat", "at"))):
            clause = clause.body[-1]
        statement = clause.whole.text.removesuffix(";")
    error = first_error(statement + ";", start)
    acceptable = acceptable_at(error) if error and error.pos_in_stream == len(statement) else set()
    return [word for word in keywords_among(acceptable) if word.isalpha()] + LAYERS * (
        "LAYER" in acceptable
    ), acceptable


def _report_later_clauses(statement: Span, after: int, report: Report) -> None:
    """An area or a rule is one long statement: try each of its clauses after the first mistake alone."""
    clauses = list(CLAUSE_START.finditer(statement.text))
    starts = [statement.start + clause.start() for clause in clauses]
    then = next((start for start, clause in zip(starts, clauses, strict=True) if clause[1] == "then"), None)
    for clause, start, end in zip(clauses, starts, [*starts[1:], statement.end], strict=False):
        if clause[1] not in ("and", "let", "wait", "then"):
            heading, ending = "area a:\n", ""
        elif then is None:
            continue  # conditions can't be told from actions
        else:
            heading, ending = _RULE_HEADING + " then stop\n" * (start > then), "\n then stop" * (start < then)
        if start + len(clause[0]) - len(clause[1]) > after and len(report.diagnostics) <= MAX_PROBLEMS:
            code = code_of(statement.source.text[start:end])
            try:
                _parse(Span(statement.source, start - len(heading), end), heading + code + ending, "start")
            except Problem as problem:
                if problem.diagnostic.span.start <= start + len(code):
                    report.note(problem)


def _parse(span: Span, text: str, start: str) -> Node:
    try:
        return tree_of(span, text, start)
    except UnexpectedInput as error:
        raise explain(error, span, text, start) from None
