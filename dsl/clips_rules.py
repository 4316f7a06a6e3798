"""One rule as a chain of CLIPS rules, called stages.

Joins and tests on stored values go on the left-hand side, for Rete. A value that Python computes goes on the right,
just before the first test that needs it. So it is computed once, and not at all if a test fails first or an earlier
rule stops the event. A later join, a choice of the least and a wait each begin a new stage, which is handed the
variables in a fact.
"""

from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, field

from passline.dsl.clips_right_side import RightSide
from passline.dsl.clips_terms import COMPARISONS, Terms, slot_name
from passline.dsl.program import Expr, Join, Least, Let, Rule, Step, Test, Wait


@dataclass
class Stage:
    """What the engine needs to read a stage's firing: `sent` names the values that CLIPS reports, in order."""

    rule: Rule
    template: str
    slots: list[str]
    sent: list[str] = field(default_factory=list)
    shown: list[tuple[Expr, int]] = field(default_factory=list)  # values for the trace, by place in `sent`
    arguments: list[list[Expr | int]] = field(default_factory=list)  # of each action: a constant or a place
    wait: Wait | None = None  # then `arguments` has its limit, piece and place, and the next stage resumes it
    scored: bool = False
    matched_slots: list[tuple[str, str]] = field(default_factory=list)  # in its patterns, each after its kind
    text: str = ""


def compile_rule(rule: Rule, first_stage: int, salience: int) -> list[Stage]:
    return _RuleWriter(rule, first_stage, salience).write()


def event_template(event: str) -> str:
    return f"event-{event}"


