"""The Language Server Protocol, by pygls."""

import asyncio
import re
from copy import copy
from importlib.metadata import version
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from passline.dsl.diagnostics import Diagnostic, LineError, Span
from passline.dsl.formatter import format_source
from passline.editor import words
from passline.editor.project import Project
from passline.editor.symbols import symbols_in
from passline.line import Functions

_PAUSE_S = 0.25  # in typing, before the line is checked
_KIND = lsp.CompletionItemKind
_ICONS = {
    "keyword": _KIND.Keyword,
    "unit": _KIND.Unit,
    "function": _KIND.Function,
    "story": _KIND.Function,
    "field": _KIND.Field,
    "event": _KIND.Event,
    "state": _KIND.EnumMember,
    "setting": _KIND.Constant,
}


class Server(LanguageServer):
    def __init__(self, functions: Functions = ()) -> None:
        super().__init__("passline", version("passline"))
        self._functions = functions
        self._changes = 0

    def project(self, uri: str) -> Project:
        unsaved = {_path(doc.uri): _as_read(doc.source) for doc in self.workspace.text_documents.values()}
        return Project(_path(uri), unsaved, self._functions)

    def locate(self, params: lsp.HoverParams | lsp.DefinitionParams | lsp.CompletionParams) -> tuple[Project, int]:
        project = self.project(params.text_document.uri)
        lines = project.source.text.split("\n")
        place = self.workspace.position_codec.position_from_client_units(lines, copy(params.position))
        offset = sum(len(line) + 1 for line in lines[: place.line]) + place.character
        return project, min(offset, len(project.source.text))

    def range_of(self, span: Span) -> lsp.Range:
        def position(offset: int) -> lsp.Position:
            point = span._replace(start=offset)
            before = span.source.text[offset - point.column + 1 : offset]
            return lsp.Position(point.line - 1, self.workspace.position_codec.client_num_units(before))

        return lsp.Range(position(span.start), position(span.end))

    def uri_of(self, name: str) -> str:
        """As the editor spells it, if the file is open."""
        spelt = {str(_path(document.uri)): document.uri for document in self.workspace.text_documents.values()}
        return spelt.get(name) or Path(name).as_uri()

    def check(self, uri: str, with_tests: bool) -> None:
        """A problem in a standard rule comes of the line's own text, and is shown at the top of this file."""
        self._changes += 1  # a check that is still waiting for a pause is now not needed
        project = self.project(uri)
        found: dict[str, list[lsp.Diagnostic]] = {source.name: [] for source in project.sources}
        for problem in project.problems(with_tests):
            if problem.span.source.name not in found:
                problem = Diagnostic(
                    Span(project.source, 0, 0), f"{problem.span.place}: {problem.message}", problem.hint
                )
            message = "\n".join(filter(None, (problem.message, problem.hint)))
            shown = lsp.Diagnostic(
                self.range_of(problem.span), message, lsp.DiagnosticSeverity.Error, source="passline"
            )
            found[problem.span.source.name].append(shown)
        for name, diagnostics in found.items():
            self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(self.uri_of(name), diagnostics))

    async def check_after_pause(self, uri: str) -> None:
        self._changes += 1
        mine = self._changes
        await asyncio.sleep(_PAUSE_S)
        if mine == self._changes and any(doc.uri == uri for doc in self.workspace.text_documents.values()):
            self.check(uri, with_tests=False)


def _path(uri: str) -> Path:
    """One that is not saved yet has no folder."""
    return Path(to_fs_path(uri) or re.sub(r"\W", "-", uri))


def _as_read(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text.removeprefix("\N{BYTE ORDER MARK}"))


def make_server(functions: Functions = ()) -> Server:
    server = Server(functions)

    @server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: lsp.DidOpenTextDocumentParams) -> None:
        server.check(params.text_document.uri, with_tests=True)

    @server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: lsp.DidSaveTextDocumentParams) -> None:
        server.check(params.text_document.uri, with_tests=True)

    @server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
    async def changed(params: lsp.DidChangeTextDocumentParams) -> None:
        await server.check_after_pause(params.text_document.uri)

    @server.feature(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(trigger_characters=["."]))
    def complete(params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
        return [
            lsp.CompletionItem(word.text, kind=_ICONS.get(word.kind, _KIND.Variable), detail=word.detail or word.kind)
            for word in words.completions(*server.locate(params))
        ]

    @server.feature(lsp.TEXT_DOCUMENT_HOVER)
    def hover(params: lsp.HoverParams) -> lsp.Hover | None:
        project, offset = server.locate(params)
        word = words.word_at(project, offset)
        text = words.describe(project, word)
        return lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.Markdown, text), server.range_of(word)) if text else None

    @server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
    def define(params: lsp.DefinitionParams) -> list[lsp.Location]:
        project, offset = server.locate(params)
        found = words.definitions(project, words.word_at(project, offset))[:1]
        return [lsp.Location(server.uri_of(each.name.source.name), server.range_of(each.name)) for each in found]

    @server.feature(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
    def list_symbols(params: lsp.DocumentSymbolParams) -> list[lsp.DocumentSymbol]:
        project = server.project(params.text_document.uri)
        own = symbols_in(node for node in project.statements if node.span.source == project.source)
        return [
            lsp.DocumentSymbol(name.text, lsp.SymbolKind.Object, server.range_of(whole), server.range_of(name), kind)
            for kind, name, whole in sorted(own, key=lambda symbol: symbol.name.start)
            if kind == "rule" or whole.text.startswith(kind)
        ]

    @server.feature(lsp.TEXT_DOCUMENT_FORMATTING)
    def lay_out(params: lsp.DocumentFormattingParams) -> list[lsp.TextEdit]:
        source = server.project(params.text_document.uri).source
        try:
            text = format_source(source)
        except LineError:  # the diagnostics say why
            return []
        return [lsp.TextEdit(server.range_of(Span(source, 0, len(source.text))), text)] * (text != source.text)

    return server
