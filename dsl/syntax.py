"""The syntax tree: what was written and where, before any name is looked up."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from passline.dsl.diagnostics import Span


@dataclass(frozen=True, slots=True)
class Node:
    """`kind` is a rule's or a terminal's name in grammar.lark. An optional part left out has the kind ABSENT."""

    kind: str
    parts: tuple["Node", ...]
    span: Span

    def __reduce__(self) -> tuple[type["Node"], tuple[str, tuple["Node", ...], Span]]:
        return Node, (self.kind, self.parts, self.span)  # twice as quick to unpickle as a dataclass's state

    def __bool__(self) -> bool:
        return self.kind != "ABSENT"

    def __iter__(self) -> Iterator["Node"]:
        return iter(self.parts)

    def __getitem__(self, index: int) -> "Node":
        return self.parts[index]

    @property
    def text(self) -> str:
        return self.span.text

    @property
    def string(self) -> str:
        """The contents of a quoted string, or a bare name as it stands."""
        return unescape(self.text[1:-1]) if self.kind == "STRING" else self.text


def unescape(text: str) -> str:
    return re.sub(r'\\(["\\{}])', r"\1", text)
