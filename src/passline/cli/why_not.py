"""`passline why-not`"""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from datetime import UTC, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import click

from passline.cli.lines import functions_in, functions_option, line_errors
from passline.cli.why import instant
from passline.wording import stamp

if TYPE_CHECKING:
    from passline.why_not.inquiry import Answer
    from passline.why_not.watching import Occasion

_MARKS = {True: "✓", False: "✗", None: "?"}
_UNFAITHFUL = (
    "Warning: the rules did not fire just as they did in this run, so what follows may differ from it. "
    "Other standard rules, other functions or a video's appearances would do that."
)


@click.command("why-not")
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, path_type=Path))
@click.argument("rule")
@click.option("--at", required=True, help="2027-01-04T06:30:00Z; 06:30:00 in a run of under a day; 90s on its clock.")
@click.option("--piece", help="The piece that the rule should have matched, by the name that it had then.")
@click.option("--json", "as_json", is_flag=True, help="As data.")
@functions_option
def why_not(folder: Path, rule: str, at: str, piece: str | None, as_json: bool, function_files: Sequence[Path]) -> None:
    """Tick or cross each condition of RULE, with its values at that time in the run in DIR."""
    from passline.engine.probing import ProbeError
    from passline.explanation import UnknownPiece
    from passline.replay.store import StoreReader
    from passline.replay.tables import StoreError
    from passline.why_not.inquiry import NEAR_S, NoAnswer, inquire

    functions = functions_in(function_files)
    try:
        with closing(StoreReader(folder)) as store, line_errors():
            zone, (first, last) = ZoneInfo(store.zone) if store.zone else UTC, store.span()
            at_s = instant(at, zone, first, last)
            if not first - NEAR_S < at_s < last + NEAR_S:
                raise NoAnswer(f"the run goes from {stamp(first, zone)} to {stamp(last, zone)}, and {at} is not in it")
            if piece:
                store.history(piece)
            answer = inquire(store, rule, max(at_s, first), piece, functions)
    except (StoreError, NoAnswer, UnknownPiece, ProbeError, TypeError) as error:
        raise click.ClickException(str(error)) from None
    if not answer.is_faithful:
        click.echo(_UNFAITHFUL, err=True)
    text = json.dumps(_as_data(answer), indent=2, ensure_ascii=False) if as_json else "\n".join(_lines(answer, zone))
    click.echo(text.encode())


def _lines(answer: "Answer", zone: tzinfo) -> Iterator[str]:
    rule = answer.rule
    verdict = "fired" if answer.fired else "did not fire"
    yield f"L{rule.layer} {rule.name} ({rule.span.place}) {verdict} at about {_clock(answer.at_s, zone)}"
    for occasion in answer.then:
        heading = "It was set off" if answer.was_set_off else "Nothing set it off. Its conditions"
        yield f"\n{heading} at {_clock(occasion.time_s if answer.was_set_off else answer.at_s, zone)}"
        yield from _checklist(occasion, zone)
    for which, other in (("last", answer.before), ("next", answer.after)):
        if other:
            yield f"\nIt was {which} set off at {_clock(other.time_s, zone)}"
            yield from _checklist(other, zone)


def _checklist(occasion: "Occasion", zone: tzinfo) -> Iterator[str]:
    for finding in occasion.findings:
        yield f"  {_MARKS[finding.holds]} {finding.text}"
        yield from (f"        {note}" for note in finding.notes)
    if occasion.fired:
        yield f"  So it fired at {_clock(occasion.until_s, zone)}."
    elif occasion.stopped_by:
        yield f"  ✗ but {occasion.stopped_by} had its turn first, and stopped the event"


def _clock(time_s: float, zone: tzinfo) -> str:
    return stamp(time_s, zone)[11:23]


def _as_data(answer: "Answer") -> dict[str, Any]:
    def told(occasion: "Occasion") -> dict[str, Any]:
        conditions = [asdict(finding) for finding in occasion.findings]
        return {
            "time_s": occasion.time_s,
            "fired": occasion.fired,
            "stopped_by": occasion.stopped_by,
            "conditions": conditions,
        }

    rule = answer.rule
    return {
        **{"rule": rule.name, "layer": rule.layer, "file": rule.span.source.name, "line": rule.span.line},
        **{"time_s": answer.at_s, "fired": answer.fired, "set_off": answer.was_set_off},
        "then": [told(occasion) for occasion in answer.then],
        "before": answer.before and told(answer.before),
        "after": answer.after and told(answer.after),
    }
