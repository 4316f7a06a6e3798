"""Gives each expression a type, and refuses those whose names or units are wrong."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from passline.dsl import units
from passline.dsl import vocabulary as words
from passline.dsl.diagnostics import Problem, Span, UnknownName
from passline.dsl.options import measure, unit_of
from passline.dsl.parser import parse_expression
from passline.dsl.program import Expr, Program
from passline.dsl.syntax import Node, unescape
from passline.dsl.values import (
    BUILT_IN_FUNCTIONS,
    NOTHING,
    OF_PAST,
    constant,
    kind_of,
    operation,
    signal_type,
)
from passline.dsl.vocabulary import FIELDS, LENGTH, TEXT, TIME, TRUTH, UNKNOWN, Type, number

_BRACES = re.compile(r"\\.|\{([^{}]*)\}")
_SHOWN_IN = re.compile(r"(.*\S) +in +(\S+) *")
MAX_POWER = 6
MAX_CONDITION_DEPTH = 6


def _condition_depth(expr: Expr) -> int:
    """A condition used as a value is written twice in CLIPS, for true and for false, so each level doubles the text."""
    is_logic = expr.op == "operator" and expr.value in ("and", "or", "not")
    depths = [
        _condition_depth(part)
        + (part.op == "operator" and part.type == TRUTH and not is_logic and (expr.value, index) != ("if", 0))
        for index, part in enumerate(expr.arguments)
    ]
    return max(depths, default=0)


class Scope:
    """The names in force at one place in a rule. Inside `with`, a bare field belongs to `subject`."""

    def __init__(self, program: Program, event_fields: Mapping[str, Type] | None = None) -> None:
        self.program = program
        self.event_fields = event_fields
        self.variables: dict[str, Expr] = {}
        self.subject: Expr | None = None

    def declare(self, name: Node, kind: Type) -> Expr:
        if name.text in self.variables or name.text in ("event", "now", "true", "false", "unknown"):
            raise Problem(name.span, f"{name.text} already stands for something in this rule", "choose another name")
        lettered = name.text if name.text[0].isalpha() else f"the-{name.text}"  # as CLIPS wants its variables
        self.variables[name.text] = Expr("variable", kind, lettered, span=name.span)
        return self.variables[name.text]

    def fields(self, kind: Type) -> dict[str, Type]:
        added = {name: attribute.type for name, attribute in self.program.attributes.get(kind.name, {}).items()}
        return {**FIELDS.get(kind.name, {}), **added, **dict(kind.parts)}

    def expect(self, node: Node, wanted: Type) -> Expr:
        return self.convert(self.check(node), wanted) if node else NOTHING

    def convert(self, expr: Expr, wanted: Type) -> Expr:
        """A machine stands for its position where a length is needed, and a detector for its reading."""
        if wanted.accepts(expr.type):
            return expr
        if wanted == LENGTH and "position" in FIELDS.get(expr.type.name, {}):
            return Expr("field", LENGTH, "position", (expr,), expr.span)
        if wanted == TRUTH and expr.type == words.DETECTOR:
            return Expr("call", TRUTH, "covered", (expr,), expr.span)
        is_bare_number = wanted.name == "number" and expr.op == "constant" and expr.type == words.NUMBER
        if is_bare_number and expr.value == 0:
            return replace(expr, type=wanted)
        assert expr.span
        hint = ""
        if is_bare_number:
            hint = f"give its unit: {expr.span.text} {units.symbol(wanted.dimension)}"
        elif expr.type.name == "number" and wanted == TRUTH:
            hint = "compare it with something"
        elif expr.type.name == wanted.name == "number":
            hint = f"give it in {units.symbol(wanted.dimension)}" if wanted.dimension else "take the unit off"
        raise Problem(expr.span, f"{wanted} is needed here, not {expr.type}", hint)

    def check(self, node: Node) -> Expr:
        check: Callable[[Node], Expr] = getattr(self, f"_{node.kind.lower()}")
        found = check(node)
        expr = Expr(found.op, found.type, found.value, found.arguments, node.span)
        if expr.op == "operator" and expr.value in ("is", "if") and _condition_depth(expr) > MAX_CONDITION_DEPTH:
            raise Problem(node.span, "conditions are compared with conditions too deeply", "name its parts with `let`")
        return expr

    def quantity(self, node: Node) -> Expr:
        expr = self.check(node)
        if expr.type.name == "number":
            return expr
        if "position" in FIELDS.get(expr.type.name, {}):
            return self.convert(expr, LENGTH)
        raise Problem(node.span, f"a number is needed here, not {expr.type}")

    def _alike(self, *exprs: Expr) -> list[Expr]:
        """Brings values to one type: that of the first which is not a bare constant."""
        lead = next((e for e in exprs if e.op != "constant" or e.type not in (words.NUMBER, UNKNOWN)), exprs[0])
        wanted = next((e.type for e in exprs if e.type != UNKNOWN and e.type.accepts(lead.type)), lead.type)
        wanted = words.THING if wanted.name in words.KINDS and words.EQUIPMENT in [e.type for e in exprs] else wanted
        return [self.convert(expr, wanted) for expr in exprs]

    def _literal(self, node: Node) -> Expr:
        value, dimension = measure(node)
        return constant(value, number(dimension))

    def _end(self, node: Node) -> Expr:
        return constant(node.text, TEXT)

    def _string(self, node: Node) -> Expr:
        source, start, _ = node.span
        parts, done = [], 1
        for match in _BRACES.finditer(node.text):
            if match[1] is not None:
                value, unit = self._inserted(Span(source, start + match.start(1), start + match.end(1)))
                parts += [constant(unescape(node.text[done : match.start()]), TEXT), value]
                if unit:
                    is_unknown = operation("is", TRUTH, value, NOTHING)
                    parts.append(operation("if", TEXT, is_unknown, constant("", TEXT), constant(f" {unit}", TEXT)))
                done = match.end()
        rest = constant(unescape(node.text[done:-1]), TEXT)
        return Expr("call", TEXT, "join text", (*parts, rest)) if parts else rest

    def _inserted(self, span: Span) -> tuple[Expr, str]:
        """A value in text, and the unit that it is shown in."""
        if not (match := _SHOWN_IN.fullmatch(span.text)):
            value = self.check(parse_expression(span))
            return value, units.symbol(value.type.dimension)
        unit = unit_of(Node("UNIT", (), Span(span.source, span.start + match.start(2), span.start + match.end(2))))
        value = self.expect(parse_expression(span._replace(end=span.start + match.end(1))), number(unit.dimension))
        return operation("/", value.type, value, constant(unit.scale, words.NUMBER)), match[2]

    def _name(self, node: Node) -> Expr:
        name, plant = node.text, self.program.plant
        if name in self.variables:
            if self.subject and self._has_member(self.subject.type, name):
                hint = f"write {self.subject.value}.{name} for the field, or give the variable another name"
                raise Problem(node.span, f"{name} is both a variable and a field of {self.subject.type}", hint)
            return self.variables[name]
        is_standard = node.span.source.standard  # then no name of the plant's may hide a setting or a fate
        if name in self.program.settings and is_standard:
            return self.program.settings[name]
        if self.subject and self._has_member(self.subject.type, name):
            return self._member(self.subject, node)
        if name in self.program.settings:
            return self.program.settings[name]
        if name in plant.fates and is_standard:
            return constant(name, words.FATE)
        if name in plant.equipment:
            return Expr("equipment", kind_of(plant.equipment[name]), name)
        if name == "line":
            return Expr("equipment", words.LINE, name)
        if name in plant.signals:
            return Expr("call", signal_type(plant.signals[name]), "read signal", (constant(name, TEXT),))
        for names, kind in ((plant.transitions, words.STATE), (plant.fates, words.FATE)):
            if name in names:
                return constant(name, kind)
        if name in words.IDENTITIES:
            return constant(name, words.IDENTITY)
        if name in ("true", "false", "unknown"):
            return NOTHING if name == "unknown" else constant(name == "true", TRUTH)
        if name == "now" and self.event_fields is not None:
            return Expr("variable", TIME, "event.now")
        known = [*self.variables, *self.program.settings, *plant.equipment, *plant.signals, *plant.transitions]
        known += [*plant.fates, *words.IDENTITIES, *(self.members(self.subject.type) if self.subject else ())]
        advice = f"if it is a signal, declare it: `signal {name} in UNIT`"
        raise UnknownName(node.span, "signal, state, equipment or value", known, advice)

    def members(self, kind: Type) -> list[str]:
        return [name for name in {**self.fields(kind), **self.program.functions} if self._has_member(kind, name)]

    def _has_member(self, kind: Type, name: str) -> bool:
        function = self.program.functions.get(name)
        is_getter = function is not None and len(function.parameters) == 1 and function.parameters[0].accepts(kind)
        return is_getter or self._field_type(kind, name) is not None

    def _field_type(self, kind: Type, name: str) -> Type | None:
        added = self.program.attributes.get(kind.name, {}).get(name)
        return dict(kind.parts).get(name) or (added.type if added else FIELDS.get(kind.name, {}).get(name))

    def _member(self, owner: Expr, name: Node) -> Expr:
        if kind := self._field_type(owner.type, name.text):
            if owner.type.parts:
                return Expr("call", kind, "read part", (owner, constant(name.text, TEXT)))
            return Expr("field", kind, name.text, (owner,))
        if not self._has_member(owner.type, name.text):
            raise UnknownName(name.span, f"field of {owner.type}", self.members(owner.type))
        return Expr("call", self.program.functions[name.text].result, name.text, (owner,))

    def _field(self, node: Node) -> Expr:
        owner, name = node
        if owner.text != "event" or self.event_fields is None:
            return self._member(self.check(owner), name)
        if name.text not in self.event_fields:
            raise UnknownName(name.span, "value of this event", self.event_fields)
        return Expr("variable", self.event_fields[name.text], f"event.{name.text}")

    def _call(self, node: Node) -> Expr:
        return self._apply(node[0], node[1].parts)

    def _method(self, node: Node) -> Expr:
        return self._apply(node[1], (node[0], *node[2]))

    def _apply(self, name: Node, written: tuple[Node, ...]) -> Expr:
        function = self.program.functions.get(name.text)
        count = len(function.parameters) if function else BUILT_IN_FUNCTIONS.get(name.text)
        if count is None:
            raise UnknownName(name.span, "function", [*self.program.functions, *BUILT_IN_FUNCTIONS])
        if len(written) != count:
            hint = "it takes " + ", ".join(map(str, function.parameters)) if function and count else ""
            raise Problem(name.span, f"{name.text} needs {count} value{'s' * (count != 1)}, not {len(written)}", hint)
        if function:
            arguments = tuple(map(self.expect, written, function.parameters))
            return Expr("call", function.result, name.text, arguments)
        if name.text in OF_PAST:
            return self._past(name.text, *written)
        values = self._alike(*map(self.quantity, written))
        return operation(name.text, values[0].type, *values)

    def _past(self, function: str, name: Node, duration: Node) -> Expr:
        numbers = {key: signal for key, signal in self.program.plant.signals.items() if signal.kind == "number"}
        if name.text not in numbers:
            raise UnknownName(name.span, "analog signal", numbers)
        arguments = constant(name.text, TEXT), self.expect(duration, TIME)
        return Expr("call", signal_type(numbers[name.text]), f"{function} of signal", arguments)

    def _negative(self, node: Node) -> Expr:
        value = self.quantity(node[1])
        if value.op == "constant" and value.value is not None:
            return constant(-value.value, value.type)
        return operation("-", value.type, constant(0.0, value.type), value)

    def _arithmetic(self, node: Node) -> Expr:
        left, sign, right = self.quantity(node[0]), node[1].text, self.quantity(node[2])
        if sign in "+-":
            left, right = self._alike(left, right)
            return operation(sign, left.type, left, right)
        dimension = units.multiply(left.type.dimension, right.type.dimension, 1 if sign == "*" else -1)
        if any(abs(power) > MAX_POWER for _, power in dimension):
            raise Problem(node.span, f"a unit may have a power of at most {MAX_POWER}")
        return operation(sign, number(dimension), left, right)

    def _compare(self, node: Node) -> Expr:
        return operation(node[1].text, TRUTH, *self._alike(self.quantity(node[0]), self.quantity(node[2])))

    def _near(self, node: Node) -> Expr:
        value, limit, centre = self._alike(*map(self.quantity, node))
        return operation("<=", TRUTH, operation("abs", value.type, operation("-", value.type, value, centre)), limit)

    def _is(self, node: Node) -> Expr:
        if node[1].text in ("on", "off") and node[1].text not in self.program.plant.transitions:
            return operation("is", TRUTH, self.expect(node[0], TRUTH), constant(node[1].text == "on", TRUTH))
        left, right = map(self.check, node)
        if left.type == words.PIECE and right.type == words.STATE:
            left = Expr("field", words.STATE, "state", (left,), left.span)
        if left.type == words.DETECTOR and (right.type == TRUTH or (right.type == UNKNOWN and left.op == "equipment")):
            left = self.convert(left, TRUTH)
        return operation("is", TRUTH, *self._alike(left, right))

    def _is_not(self, node: Node) -> Expr:
        return operation("not", TRUTH, self._is(node))

    def _is_known(self, node: Node) -> Expr:
        value = self.check(node[0])
        if value.op == "equipment" and value.type == words.DETECTOR:
            value = self.convert(value, TRUTH)
        return operation("not", TRUTH, operation("is", TRUTH, value, NOTHING))

    def _not(self, node: Node) -> Expr:
        return operation(node.kind, TRUTH, *(self.expect(part, TRUTH) for part in node))

    _and = _or = _not

    def _choose(self, node: Node) -> Expr:
        yes, no = self._alike(self.check(node[0]), self.check(node[2]))
        return operation("if", no.type if yes.type == UNKNOWN else yes.type, self.expect(node[1], TRUTH), yes, no)
