"""`passline diff`"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import UTC, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import click

from passline.cli.extras import needing
from passline.cli.lines import functions_option, line_errors, open_line
from passline.cli.tables import printable

if TYPE_CHECKING:
    from passline.engine.trace import Firing
    from passline.line_diff import Alteration, Difference

_MOST_SHOWN = 10


@click.command()
@click.argument("old_line")
@click.argument("new_line")
@click.argument("recordings", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--all", "shows_all", is_flag=True, help=f"List every alteration, not the first {_MOST_SHOWN} of a sort.")
@click.option("--json", "as_json", is_flag=True, help="Print it all as data.")
@click.option("--exit-code", is_flag=True, help="Exit with 1 if a piece or an alarm is altered.")
@functions_option
def diff(
    old_line: str,
    new_line: str,
    recordings: Sequence[Path],
    shows_all: bool,
    as_json: bool,
    exit_code: bool,
    function_files: Sequence[Path],
) -> None:
    """Show which pieces and alarms in RECORDINGS fare otherwise under NEW_LINE, and the first firing that differs."""
    from passline.events import RuleError
    from passline.line_diff import compare
    from passline.perception.signals import RecordingError

    old, new = open_line(old_line, function_files), open_line(new_line, function_files)
    try:
        with line_errors(), needing("vision"):
            difference = compare(old, new, recordings)
    except (RecordingError, RuleError, OSError) as error:
        raise click.ClickException(str(error)) from None
    zone = ZoneInfo(new.plant.files.zone) if new.plant.files.zone else UTC
    if as_json:
        click.echo(json.dumps(_as_data(difference, zone), indent=2, ensure_ascii=False, default=str))
    else:
        click.echo("\n".join(map(printable, _report(difference, zone, None if shows_all else _MOST_SHOWN))))
    if exit_code and (difference.pieces or difference.alarms):
        raise click.exceptions.Exit(1)


def _report(difference: "Difference", zone: tzinfo, most: int | None) -> Iterator[str]:
    def first_of(lines: list[Any], indent: str) -> Iterator[Any]:
        yield from lines[:most]
        if most and len(lines) > most:
            yield f"{indent}and {len(lines) - most} more, which --all lists"

    old_alarms, new_alarms = difference.alarm_counts
    yield f"{len(difference.pieces)} of {difference.piece_count} pieces altered"
    yield f"{old_alarms} alarm{'s' * (old_alarms != 1)} under the old line (-), {new_alarms} under the new (+)"
    if difference.first is None:
        yield "Every firing is the same."
        return
    if difference.pieces:
        yield from ("", "Pieces")
    blocks = [
        [f"  {name}", *first_of([f"    {_said(alteration, zone)}" for alteration in alterations], "    ")]
        for name, alterations in difference.pieces.items()
    ]
    for block in first_of(blocks, "  "):
        yield from [block] if isinstance(block, str) else block
    if difference.alarms:
        yield from ("", "Alarms", *first_of([f"  {_said(alteration, zone)}" for alteration in difference.alarms], "  "))
    yield from ("", "First firing that differs")
    for sign, firing in zip("-+", difference.first, strict=True):
        yield from _firing_lines(sign, firing, zone) if firing else [f"  {sign} none"]


def _said(alteration: "Alteration", zone: tzinfo) -> str:
    from passline.wording import stamp

    old, new = alteration
    shown = new or old
    assert shown
    sign, was = ("~", f", not at {stamp(old.time, zone)}") if old and new else ("+" if new else "-", "")
    return f"{sign} {stamp(shown.time, zone)}  {shown.text}{was}" + f"  [{shown.rule}]" * bool(shown.rule)


def _firing_lines(sign: str, firing: "Firing", zone: tzinfo) -> Iterator[str]:
    from passline.explanation import chain
    from passline.wording import describe_change, say, stamp

    step = next(chain(firing, zone))
    yield f"  {sign} {stamp(firing.time, zone)}  L{step.layer} {step.rule} ({step.file}:{step.line}), on {step.trigger}"
    if step.values:
        yield "      " + ", ".join(
            f"{name} = {say(value, step.units.get(name, ''))}" for name, value in step.values.items()
        )
    for kind, _, subject, detail in firing.changes:
        yield f"      so {subject} {describe_change(kind, detail)}"


def _as_data(difference: "Difference", zone: tzinfo) -> dict[str, Any]:
    from passline.explanation import chain
    from passline.wording import stamp

    def sides(alteration: "Alteration") -> dict[str, Any]:
        named = alteration._asdict().items()
        return {side: one and one._asdict() | {"time": stamp(one.time, zone)} for side, one in named}

    def told(firing: "Firing") -> dict[str, Any]:
        changes = [{"kind": kind, "subject": subject, "detail": detail} for kind, _, subject, detail in firing.changes]
        return {"time": stamp(firing.time, zone), "changes": changes, "steps": list(map(asdict, chain(firing, zone)))}

    first = difference.first and dict(zip(("old", "new"), (one and told(one) for one in difference.first), strict=True))
    return {
        "pieces": {name: list(map(sides, alterations)) for name, alterations in difference.pieces.items()},
        "alarms": list(map(sides, difference.alarms)),
        "first_firing": first,
    }
