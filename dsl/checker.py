"""From source files to a checked program."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress

from passline.dsl import vocabulary as words
from passline.dsl.diagnostics import Problem, Report, Source, UnknownName, suggest
from passline.dsl.expressions import Scope
from passline.dsl.liveness import dead_rules, report_unreachable_states
from passline.dsl.model import Camera, Caster
from passline.dsl.names import Names
from passline.dsl.options import LARGEST, unit_of
from passline.dsl.outside_events import OUTSIDE_EVENTS
from passline.dsl.parser import parse, parse_standard
from passline.dsl.plant import check_plant
from passline.dsl.program import Attribute, Expr, Function, Program, Rule
from passline.dsl.rules import check_rule
from passline.dsl.syntax import Node
from passline.dsl.values import constant, fold
from passline.dsl.vocabulary import FIELDS, NAMED_TYPES, Type

MAX_RULES = 5000
RESULT_COLUMNS = ("piece", "key", "created", "ended", "length_m")

Library = Mapping[str, Callable[[], Sequence[Source]]]


def check(
    sources: Sequence[Source],
    library: Library,
    functions: Mapping[str, Function],
    layers: Collection[int] = (1, 2, 3),
    camera_fault: Callable[[Camera], str | None] = lambda _: None,
    given: Sequence[Node] = (),
) -> Program:
    """Raises LineError with every problem found. `library` has what `use` can name; `given` is a test's own."""
    report = Report()
    own = _amended([node for source in sources for node in parse(source, report)], given)
    statements = [*_used(own, library, report), *own]
    names = check_plant(statements, report)
    for camera in names.plant.each(Camera):
        if not camera.pools and (fault := camera_fault(camera)):
            report.add(names.spans[camera.name], f"{camera.name} can't be calibrated", fault)
    program = Program(names.plant, dict(functions))
    program.events = {**words.ENGINE_EVENTS, **OUTSIDE_EVENTS, words.PROPOSAL: words.PROPOSAL_FIELDS}
    if any(names.plant.each(Caster)) or any(node.kind == "use" and node[0].text == "moulds" for node in own):
        program.events |= words.CASTER_EVENTS
    _declare_settings(program, names, [node for node in statements if node.kind == "setting"])
    for node in statements:
        if node.kind in ("attribute", "memory", "event"):
            with report.catching(spoils=(node if node.kind == "event" else node[0]).span):
                (_declare_event if node.kind == "event" else _declare_attribute)(program, node)
    rules = _check_rules(program, statements, report)
    complete = not report.diagnostics
    dead = dead_rules(program.plant, rules)
    for rule in rules:
        is_certain = complete or not dead.get(rule.name, "").startswith(("nothing", "no equipment", "this line"))
        if rule.name in dead and not rule.span.source.standard and is_certain:
            report.add(rule.span, f"{rule.name} can never fire", dead[rule.name])
    _report_unheard_proposals(rules, report)
    _report_unreachable(names, rules, statements)
    report.raise_any()
    program.rules = [rule for rule in rules if rule.name not in dead and rule.layer in layers]
    return program


def _amended(own: list[Node], given: Sequence[Node]) -> list[Node]:
    """A given statement takes the place of the one that declares the same thing."""
    if not given:
        return own
    return list({_subject(node) or node.span: node for node in (*own, *given)}.values())


def _subject(node: Node) -> tuple[str, ...] | None:
    name = next((part.text for part in node if part.kind in ("NAME", "STRING")), None)
    owner = node[1].text or "piece" if node.kind in ("attribute", "memory") else ""
    return (node.kind, name, owner) if name else None


def _used(own: Sequence[Node], library: Library, report: Report) -> list[Node]:
    statements: list[Node] = []
    for name, node in {node[0].text: node[0] for node in own if node.kind == "use"}.items():
        with report.catching():
            if name not in library:
                raise UnknownName(node.span, "set of standard rules", library)
            statements += parse_standard(library[name](), report)
    return statements


def _constant(program: Program, node: Node, wanted: Type | None) -> Expr:
    scope = Scope(program)
    expr = scope.expect(node, wanted) if wanted else scope.check(node)
    with suppress(LookupError):
        value = fold(expr)
        if isinstance(value, float) and not abs(value) <= LARGEST:
            raise Problem(node.span, f"numbers may be at most {LARGEST:g}")
        return constant(value, wanted or expr.type)
    raise Problem(node.span, "this must be known before the line runs", "use numbers, text and settings")


def _declare_settings(program: Program, names: Names, nodes: Sequence[Node]) -> None:
    standard = {node[0].text for node in nodes if node.span.source.standard}
    choices: dict[str, list[object]] = {}
    for name, value, *listed in nodes:
        with names.report.catching(spoils=name.span):
            if not name.span.source.standard and name.text in standard:
                standard.remove(name.text)
                names.spans[name.text] = name.span
                program.settings[name.text] = _constant(program, value, program.settings[name.text].type)
            elif not name.span.source.standard and name.text in names.plant.signals:
                raise Problem(name.span, f"{name.text} is a signal", "choose another name")
            else:
                program.settings[names.claim(name)] = _constant(program, value, None)
            setting = program.settings[name.text]
            if listed:
                choices[name.text] = [_constant(program, choice, setting.type).value for choice in listed]
            if name.text in choices and setting.value not in choices[name.text]:
                known = [str(choice) for choice in choices[name.text]]
                hint = suggest(str(setting.value), known) or f"choose from {', '.join(known)}"
                raise Problem(value.span, f"{name.text} can't be {value.text}", hint)


