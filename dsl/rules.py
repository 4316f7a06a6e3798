"""Checks the conditions and actions of a rule."""

from collections.abc import Iterator

from passline.dsl import vocabulary as words
from passline.dsl.diagnostics import Problem, Report, Span, UnknownName
from passline.dsl.expressions import Scope
from passline.dsl.program import NEW_PIECE, Action, Expr, Join, Least, Let, Program, Rule, Step, Test, Wait
from passline.dsl.syntax import Node
from passline.dsl.triggers import check_trigger, declare_binder, event_named
from passline.dsl.values import NOTHING, constant, operation
from passline.dsl.vocabulary import ACTIONS, EQUIPMENT, LENGTH, PIECE, TEXT, THING, TIME, TRUTH

MAX_RULE_LINES = 100


def check_rule(program: Program, node: Node, report: Report) -> Rule | None:
    """Reports a problem for each line that has one; there is a rule only if none has."""
    _, layer, name, when, conditions, actions = node
    if len(conditions.parts) + len(actions.parts) > MAX_RULE_LINES:
        raise Problem(name.span, f"a rule may have at most {MAX_RULE_LINES} lines", "split it, and emit an event")
    scope = Scope(program)
    trigger = check_trigger(scope, when, name.text)
    steps, effects, lines = trigger.steps, [], [(when.span, len(trigger.steps))]
    spoilt_elsewhere = report.spoilt_names.copy()
    for condition in conditions:
        with report.catching(spoils=_declared(condition)):
            steps.extend(_condition(scope, condition))
            lines.append((condition.span, len(steps)))
    for action in actions:
        with report.catching(spoils=_declared(action)):
            effects.append(_action(scope, action))
    report.spoilt_names = spoilt_elsewhere  # a variable means nothing outside its rule
    if len(lines) <= len(conditions.parts) or len(effects) < len(actions.parts):
        return None
    parts = trigger.event, trigger.watches, tuple(steps), tuple(effects), tuple(lines)
    return Rule(name.text, int(layer.text[1]), name.span, *parts)


def _declared(clause: Node) -> Span | None:
    """The variable that a condition or an action brings in."""
    if clause.kind == "join":
        return clause[0][1].span
    return clause[2].span if clause.kind == "cut" else clause[0].span if clause.kind in ("let", "create") else None


def _condition(scope: Scope, node: Node) -> Iterator[Step]:
    match node.kind:
        case "test":
            yield Test(scope.expect(node[0], TRUTH))
        case "let":
            value = scope.check(node[1])
            yield Let(scope.declare(node[0], value.type), value)
        case "least" | "greatest":
            yield _choice(node, scope.quantity(node[0]))
        case "wait":
            yield _wait(scope, node[0], NOTHING, NOTHING, None)
        case "absence":
            piece, at = scope.expect(node[1], PIECE), scope.expect(node[2], EQUIPMENT)
            yield _wait(scope, node[3], piece, at, event_named(scope, node[0]))
        case _:
            yield from _join(scope, node)


def _wait(scope: Scope, limit: Node, piece: Expr, at: Expr, unless: str | None) -> Wait:
    value = scope.quantity(limit)
    if value.type not in (TIME, LENGTH):
        raise Problem(limit.span, f"a time or a distance is needed here, not {value.type}")
    if value.op == "constant" and (value.value or 0) < 0:
        raise Problem(limit.span, "this must be zero or more")
    return Wait(value, piece, at, unless)


def _join(scope: Scope, node: Node) -> Iterator[Step]:
    binder, qualifiers = node
    negated = node.kind == "no_join"
    variable = scope.subject = declare_binder(scope, binder, ("piece", "record", *words.EQUIPMENT_KINDS))
    try:
        conditions = [test for qualifier in qualifiers for test in _qualifier(scope, variable, qualifier)]
        choices = [qualifier for qualifier in qualifiers if qualifier.kind in ("least", "greatest")]
        scores = [scope.quantity(choice[0]) for choice in choices]
    finally:
        scope.subject = None
        if negated:
            del scope.variables[binder[1].text]
    if binder[0].text == "piece":
        missing = Expr("field", TRUTH, "missing", (variable,))
        conditions.insert(0, operation("is", TRUTH, missing, constant(False, TRUTH)))
    if len(choices) > (0 if negated else 1):
        raise Problem(choices[-1].span, "there is nothing left to choose from here")
    yield Join(variable, tuple(conditions), negated)
    yield from map(_choice, choices, scores)


