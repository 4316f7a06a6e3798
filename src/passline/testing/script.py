"""Acts out a test. What the plant does never depends on the tracker, so this is done once, before it runs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from passline.dsl.diagnostics import Problem, Span, UnknownName
from passline.dsl.program import Expr, Program
from passline.dsl.syntax import Node
from passline.dsl.units import symbol
from passline.dsl.values import constant
from passline.dsl.vocabulary import NUMBER
from passline.testing.expectations import Expectations, Judge
from passline.testing.floor import Impossible
from passline.testing.machines import Machines
from passline.testing.mishaps import Mishaps
from passline.testing.orders import Orders
from passline.testing.rig import Order, Rig
from passline.testing.steps import Steps
from passline.testing.terms import Terms
from passline.wording import say

MAX_STEPS = 10_000
MAX_STORY_DEPTH = 10
_LATENESS_S = 0.1  # an `expect` takes a scan, which must not make a later `at` of the same time an error


class Check(NamedTuple):
    span: Span
    text: str
    judge: Judge


@dataclass
class Take:
    """A test as its tracker gets it, and what is expected after which scan."""

    rig: Rig
    checks: Mapping[int, list[Check]]
    expressions: list[Expr]


def act_out(test: Node, stories: Mapping[str, Node], program: Program) -> Take:
    """Raises Problem."""
    try:
        script = _Script(stories, program)
    except Impossible as reason:
        raise Problem(test[0].span, str(reason)) from None
    script.play(step for step in test[-1] if step.kind not in ("premise", "relies"))
    if not script.checks and not any(scan.orders for scan in script.rig.scans.values()):
        raise Problem(test[0].span, "this test expects nothing", "add a line such as `expect no alarms`")
    return Take(script.rig, script.checks, script.expectations.expressions)


class _Script:
    def __init__(self, stories: Mapping[str, Node], program: Program) -> None:
        self.rig, self._terms = Rig(program.plant), Terms(program, {})
        self._actors = [actor(self.rig, self._terms) for actor in (Steps, Machines, Mishaps)]
        self._orders = Orders(self.rig, self._terms)
        self.expectations = Expectations(self.rig.floor, self._terms)
        self.checks: dict[int, list[Check]] = defaultdict(list)
        self._stories, self._told = stories, 0
        self._count, self._is_expecting = 0, False

    def play(self, steps: Iterable[Node]) -> None:
        for step in steps:
            self._tally(step)
            if self._is_expecting and step.kind != "expect":
                self.rig.advance(1)
                self._is_expecting = False
            try:
                (getattr(self, f"_{step.kind}", None) or self._happen)(step)
            except Impossible as reason:
                raise Problem(step.span, str(reason)) from None

    def _tally(self, step: Node) -> None:
        self._count += 1
        if self._count > MAX_STEPS:
            raise Problem(step.span, f"a test may have at most {MAX_STEPS:,} steps, with its repeats and stories")

    def _happen(self, step: Node) -> None:
        if order := getattr(self._orders, step.kind, None):
            self.rig.scans[self.rig.scan].orders.append(Order(step.span, order(*step)))
        else:
            next(getattr(actor, step.kind) for actor in self._actors if hasattr(actor, step.kind))(*step)

    def _premise(self, step: Node) -> None:
        raise Problem(step.span, "this is said of a whole test", "put it directly under `test`")

    _relies = _premise

    def _expect(self, step: Node) -> None:
        if not self._is_expecting:
            self.rig.read()
            self._is_expecting = True
        for expectation in step:
            judge = getattr(self.expectations, expectation.kind)(*expectation)
            self.checks[self.rig.scan].append(Check(expectation.span, self._said(expectation), judge))

    def _said(self, expectation: Node) -> str:
        """With the values of the parameters in it."""
        text, variables = " ".join(expectation.text.split()), self._terms.variables
        used = {name: variables[name] for name in re.findall(r"\w+", text) if name in variables}
        values = [f"{name} = {say(expr.value, symbol(expr.type.dimension))}" for name, expr in used.items()]
        return f"{text}, where {', '.join(values)}" if values else text

    def _at_time(self, step: Node) -> None:
        time, single, *body = step
        now_s = self.rig.scan * self.rig.scan_s
        ahead_s = self._terms.seconds(time) - now_s
        if ahead_s < -max(_LATENESS_S, 2 * self.rig.scan_s):
            raise Problem(time.span, f"the test is at {now_s:g} s already", "steps are taken in order")
        self.rig.wait(max(ahead_s, 0.0))
        self.play(body[0] if body else [single])

    def _repeat(self, step: Node) -> None:
        times, counter, body = step
        for count in range(1, self._terms.whole(times) + 1):
            self._tally(step)
            counted = {counter.text: constant(float(count), NUMBER)} if counter else {}
            with self._knowing({**self._terms.variables, **counted}):
                self.play(body)

    def _do(self, step: Node) -> None:
        name, passed = step
        if name.text not in self._stories:
            raise UnknownName(name.span, "story", self._stories)
        if self._told >= MAX_STORY_DEPTH:
            raise Problem(step.span, f"stories are nested more than {MAX_STORY_DEPTH} deep", "does one `do` itself?")
        _, parameters, body = self._stories[name.text]
        self._told += 1
        with self._knowing(self._arguments(step, passed, parameters)):
            self.play(body)
        self._told -= 1

    def _arguments(self, step: Node, passed: Node, parameters: Node) -> dict[str, Expr]:
        defaults = {name.text: default for name, default in parameters}
        if len(passed.parts) > len(defaults):
            raise Problem(passed.span, f"{step[0].text} takes {', '.join(defaults) or 'nothing'}")
        values = {}
        for (name, value), next_name in zip(passed, defaults, strict=False):
            if name and name.text not in defaults:
                raise UnknownName(name.span, f"parameter of {step[0].text}", defaults)
            if (name.text or next_name) in values:
                raise Problem(value.span, f"{name.text or next_name} has a value already", "take one of the two out")
            values[name.text or next_name] = self._terms.fixed(value)
        for missing in [name for name in defaults if name not in values]:
            if not defaults[missing]:
                raise Problem(step.span, f"{step[0].text} needs a value for {missing}")
            values[missing] = Terms(self._terms.program, {}).fixed(defaults[missing])
        return values

    @contextmanager
    def _knowing(self, variables: Mapping[str, Expr]) -> Iterator[None]:
        outer, self._terms.variables = self._terms.variables, variables
        yield
        self._terms.variables = outer
