"""Problems in `.line` text, each with its place and a hint."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

MAX_FILE_CHARACTERS = 2_000_000
MAX_PROBLEMS = 100
_WIDEST_EXCERPT = 160
_MOST_LISTED = 12


@dataclass(frozen=True)
class Source:
    name: str
    text: str = field(repr=False)
    standard: bool = False  # one of kb's files


class Span(NamedTuple):
    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.source.text.rfind("\n", 0, self.start)

    @property
    def place(self) -> str:
        return f"{self.source.name}:{self.line}"


@dataclass(frozen=True)
class Diagnostic:
    span: Span
    message: str
    hint: str = ""

    def __str__(self) -> str:
        text, start = self.span.source.text, self.span.start
        column = self.span.column - 1
        indent = column if column < _WIDEST_EXCERPT else _WIDEST_EXCERPT // 2
        excerpt = text[start - indent : start + _WIDEST_EXCERPT].partition("\n")[0]
        line = "".join(letter if letter.isprintable() else " " for letter in excerpt)
        underline = " " * indent + "^" * max(1, min(self.span.end - start, len(line) - indent))
        hint = f"\n    {self.hint}" if self.hint else ""
        return f"{self.span.place}:{column + 1}: {self.message}\n    {line}\n    {underline}{hint}"


class LineError(Exception):
    """A line that can't be loaded. `diagnostics` has every problem that has a place in its text."""

    def __init__(self, message: str = "", diagnostics: Iterable[Diagnostic] = ()) -> None:
        self.diagnostics = list(diagnostics)
        super().__init__(message or "\n\n".join(map(str, self.diagnostics)))


class Problem(Exception):
    """Ends the check of one statement; the next is still checked."""

    def __init__(self, span: Span, message: str, hint: str = "") -> None:
        self.diagnostic = Diagnostic(span, message, hint)


class UnknownName(Problem):
    def __init__(self, span: Span, what: str, known: Iterable[str], advice: str = "") -> None:
        known = sorted(known)
        listed = f"choose from {', '.join(known)}" if 0 < len(known) <= _MOST_LISTED else ""
        super().__init__(span, f"there is no {what} called {span.text}", suggest(span.text, known) or advice or listed)


class Report:
    """Collects problems, leaving out those that only follow from an earlier one."""

    def __init__(self) -> None:
        self.diagnostics: list[Diagnostic] = []
        self.spoilt_names: set[str] = set()

    def add(self, span: Span, message: str, hint: str = "") -> None:
        self.diagnostics.append(Diagnostic(span, message, hint))

    def note(self, problem: Problem, spoils: Span | None = None) -> None:
        """`spoils` is text that might have declared names, had it passed. Their uses get the benefit of the doubt."""
        unknown = problem.diagnostic.span.text if isinstance(problem, UnknownName) else None
        if unknown not in self.spoilt_names:
            self.diagnostics.append(problem.diagnostic)
        if spoils:
            self.spoilt_names |= set(re.findall(r"\w+", spoils.text)) - {unknown}

    @contextmanager
    def catching(self, spoils: Span | None = None) -> Iterator[None]:
        try:
            yield
        except Problem as problem:
            self.note(problem, spoils)

    def raise_any(self) -> None:
        if self.diagnostics:
            unique = dict.fromkeys(self.diagnostics)
            found = sorted(unique, key=lambda problem: (problem.span.source.name, problem.span.start))
            if len(found) > MAX_PROBLEMS:
                found[MAX_PROBLEMS:] = [Diagnostic(found[MAX_PROBLEMS].span, "there are more problems from here on")]
            raise LineError(diagnostics=found)


def closest(word: str, known: Iterable[str]) -> str | None:
    """Of names that are about as near, one with the very same letters is the likeliest to have been meant."""
    spellings = {name.lower(): name for name in sorted(known, reverse=True) if name != word}
    close = difflib.get_close_matches(word[:100].lower(), spellings, n=3, cutoff=0.65)
    close.sort(key=lambda name: sorted(name) != sorted(word.lower()))
    return spellings[close[0]] if close else None


def suggest(word: str, known: Iterable[str]) -> str:
    return f"did you mean {meant}?" if (meant := closest(word, known)) else ""