def _choice(node: Node, score: Expr) -> Least:
    return Least(score if node.kind == "least" else operation("-", score.type, constant(0.0, score.type), score))


def _qualifier(scope: Scope, variable: Expr, node: Node) -> Iterator[Expr]:
    if node.kind == "test":
        yield scope.expect(node[0], TRUTH)
    fields = {"in_state": ("state",), "in_area": ("area",), "in_state_and_area": ("state", "area")}.get(node.kind, ())
    for field, written in zip(fields, node, strict=False):
        kind = scope.fields(variable.type).get(field)
        if kind is None:
            raise Problem(node.span, f"{variable.type} has no {field}")
        subject, scope.subject = scope.subject, None
        value = scope.check(written)
        scope.subject = subject
        if variable.type == PIECE and field == "area" and value.type in (words.TABLE, words.STAND):
            field, kind = value.type.name, value.type
        yield operation("is", TRUTH, Expr("field", kind, field, (variable,)), scope.convert(value, kind))


def _action(scope: Scope, node: Node) -> Action:
    action = _unchecked_action(scope, node)
    for argument in action.arguments:
        if any(part == NEW_PIECE for inner in argument.arguments for part in inner.walk()):
            hint = "emit an event of it, and read it in a rule for that event"
            raise Problem(argument.span or node.span, "a new piece has no values until this rule is done", hint)
    return Action(action.name, action.arguments, action.words, node.span)


def _unchecked_action(scope: Scope, node: Node) -> Action:
    match node.kind:
        case "emit":
            return _emit(scope, node)
        case "propose":
            piece, state = scope.expect(node[0], PIECE), scope.expect(node[1], words.STATE)
            confidence = scope.expect(node[2], words.NUMBER) if node[2] else constant(1.0, words.NUMBER)
            if confidence.op == "constant" and not 0 <= (confidence.value or 0) <= 1:
                raise Problem(node[2].span, "confidence is between 0 and 1")
            return Action("emit", (piece, NOTHING, state, confidence), (words.PROPOSAL, *words.PROPOSAL_FIELDS))
        case "set" | "forget":
            return _set(scope, node)
        case "alarm":
            return Action("alarm", (scope.expect(node[1], THING), scope.expect(node[2], TEXT)), (node[0].text,))
        case "clear":
            return Action("clear", (scope.expect(node[1], THING),), (node[0].text,))
        case "create":
            arguments = (scope.expect(node[1], TEXT),)
            _name_new_piece(scope, node[0])
            return Action("create", arguments)
        case "cut":
            cutting = scope.expect(node[0], PIECE), scope.expect(node[1], words.SAW), scope.expect(node[3], TEXT)
            _name_new_piece(scope, node[2])
            return Action("cut", cutting)
    return Action(node.kind, tuple(map(scope.expect, node.parts, ACTIONS[node.kind])))


def _name_new_piece(scope: Scope, name: Node) -> None:
    if NEW_PIECE in scope.variables.values():
        raise Problem(name.span, "a rule makes one new piece", "emit an event, and make the next in a rule for it")
    scope.declare(name, PIECE)
    scope.variables[name.text] = NEW_PIECE


def _emit(scope: Scope, node: Node) -> Action:
    name, piece, at, *given = node
    if name.text in words.ENGINE_EVENTS:
        raise Problem(name.span, f"only the tracker itself emits {name.text}", "choose another name")
    fields = {**scope.program.events[name.text], "time": TIME, "spread": TIME}
    arguments = [scope.expect(piece, PIECE), scope.expect(at, EQUIPMENT)]
    for field, value in given:
        if field.text not in fields:
            advice = f"declare it: `event {name.text} with {field.text} in UNIT`"
            raise UnknownName(field.span, f"value of {name.text}", fields, advice)
        arguments.append(scope.expect(value, fields[field.text]))
    return Action("emit", tuple(arguments), (name.text, *(field.text for field, _ in given)))


def _set(scope: Scope, node: Node) -> Action:
    target = scope.check(node[0])
    kind = target.arguments[0].type if target.op == "field" else words.UNKNOWN
    if target.value not in (*scope.program.attributes.get(kind.name, {}), *words.SETTABLE.get(kind.name, ())):
        raise Problem(node[0].span, "this can't be set", "declare a value of your own: `attribute NAME in UNIT`")
    value = scope.expect(node[1], target.type) if node.kind == "set" else NOTHING
    return Action("set", (target.arguments[0], value), (target.value,))
