"""From a checked program to CLIPS constructs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from passline.dsl.clips_rules import Stage, compile_rule, event_template
from passline.dsl.clips_terms import literal, slot_name
from passline.dsl.diagnostics import Diagnostic, LineError
from passline.dsl.program import Expr, Program
from passline.dsl.vocabulary import FIELDS, KINDS, TRUTH

TOP_SALIENCE, BOTTOM_SALIENCE = 10_000, -10_000


@dataclass(frozen=True)
class Compiled:
    constructs: tuple[str, ...]
    stages: tuple[Stage, ...]
    templates: dict[str, list[str]]  # the slots of each, in the order that its `offer-` function takes them
    defaults: dict[str, dict[str, object]]  # by kind, the fields that rules read; no other is sent to CLIPS
    calls: tuple[Expr, ...] = ()  # of Python's functions
    arities: dict[str, int] = field(default_factory=dict)  # of those that always get the same number of arguments


def compile_program(program: Program, prelude: str) -> Compiled:
    stages = _stages(program)
    templates: dict[str, list[str]] = defaultdict(list)
    for stage in stages:
        templates[stage.template] += [slot for slot in stage.slots if slot not in templates[stage.template]]
    expressions = [expr for rule in program.rules for expr in rule.expressions()]
    defaults, calls = _fields_read(program, expressions), tuple(expr for expr in expressions if expr.op == "call")
    resumed = {stages[index + 1].template for index, stage in enumerate(stages) if stage.wait}
    offered = resumed | {event_template(rule.event) for rule in program.rules}
    scored = {stage.template for stage in stages if stage.scored}
    constructs = [
        *(block for block in prelude.strip().split("\n\n") if not block.startswith(";")),
        *_classes(defaults, {slot for stage in stages for slot in stage.matched_slots}),
        *(_template(name, [*slots, *["least-score"] * (name in scored)]) for name, slots in templates.items()),
        *(_offer(name, slots) for name, slots in templates.items() if name in offered),
        *(stage.text for stage in stages),
    ]
    return Compiled(tuple(constructs), tuple(stages), dict(templates), defaults, calls, _arities(calls))


def _stages(program: Program) -> list[Stage]:
    """Salience gives the rules of one event their turns."""
    stages: list[Stage] = []
    saliences: dict[str, int] = defaultdict(lambda: TOP_SALIENCE)
    for rule in program.rules:
        chain = compile_rule(rule, len(stages), saliences[rule.event])
        saliences[rule.event] -= len(chain)
        if saliences[rule.event] < BOTTOM_SALIENCE:
            raise LineError(diagnostics=[Diagnostic(rule.span, f"too many rules wait for {rule.event}")])
        stages += chain
    return stages


def _arities(calls: tuple[Expr, ...]) -> dict[str, int]:
    counts = defaultdict(set)
    for call in calls:
        counts[call.value].add(len(call.arguments))
    return {name: found.pop() for name, found in counts.items() if len(found) == 1}


def _fields_read(program: Program, expressions: list[Expr]) -> dict[str, dict[str, object]]:
    defaults: dict[str, dict[str, object]] = {kind: {} for kind in KINDS}
    for expr in (expr for expr in expressions if expr.op == "field"):
        kind = expr.arguments[0].type.name
        if expr.value in FIELDS[kind]:
            defaults[kind][expr.value] = False if expr.type == TRUTH else None
        else:
            defaults[kind][expr.value] = program.attributes[kind][expr.value].initial
    return defaults


def _classes(defaults: dict[str, dict[str, object]], matched: set[tuple[str, str]]) -> Iterator[str]:
    for kind, fields in defaults.items():
        slots = "".join(_slot(name, value, (kind, slot_name(name)) in matched) for name, value in fields.items())
        yield f"(defclass {kind}-kind (is-a USER){slots})"
    for name in sorted({name for fields in defaults.values() for name in fields}):
        yield f"(defmessage-handler SYMBOL get-{slot_name(name)} () nil)"  # any field of an unknown thing is unknown


def _slot(name: str, default: object, is_matched: bool) -> str:
    """Rete need not hear of a change to one that no pattern has."""
    return (
        f"\n  (slot {slot_name(name)} (default {literal(default)}){' (pattern-match non-reactive)' * (not is_matched)})"
    )


def _template(name: str, slots: list[str]) -> str:
    return f"(deftemplate {name}{''.join(f' (slot {slot})' for slot in slots)})"


def _offer(name: str, slots: list[str]) -> str:
    parameters, values = " ".join(f"?{slot}" for slot in slots), "".join(f" ({slot} ?{slot})" for slot in slots)
    return f"(deffunction offer-{name} ({parameters})\n  (assert ({name}{values}))\n  (run)\n  (retract *)\n  TRUE)"
