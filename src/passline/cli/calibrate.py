"""`passline calibrate`"""

import difflib
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from passline.cli.extras import needing
from passline.cli.lines import functions_option, line_errors, open_line
from passline.cli.saving import save_source
from passline.cli.tables import aligned

if TYPE_CHECKING:
    from passline.dsl.diagnostics import Source
    from passline.tuning.calibration import Calibration, Finding


@click.command()
@click.argument("line")
@click.argument("recordings", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--write", is_flag=True, help="Make the edits in the line's files.")
@click.option("--all", "lists_all", is_flag=True, help="Also list the figures that need no edit.")
@click.option("--json", "as_json", is_flag=True, help="Print every figure as data.")
@functions_option
def calibrate(
    line: str, recordings: Sequence[Path], write: bool, lists_all: bool, as_json: bool, function_files: Sequence[Path]
) -> None:
    """Measure LINE's drive ratios, detector positions and delays, elongations and camera delays from RECORDINGS."""
    from passline.events import RuleError
    from passline.perception.signals import RecordingError
    from passline.tuning import calibration

    loaded = open_line(line, function_files)
    if write and not all(source.standard or Path(source.name).is_file() for source in loaded.sources):
        raise click.ClickException(f"{line} is a bundled line; copy its folder, and calibrate the copy")
    try:
        with line_errors(), needing("vision"):
            result = calibration.calibrate(loaded, recordings, _announce)
        click.echo(_as_json(result) if as_json else "\n".join(_report(result, lists_all, write)))
        if not any(finding.measured is not None for finding in result.findings):
            raise click.ClickException("nothing could be measured: no piece was followed from one sensor to another")
        if not result.has_settled:
            raise click.ClickException(
                f"the figures had not settled after {calibration.MOST_PASSES} passes, so nothing was written. "
                "See with `passline run` whether the line follows the pieces at all."
            )
        for old, new in result.sources if write else ():
            _save(old, new)
    except (RecordingError, RuleError, OSError) as error:
        raise click.ClickException(str(error)) from None


def _announce(number: int) -> None:
    if sys.stderr.isatty():
        click.echo(f"Pass {number} over the recording", err=True)


def _report(result: "Calibration", lists_all: bool, write: bool) -> Iterator[str]:
    findings = result.findings
    edits = [finding for finding in findings if finding.edit is not None]
    unseen = sum(finding.measured is None for finding in findings)
    yield (
        f"Of {len(findings)} figures, {len(edits)} to edit, {len(findings) - len(edits) - unseen} as declared, "
        f"and {unseen} that the recording does not show."
    )
    if vaguest := result.vaguest_position:
        yield f"A detector that counts as declared may be up to {vaguest[1]:.2f} m off, as {vaguest[0]} may."
    yield ""
    header = ("machine", "figure", "declared", "measured", "sd", "fixes", "edit", "note")
    yield from aligned(header, [_row(finding) for finding in (findings if lists_all else edits)])
    for old, new in result.sources:
        lines = difflib.unified_diff(old.text.split("\n"), new.text.split("\n"), old.name, new.name, n=1, lineterm="")
        yield from ("\n" + text if text.startswith("--- ") else text for text in lines)
    if edits and not write:
        yield "\n--write makes these edits."


def _row(finding: "Finding") -> tuple[str, ...]:
    (name, sort), rival = finding.key, finding.rival

    def said(value: float | None) -> str:
        if value is None:
            return ""
        return {"m": f"{value:.3f} m", "s": f"{value * 1000:.0f} ms"}.get(sort.unit, f"{value:.5g}")

    sd = said(finding.sd) if sort.unit or not finding.sd else f"{finding.sd / abs(finding.declared):.2%}"
    note = f"or else the {rival.sort.name} of {rival.equipment} is wrong" if rival else ""
    measured = said(finding.measured) or "not shown"
    return name, sort.name, said(finding.declared), measured, sd, str(finding.fixes or ""), said(finding.edit), note


def _as_json(result: "Calibration") -> str:
    figures = [
        {"machine": key.equipment, "figure": key.sort.name, "unit": key.sort.unit}
        | {name: getattr(finding, name) for name in ("declared", "measured", "sd", "edit", "fixes")}
        | {"rival": finding.rival and {"machine": finding.rival.equipment, "figure": finding.rival.sort.name}}
        for finding in result.findings
        for key in [finding.key]
    ]
    return json.dumps({"settled": result.has_settled, "figures": figures}, indent=2, ensure_ascii=False)


def _save(old: "Source", new: "Source") -> None:
    from passline.line import read_source

    path = Path(old.name)
    if new.text == old.text:
        return
    with line_errors():
        if read_source(path, old.name).text != old.text:
            raise click.ClickException(f"{path} was changed meanwhile, so it is left as it is")
        save_source(path, new.text)
