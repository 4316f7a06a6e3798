"""The values and names in a test's steps, which are all known before it runs."""

from collections.abc import Mapping
from types import UnionType
from typing import Any, TypeVar

from passline.dsl.diagnostics import Problem, UnknownName
from passline.dsl.expressions import Scope
from passline.dsl.options import LARGEST
from passline.dsl.program import Expr, Program
from passline.dsl.syntax import Node
from passline.dsl.values import constant, fold
from passline.dsl.vocabulary import LENGTH, NUMBER, TEXT, TIME, Type
from passline.engine.calls import as_text

Kind = TypeVar("Kind")


class Terms:
    """`variables` are a story's parameters, and the counts of `repeat`."""

    def __init__(self, program: Program, variables: Mapping[str, Expr]) -> None:
        self.program, self.variables = program, variables

    def scope(self) -> Scope:
        scope = Scope(self.program)
        scope.variables = dict(self.variables)
        return scope

    def fixed(self, node: Node, wanted: Type | None = None) -> Expr:
        expr = self.scope().expect(node, wanted) if wanted else self.scope().check(node)
        if expr.op == "equipment":
            return expr
        try:
            value = self._folded(expr)
        except LookupError:
            raise Problem(node.span, "this must be known before the test runs", "use numbers and text") from None
        if isinstance(value, float) and not abs(value) <= LARGEST:
            raise Problem(node.span, f"numbers may be at most {LARGEST:g}")
        return constant(value, wanted or expr.type)

    def _folded(self, expr: Expr) -> Any:
        if expr.op == "call" and expr.value == "join text":
            return "".join(as_text(part.value if part.op == "equipment" else fold(part)) for part in expr.arguments)
        return fold(expr)

    def known(self, node: Node, wanted: Type) -> Any:
        if (value := self.fixed(node, wanted).value) is None:
            raise Problem(node.span, f"{wanted} is needed here, not an unknown value")
        return value

    def text(self, node: Node) -> str:
        if node.kind == "NAME" and node.text not in self.variables:
            raise Problem(node.span, f"nothing here is called {node.text}", f'a name goes in quotes: "{node.text}"')
        return str(self.known(node, TEXT))

    def metres(self, node: Node) -> float:
        return float(self.known(node, LENGTH))

    def seconds(self, node: Node) -> float:
        if (seconds := float(self.known(node, TIME))) < 0:
            raise Problem(node.span, "this must be zero or more")
        return seconds

    def whole(self, node: Node) -> int:
        value = float(self.known(node, NUMBER))
        if value < 0 or not value.is_integer():
            raise Problem(node.span, "a whole number is needed here")
        return int(value)

    def name(self, node: Node) -> str:
        """What is written, or the equipment that a parameter of that name stands for."""
        passed = self.variables.get(node.text)
        return str(passed.value) if passed and passed.op == "equipment" else node.text

    def subject(self, label: Node) -> str:
        """The name of a piece, a machine or the line."""
        if label.text == "line":
            return self.program.plant.name
        return self.name(label) if self.name(label) in self.program.plant.equipment else self.text(label)

    def equipment(self, node: Node, kind: type[Kind]) -> Kind:
        found: Kind = self.one_of(node, kind, kind.__name__.lower())
        return found

    def one_of(self, node: Node, kinds: type | UnionType, what: str) -> Any:
        fitting = {name: item for name, item in self.program.plant.equipment.items() if isinstance(item, kinds)}
        if self.name(node) not in fitting:
            raise UnknownName(node.span, what, fitting)
        return fitting[self.name(node)]