class _RuleWriter:
    def __init__(self, rule: Rule, first_stage: int, salience: int) -> None:
        self.rule, self.first_stage, self.salience = rule, first_stage, salience
        used = dict.fromkeys(part.value for part in rule.expressions() if part.op == "variable")
        self.variables = [name for name in used if name.startswith("event.")]
        self.computed: dict[Expr, str] = {}
        self.shown: dict[Expr, str | None] = {}
        self.joined: set[Expr] = set()
        self.stages: list[Stage] = []
        self.temporaries = 0
        self._begin(event_template(rule.event))

    def write(self) -> list[Stage]:
        for step in self.rule.steps:
            self._step(step)
        stage = self.stages[-1]
        self._report([action.arguments for action in self.rule.actions])
        stage.shown = [(expr, self._send(name or self.terms.value(expr))) for expr, name in self.shown.items()]
        stop = " (retract *)" if any(action.name == "stop" for action in self.rule.actions) else ""
        self._finish(self._fire() + stop)
        return self.stages

    def _begin(self, template: str) -> None:
        self.stages.append(Stage(self.rule, template, list(self.variables)))
        self.patterns: dict[Expr, dict[str, str]] = {}
        self.left: list[Expr | str] = []  # a variable stands for its object pattern
        self.right = RightSide()
        self.needed: set[str] = set()  # variables of patterns without which a test can't hold
        self.matched: dict[Expr, str] = {}  # fields that this stage's patterns bind
        self.terms = Terms(self.first_stage + len(self.stages) - 1, ChainMap(self.matched, self.computed))

    def _step(self, step: Step) -> None:
        match step:
            case Test(condition):
                self._test(condition)
            case Let(variable, value):
                self.right.let(f"?{variable.value}", self._compute(value))
                self._declare(variable)
            case Join(variable, conditions, negated):
                if self.right.computed:
                    self._hand_over()
                (self._exclude if negated else self._join)(variable, conditions)
            case Least(score):
                self._keep_least(score)
            case Wait():
                self._wait(step)

    def _declare(self, variable: Expr) -> None:
        self.variables.append(variable.value)
        self.shown[variable] = self.terms.value(variable)

    def _test(self, condition: Expr) -> None:
        self._bind_calls(condition)
        if not self.right.computed:
            self._match_numbers(condition)
        for test in map(self.terms.holds, conjuncts((condition,))):
            if self.right.is_needed_for(test):
                self.right.go_on_if(test)
            else:
                self.left.append(f"(test {test})")
        for leaf in leaves(condition):
            if leaf.span and (leaf.type.name == "number" or leaf.value == "read signal"):
                self.shown.setdefault(leaf, self.computed.get(leaf))

    def _keep_least(self, score: Expr) -> None:
        """The next stage's fact is the best match so far, and one that beats it takes its place."""
        self.right.let("?least-score", self._compute(score))
        kept = f"((?least-kept {self._next_template()}))"
        is_beaten = f"(any-factp {kept} (<= ?least-kept:least-score ?least-score))"
        self.right.go_on_if(f"(and (numberp ?least-score) (not {is_beaten}))")
        self.right.add(f"(do-for-fact {kept} TRUE (retract ?least-kept))")
        self._hand_over(scored=True)

    def _match_numbers(self, condition: Expr) -> None:
        """A test that is tried on many pieces reads their numbers from the pattern, not by sending messages."""
        for field_ in (part for part in condition.walk() if part.op == "field" and part.type.name == "number"):
            if term := self._simple_term(field_):
                self.matched[field_] = term
        self.needed.update(self.matched[part] for part in _compared(condition) if part in self.matched)

    def _compute(self, expr: Expr) -> str:
        self._bind_calls(expr)
        return self.terms.value(expr)

    def _bind_calls(self, expr: Expr) -> None:
        """Gives a variable to each of Python's values in `expr` that is not at hand, innermost first."""
        for call in reversed([part for part in expr.walk() if part.op == "call"]):
            if call not in self.computed:
                self.computed[call] = self._bind(self.terms.value(call))

    def _bind(self, text: str) -> str:
        self.temporaries += 1
        self.variables.append(name := f"value-{self.temporaries}")
        self.right.let(f"?{name}", text)
        return f"?{name}"

    def _join(self, variable: Expr, conditions: tuple[Expr, ...]) -> None:
        slots: dict[str, str] = {"name": f"?{variable.value}"}
        rest = [part for part in conjuncts(conditions) if not self._constrain(variable, slots, part)]
        if variable in self.matched:
            self.right.alias(f"?{variable.value}", slots["name"])
        self._add_pattern(variable, slots)
        self.joined.add(variable)
        self._declare(variable)
        for condition in rest:
            self._test(condition)

    def _add_pattern(self, variable: Expr, slots: dict[str, str]) -> None:
        self.patterns[variable] = slots
        self.left.append(variable)

    def _exclude(self, variable: Expr, conditions: tuple[Expr, ...]) -> None:
        slots: dict[str, str] = {"name": f"?{variable.value}"}
        rest = [part for part in conjuncts(conditions) if not self._constrain(variable, slots, part)]
        tests = "".join(f" (test {self.terms.holds(condition)})" for condition in rest)
        self.left.append(f"(not (and {self._pattern(variable, slots)}{tests}))")
        self.matched.pop(variable, None)

    def _constrain(self, variable: Expr, slots: dict[str, str], condition: Expr) -> bool:
        """Puts an equality into the pattern, where Rete looks it up by hash instead of trying every piece."""
        if condition.op == "field":
            subject, other = condition, Expr("constant", condition.type, True)
        elif condition.op == "operator" and condition.value == "is":
            subject, other = condition.arguments
        else:
            return False
        if subject == variable and other.op == "variable":
            if slots["name"] != f"?{variable.value}":
                return False
            slots["name"] = self.matched[variable] = self.terms.value(other)
            return True
        is_own_field = subject.op == "field" and subject.arguments[0] == variable
        if not is_own_field or subject.type.name == "number" or variable in other.walk():
            return False
        if other.op == "field" and (owner := other.arguments[0]) in self.joined - self.patterns.keys():
            self._add_pattern(owner, {"name": self.terms.value(owner)})  # an earlier stage found it
        slot = slot_name(subject.value)
        if slot in slots or not (term := self._simple_term(other)):
            return False
        slots[slot] = term
        return True

    def _simple_term(self, expr: Expr) -> str | None:
        if expr.op in ("constant", "equipment", "variable") or expr in self.computed:
            return self.terms.value(expr)
        if expr.op == "field" and (slots := self.patterns.get(owner := expr.arguments[0])):
            return slots.setdefault(slot_name(expr.value), f"?{owner.value}.{expr.value}")
        return None

    def _next_template(self) -> str:
        return f"{self.rule.name}-{len(self.stages) + 1}"

    def _hand_over(self, scored: bool = False) -> None:
        template = self._next_template()
        slots = "".join(f" ({name} ?{name})" for name in (*self.variables, *["least-score"] * scored))
        self._finish(f"(assert ({template}{slots}))")
        self._begin(template)
        self.stages[-1].scored = scored

    def _wait(self, wait: Wait) -> None:
        for expr, name in self.shown.items():
            self.shown[expr] = name or self._bind(self.terms.value(expr))
        self._report([(wait.limit, wait.piece, wait.at)])
        stage = self.stages[-1]
        stage.wait = wait
        stage.shown = [(expr, self._send(name or "")) for expr, name in self.shown.items()]
        for name in self.variables:
            self._send(f"?{name}")
        template = self._next_template()
        self._finish(self._fire())
        self.computed.clear()
        self.shown = {expr: name for expr, name in self.shown.items() if expr.op == "variable"}
        self._begin(template)

    def _report(self, argument_lists: list[tuple[Expr, ...]]) -> None:
        for arguments in argument_lists:
            places = [expr if expr.op == "constant" else self._send(self._compute(expr)) for expr in arguments]
            self.stages[-1].arguments.append(places)

    def _send(self, text: str) -> int:
        sent = self.stages[-1].sent
        if text not in sent:
            sent.append(text)
        return sent.index(text)

    def _fire(self) -> str:
        return f"({' '.join(['py-fire', str(self.terms.stage), *self.stages[-1].sent])})"

    def _finish(self, ending: str) -> None:
        stage, number = self.stages[-1], len(self.stages)
        slots = "".join(f" ({name} ?{name})" for name in stage.slots)
        left = [self._pattern(part, self.patterns[part]) if isinstance(part, Expr) else part for part in self.left]
        lines = [
            f"(defrule rule-{self.rule.name}{f'-{number}' if number > 1 else ''}",
            f"(declare (salience {self.salience - number + 1}))",
            f"({stage.template}{slots})",
            *left,
            "=>",
            *self.right.finish(ending),
        ]
        stage.text = "\n  ".join(lines)

    def _pattern(self, variable: Expr, slots: dict[str, str]) -> str:
        self.stages[-1].matched_slots += [(variable.type.name, slot) for slot in slots]
        constraints = "".join(f" ({slot} {term}{'&~nil' * (term in self.needed)})" for slot, term in slots.items())
        return f"(object (is-a {variable.type.name}-kind){constraints})"


def conjuncts(conditions: tuple[Expr, ...]) -> Iterator[Expr]:
    for condition in conditions:
        if condition.op == "operator" and condition.value == "and":
            yield from conjuncts(condition.arguments)
        else:
            yield condition


def _compared(expr: Expr, is_inside: bool = False) -> Iterator[Expr]:
    """The fields that must be known for a condition to hold."""
    if expr.op == "field" and is_inside:
        yield expr
    elif expr.op == "operator" and expr.value in (("+", "-", "*", "/", "abs") if is_inside else ("and", *COMPARISONS)):
        for argument in expr.arguments:
            yield from _compared(argument, expr.value != "and")


def leaves(expr: Expr) -> Iterator[Expr]:
    """The named values that a condition compares."""
    if expr.op == "operator":
        for argument in expr.arguments:
            yield from leaves(argument)
    elif expr.op != "constant":
        yield expr