def _type(node: Node) -> tuple[Type, float]:
    if node.kind == "unit_type":
        unit = unit_of(node[0])
        return words.number(unit.dimension), unit.scale
    if node[0].text not in NAMED_TYPES:
        raise UnknownName(node[0].span, "type", NAMED_TYPES, f"the types are {', '.join(NAMED_TYPES)}")
    return NAMED_TYPES[node[0].text], 1.0


def _declare_attribute(program: Program, node: Node) -> None:
    name, owner, written, initial = node
    kind = owner.text if owner else "piece"
    if kind not in FIELDS:
        raise UnknownName(owner.span, "kind of thing", FIELDS)
    attributes = program.attributes.setdefault(kind, {})
    if name.text in Scope(program).members(Type(kind)) or (kind == "piece" and name.text in RESULT_COLUMNS):
        raise Problem(name.span, f"{Type(kind)} has {name.text} already", "choose another name")
    value_type, scale = _type(written)
    if value_type == words.SIGHTING:
        raise Problem(written.span, "a sighting can't be kept", "keep one of its values, such as `seen_head`")
    unit = written[0].text if written.kind == "unit_type" else ""
    value = _constant(program, initial, value_type).value if initial else False if value_type == words.TRUTH else None
    attributes[name.text] = Attribute(value_type, value, node.kind == "attribute", scale, unit)


def _declare_event(program: Program, node: Node) -> None:
    name, *fields = node
    if name.text in program.events:
        raise Problem(name.span, f"the event {name.text} is declared already", "choose another name")
    declared: dict[str, Type] = {}
    for field, written in fields:
        if field.text in (*words.COMMON_EVENT_FIELDS, "now", *declared):
            raise Problem(field.span, f"this event has {field.text} already", "choose another name")
        declared[field.text] = _type(written)[0]
    program.events[name.text] = declared


def _check_rules(program: Program, statements: Sequence[Node], report: Report) -> list[Rule]:
    written = [node for node in statements if node.kind == "rule"]
    if len(written) > MAX_RULES:
        report.add(written[MAX_RULES][2].span, f"a line may have at most {MAX_RULES:,} rules")
        return []
    for action in (action for node in written for action in node[5] if action.kind == "emit"):
        program.events.setdefault(action[0].text, {})
    standard = {node[2].text: node for node in written if node.span.source.standard}
    own: dict[str, Node] = {}
    for node in statements:
        with report.catching():
            if node.kind == "switch_off":
                del standard[_standard_rule(node[0], standard)]
            elif node.kind == "rule" and not node.span.source.standard:
                _add_own_rule(node, own, standard)
    rules = []
    for node in sorted([*own.values(), *standard.values()], key=lambda node: node[1].text, reverse=True):
        with report.catching():
            if rule := check_rule(program, node, report):
                rules.append(rule)
    return rules


def _standard_rule(name: Node, standard: Mapping[str, Node]) -> str:
    if name.text not in standard:
        raise UnknownName(name.span, "standard rule in force", standard, "" if standard else "add `use tracking`")
    if not (other := standard[name.text]).span.source.standard:
        raise Problem(name.span, f"{name.text} is overridden already", f"see {other.span.place}")
    return name.text


def _add_own_rule(node: Node, own: dict[str, Node], standard: dict[str, Node]) -> None:
    override, _, name = node.parts[:3]
    if override:
        standard[_standard_rule(name, standard)] = node  # it keeps the standard rule's turn
    elif other := own.get(name.text) or standard.get(name.text):
        hint = "write `override` before it to replace that" if other.span.source.standard else "choose another name"
        raise Problem(name.span, f"there is a rule of this name at {other.span.place}", hint)
    else:
        own[name.text] = node


def _report_unheard_proposals(rules: Sequence[Rule], report: Report) -> None:
    if not any(rule.event == words.PROPOSAL for rule in rules):
        for action in (action for rule in rules for action in rule.actions):
            if action.span and not action.span.source.standard and action.words[:1] == (words.PROPOSAL,):
                report.add(action.span, "no rule weighs new states on this line", "add `use tracking`")


def _report_unreachable(names: Names, rules: Sequence[Rule], statements: Sequence[Node]) -> None:
    """A state named in a statement that failed its check gets the benefit of the doubt."""
    mentioned: set[str] = set()
    if names.report.diagnostics:
        mentioned = names.report.spoilt_names.copy()
        pending = [node for node in statements if node.kind != "states" and not node.span.source.standard]
        for node in pending:
            pending.extend(node.parts)
            mentioned.add(node.text if node.kind == "NAME" else "")
    report_unreachable_states(names, rules, mentioned)
