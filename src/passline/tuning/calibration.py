"""Measures, edits and measures again, since pieces are followed better once the worst figures are mended."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

import numpy as np

from passline.dsl.diagnostics import LineError, Source
from passline.fusion.selection import Priors, select
from passline.line import Line, build
from passline.tuning.editing import edited, rounded
from passline.tuning.figures import POSITION, Figure, Key, error_of, figures_of, with_error
from passline.tuning.measuring import Evidence, measure

MOST_PASSES = 5
_SURE_SDS = 3.0
_LATER_SHARE = 0.25
_LEARNT_SHARE = 0.5  # of its first doubt; with more left, the recording has said little of a figure


@dataclass(frozen=True)
class Finding:
    key: Key
    declared: float
    measured: float | None
    sd: float | None
    edit: float | None
    """The value to write, if the declared one is surely wrong by enough to matter."""
    fixes: int
    rival: Key | None
    """A figure that, edited in place of this one, would fit the recording about as well."""


@dataclass(frozen=True)
class Calibration:
    findings: list[Finding]
    sources: list[tuple[Source, Source]]
    """The line's own files, as they are and as edited."""
    has_settled: bool

    @property
    def vaguest_position(self) -> tuple[str, float] | None:
        """Of the detectors that count as declared, the one that may be furthest off, and how far."""
        bounds = [
            (one.key.equipment, abs(one.measured - one.declared) + _SURE_SDS * one.sd)
            for one in self.findings
            if one.key.sort is POSITION and one.edit is None and one.measured is not None and one.sd is not None
        ]
        return max(bounds, key=itemgetter(1), default=None)


def calibrate(line: Line, paths: Sequence[Path], on_pass: Callable[[int], None] = lambda number: None) -> Calibration:
    if not figures_of(line.plant):
        raise LineError("the line has no table, stand, detector or camera to calibrate")
    first = _settle(line, paths, on_pass, trusted=set())
    doubtful = [one.key for one in first.findings if one.rival and one.rival.equipment != one.key.equipment]
    if not doubtful:
        return first
    # The wrong one of two suspects spoils the lengths that later areas are given, and so leads to more edits.
    second = _settle(line, paths, on_pass, trusted={doubtful[0]})
    return min(first, second, key=lambda result: (not result.has_settled, sum(map(_moves_detector, result.findings))))


def _moves_detector(finding: Finding) -> bool:
    return finding.edit is not None and finding.key.sort.narrow_sd < finding.key.sort.wide_sd


def _settle(line: Line, paths: Sequence[Path], on_pass: Callable[[int], None], trusted: set[Key]) -> Calibration:
    declared = figures_of(line.plant)
    own = [source for source in line.sources if not source.standard]
    functions = {name: function.call for name, function in line.program.functions.items() if not function.standard}
    doubts = {key: key.sort.wide_sd for key in declared}
    for number in range(1, MOST_PASSES + 1):
        on_pass(number)
        used = figures_of(line.plant)
        findings = _findings(declared, used, measure(line, paths, doubts), trusted)
        edits = {finding.key: finding.edit for finding in findings if finding.edit is not None}
        sources = [edited(source, edits) for source in own]
        has_settled = all(_agrees(finding, used[finding.key].value) for finding in findings)
        if has_settled:
            break
        line, doubts = build(sources, functions), {finding.key: _doubt_after(finding) for finding in findings}
    return Calibration(findings, list(zip(own, sources, strict=True)), has_settled)


def _findings(
    declared: dict[Key, Figure], used: dict[Key, Figure], evidence: Evidence, trusted: set[Key]
) -> list[Finding]:
    """The evidence is of errors in the figures that were `used`; suspicion falls on those that are declared."""
    keys = list(declared)
    shifts = np.array([error_of(key, declared[key].value, used[key].value) for key in keys])
    priors = np.array([(key.sort.narrow_sd, key.sort.wide_sd, key.sort.odds_against) for key in keys]).T
    lowest = np.array([declared[key].lowest - declared[key].value if key.sort.unit else -1.0 for key in keys])
    lowest[[keys.index(key) for key in trusted]] = np.inf
    pull = evidence.pull - evidence.information.dot(shifts)
    selection = select(evidence.information, pull, Priors(*np.vstack([priors, lowest])))
    findings = []
    for index, (key, figure) in enumerate(declared.items()):
        error, sd = float(selection.errors[index]), float(selection.sds[index])
        measured = with_error(key, used[key].value, error + float(shifts[index]))
        is_wrong = selection.freed[index] and abs(error) > max(key.sort.least_change, _SURE_SDS * sd)
        is_learnt = is_wrong or sd < _LEARNT_SHARE * key.sort.wide_sd
        edit = min(max(rounded(key.sort, measured), figure.lowest), figure.highest)
        findings.append(
            Finding(
                key,
                figure.value,
                measured if is_learnt else None,
                (sd if key.sort.unit else sd * abs(measured)) if is_learnt else None,
                edit if is_wrong and edit != figure.value else None,
                evidence.fixes[key.equipment],
                keys[selection.rivals[index]] if index in selection.rivals else None,
            )
        )
    return findings


def _doubt_after(finding: Finding) -> float:
    """Narrower gates keep out the false edges that the first pass may have let in."""
    sort = finding.key.sort
    is_suspect = finding.measured is None or _moves_detector(finding)
    return sort.wide_sd if is_suspect else sort.wide_sd * _LATER_SHARE


def _agrees(finding: Finding, used: float) -> bool:
    """Whether the pass was made with about the figure that it led to."""
    wanted = finding.declared if finding.edit is None else finding.edit
    doubt = 0.0 if finding.sd is None else 2 * _SURE_SDS * finding.sd / (1.0 if finding.key.sort.unit else abs(used))
    return abs(error_of(finding.key, wanted, used)) <= max(2 * finding.key.sort.least_change, doubt)
