"""Looks over the engine's shoulder each time that one rule is offered its event, or goes on after a wait."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from passline.dsl.program import Rule, Wait
from passline.dsl.units import symbol
from passline.engine.bridge import Report
from passline.engine.probing import Probe
from passline.engine.things import Event
from passline.session import Session
from passline.why_not.checklist import Checklist, Finding, Match, finding_for, things_in
from passline.wording import say


@dataclass
class Occasion:
    """One time at which a rule was set off, or is supposed to have been. `fired` is what CLIPS did."""

    time_s: float
    findings: list[Finding]
    until_s: float  # when it was last heard of
    fired: bool = False
    stopped_by: str | None = None
    waiting: list[Match] = field(default_factory=list, repr=False)


class Watch:
    def __init__(self, session: Session, rule: Rule, piece: str | None) -> None:
        self._world, self._compiled = session.world, session.line.compiled
        self._probe = Probe(session.world)
        self._rule, self._checklist = rule, Checklist(rule, self._probe, piece)
        stages = self._compiled.stages
        self._stages = [number for number, stage in enumerate(stages) if stage.rule.name == rule.name]
        self._first = stages[self._stages[0]].template
        waits = [
            index for index, (_, steps) in enumerate(self._checklist.lines) if steps and isinstance(steps[0], Wait)
        ]
        resumed = [stages[number + 1].template for number in self._stages if stages[number].wait]
        self._waits = dict(zip(resumed, waits, strict=True))  # the line of the wait that each template ends
        self.occasions: list[Occasion] = []
        self._waiting: list[Occasion] = []
        self._offer, self._emit = self._world.bridge.offer, self._world.emit
        self._world.bridge.offer = self._offered  # type: ignore[method-assign]
        self._world.emit = self._emitted  # type: ignore[method-assign]

    def supposing(self) -> Occasion:
        """As if the rule were set off now."""
        now, (when, _) = self._world.clock.now, self._checklist.lines[0]
        matches = self._checklist.supposed(now)
        signals = dict.fromkeys(watch.level.signal for watch in self._rule.watches)
        notes = [f"{name} = {self._reading(name)}" for name in signals] if len(signals) == 1 else []
        trigger = finding_for(when, False, "this did not happen then", *notes, prefix="when ")
        return Occasion(now, [trigger, *self._checklist.read(matches, 1, through_waits=True)[0]], now)

    def _reading(self, signal: str) -> str:
        return say(self._world.reading(signal), symbol(self._world.channels[signal].signal.dimension))

    def _offered(self, template: str, values: Iterable[Any]) -> list[Report]:
        if template != self._first and template not in self._waits:
            return self._offer(template, values)
        values = list(values)
        known = dict(zip(self._compiled.templates[template], values, strict=True))
        occasion, matches = self._begun(known) if template == self._first else self._resumed(template, known)
        if occasion:
            findings, matches = self._checklist.read(matches, len(occasion.findings))
            occasion.findings += findings
        reports = self._offer(template, values)
        if occasion:
            self._conclude(occasion, matches, [number for number, _ in reports])
        return reports

    def _begun(self, event: Match) -> tuple[Occasion | None, list[Match]]:
        if not (matches := self._checklist.triggered(event)):
            return None, []
        named = things_in(matches[0])
        trigger = finding_for(self._checklist.lines[0][0], True, *filter(None, [", ".join(named)]), prefix="when ")
        self.occasions.append(Occasion(self._world.clock.now, [trigger], self._world.clock.now))
        return self.occasions[-1], matches

    def _resumed(self, template: str, known: Match) -> tuple[Occasion | None, list[Match]]:
        line = self._waits[template]
        for occasion in (occasion for occasion in self._waiting if len(occasion.findings) == line + 1):
            for match in occasion.waiting:
                if all(match[name] == known[name] for name in match.keys() & known.keys() - {"event.now"}):
                    waited_s, occasion.waiting = self._world.clock.now - occasion.time_s, []
                    finding = occasion.findings[-1]
                    finding.holds, finding.notes = True, [f"it went on {say(waited_s, 's')} later"]
                    return occasion, [{**match, **known}]
        return None, []

    def _conclude(self, occasion: Occasion, matches: list[Match], reported: Sequence[int]) -> None:
        stages, is_met = self._compiled.stages, all(finding.holds for finding in occasion.findings)
        own = [stages[number] for number in reported if number in self._stages]
        if is_met and not own:
            stoppers = [stages[n].rule for n in reported if not stages[n].wait]
            occasion.stopped_by = next((r.name for r in stoppers if any(a.name == "stop" for a in r.actions)), None)
        elif is_met and own[0].wait:
            span, _ = self._checklist.lines[len(occasion.findings)]
            occasion.findings.append(finding_for(span, None, "it was still waiting, or its piece had ended"))
            occasion.waiting = matches
        self._waiting = [each for each in (*self._waiting, occasion) if each.waiting]
        occasion.until_s = self._world.clock.now
        occasion.fired = bool(own) and not own[0].wait and (is_met or not self._checklist.piece)

    def _emitted(self, event: Event) -> None:
        for occasion in (occasion for occasion in self._waiting if occasion.waiting):
            (wait,) = self._checklist.lines[len(occasion.findings) - 1][1]
            assert isinstance(wait, Wait)
            if wait.unless == event.name:
                occasion.waiting = [match for match in occasion.waiting if not self._ends(wait, match, event)]
                if not occasion.waiting:
                    came = f"{event.name} came {say(self._world.clock.now - occasion.time_s, 's')} later"
                    occasion.findings[-1].holds, occasion.findings[-1].notes = False, [came]
                    occasion.until_s = self._world.clock.now
        self._emit(event)

    def _ends(self, wait: Wait, match: Match, event: Event) -> bool:
        piece, at = self._probe.value(wait.piece, match), self._probe.value(wait.at, match)
        return piece in (None, event.piece) and at in (None, event.at)
