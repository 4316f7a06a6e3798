"""The line that a file belongs to, as it stands in the editor."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from passline import kb
from passline.dsl.diagnostics import Diagnostic, LineError, Report, Source, Span
from passline.dsl.parser import parse, parse_standard
from passline.dsl.syntax import Node
from passline.line import Functions, build, files_in, read_source
from passline.testing.suite import read_cases

_HEADING = re.compile(r'^(line\s+"|use\s+tracking\b)', re.MULTILINE)


class Project:
    """A folder is one line, unless several of its files each begin a line of their own. Sources are named by path."""

    def __init__(self, path: Path, unsaved: Mapping[Path, str], functions: Functions = ()) -> None:
        self._functions, self.sources = functions, []
        for file in sorted({path, *(files_in(path.parent) if path.is_absolute() else ())}):
            with suppress(LineError):  # `check` names a file that can't be read; here it must not hide the rest
                self.sources.append(
                    Source(str(file), unsaved[file]) if file in unsaved else read_source(file, str(file))
                )
        self._is_standard = path.parent.resolve() in [folder.resolve() for folder in kb.RULE_SETS.values()]
        self.source = next(source for source in self.sources if source.name == str(path))
        headings = [{match[0][0] for match in _HEADING.finditer(source.text)} for source in self.sources]
        if any(sum(kind in found for found in headings) > 1 for kind in "lu") and _HEADING.search(self.source.text):
            self.sources = [self.source]

    def problems(self, with_tests: bool) -> list[Diagnostic]:
        """Acting out the tests takes longer than the rest."""
        if self._is_standard:  # they can be checked only as part of a line
            return []
        try:
            (read_cases if with_tests else build)(self.sources, self._functions)
        except LineError as error:
            return error.diagnostics or [Diagnostic(Span(self.source, 0, 0), str(error))]
        return []

    @cached_property
    def statements(self) -> list[Node]:
        """Those that parse: the line's own, and then the standard ones that it uses."""
        own = [node for source in self.sources for node in _parsed(source)]
        used = {word for source in self.sources for word in re.findall(r"\buse +(\w+)", source.text)}
        files = [file for name, folder in kb.RULE_SETS.items() if name in used for file in files_in(folder)]
        return own + parse_standard([read_source(file, str(file.resolve()), True) for file in files], Report())


def _parsed(source: Source) -> list[Node]:
    try:
        return parse(source, Report())
    except LineError:
        return []
