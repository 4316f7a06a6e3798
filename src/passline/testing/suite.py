"""The tests of a line, each with the line that its `given` statements make."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from passline.dsl.diagnostics import Diagnostic, LineError, Problem, Report, Source, Span, UnknownName
from passline.dsl.names import Names
from passline.dsl.parser import BLOCKS, parse
from passline.dsl.plant import check_starting_piece
from passline.dsl.syntax import Node
from passline.line import Functions, Line, build
from passline.testing.script import Take, act_out


@dataclass(frozen=True)
class Case:
    name: str
    span: Span
    line: Line
    take: Take
    relies_on: tuple[str, ...]


def read_cases(sources: Sequence[Source], functions: Functions = (), containing: str = "") -> list[Case]:
    """Those with `containing` in their names. Raises LineError with every problem in them, and in the line."""
    return cases_of(build(sources, functions), functions, containing)


def cases_of(line: Line, functions: Functions = (), containing: str = "") -> list[Case]:
    """The same for a line that is built already, with those functions."""
    return _Suite(line, functions).cases(containing)


def without(line: Line, rule: str) -> Line:
    """With that rule left out of the CLIPS that runs, which spares checking and compiling the rest again."""
    dropped = {stage.text for stage in line.compiled.stages if stage.rule.name == rule}
    kept = tuple(construct for construct in line.compiled.constructs if construct not in dropped)
    return replace(line, compiled=replace(line.compiled, constructs=kept))


class _Suite:
    def __init__(self, line: Line, functions: Functions) -> None:
        sources = [source for source in line.sources if not source.standard]
        self._sources, self._functions = sources, functions
        self._lines: dict[tuple[str, ...], Line | LineError] = {(): line}
        self._report = Report()
        self._blocks: dict[str, dict[str, Node]] = {kind: {} for kind in BLOCKS}
        for node in (node for source in sources for node in parse(source, self._report) if node.kind in BLOCKS):
            first = self._blocks[node.kind].setdefault(node[0].string, node)
            if first is not node:
                self._report.add(node[0].span, "this name is taken", f"see {first.span.place}")

    def cases(self, containing: str) -> list[Case]:
        cases = []
        for name, test in self._blocks["test_block"].items():
            if containing.lower() in name.lower():
                try:
                    cases.append(self._case(name, test))
                except Problem as problem:
                    self._report.diagnostics.append(_in_test(problem, test))
                except LineError as error:
                    self._report.diagnostics += error.diagnostics
        self._report.raise_any()
        return cases

    def _case(self, name: str, test: Node) -> Case:
        premises = [step[0] for step in test[-1] if step.kind == "premise"]
        line = self._line(list(self._given(premises, set())))
        rules = [rule.name for rule in line.program.rules]
        claims = [rule for step in test[-1] if step.kind == "relies" for rule in step[0]]
        for rule in claims:
            if rule.text not in rules:
                raise UnknownName(rule.span, "rule in force", rules)
        take = act_out(test, self._blocks["story"], line.program)
        return Case(name, test[0].span, line, take, tuple(rule.text for rule in claims))

    def _given(self, premises: Sequence[Node], done: set[str]) -> Iterator[Node]:
        """Each setup counts once, however many others are built on it."""
        setups, pending = self._blocks["setup"], list(reversed(premises))
        while pending:
            node = pending.pop()
            if node.kind == "given_setups":
                pending += reversed(node[0].parts)
            elif node.kind != "NAME":
                yield node
            elif node.text not in setups:
                raise UnknownName(node.span, "setup", setups)
            elif node.text not in done:
                done.add(node.text)
                pending += reversed(setups[node.text][-1].parts)

    def _line(self, given: list[Node]) -> Line:
        """Tests that differ only in their starting pieces share one compiled line."""
        statements = [node for node in given if node.kind != "starting_piece"]
        key = tuple(node.text for node in statements)
        if key not in self._lines:
            try:
                self._lines[key] = build(self._sources, self._functions, given=statements)
            except LineError as error:
                self._lines[key] = error
        line = self._lines[key]
        if isinstance(line, LineError):
            return build(self._sources, self._functions, given=given)  # a piece may be all that has some state
        return _stocked(line, [node for node in given if node.kind == "starting_piece"])


def _stocked(line: Line, pieces: list[Node]) -> Line:
    names, replaced = Names(Report()), {node[0].string for node in pieces}
    kept = [piece for piece in line.plant.starting_pieces if piece.name not in replaced]
    names.plant = replace(line.plant, starting_pieces=kept)
    for node in pieces:
        check_starting_piece(names, node)
    return replace(line, program=replace(line.program, plant=names.plant))


def _in_test(problem: Problem, test: Node) -> Diagnostic:
    """A problem in a story says which test told it."""
    found = problem.diagnostic
    if found.span.source == test.span.source and test.span.start <= found.span.start < test.span.end:
        return found
    return replace(found, message=f"{found.message}, in the test at {test.span.place}")


def rules_in(sources: Sequence[Source]) -> dict[str, Span]:
    """Also those that can't fire for want of equipment, but not those that only a test gives."""
    return {node[2].text: node[2].span for source in sources for node in parse(source, Report()) if node.kind == "rule"}
