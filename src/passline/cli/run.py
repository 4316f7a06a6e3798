"""`passline run`"""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from passline.cli.extras import needing
from passline.cli.lines import functions_option, open_line
from passline.cli.videos import check_starts, timing_options
from passline.dsl.units import TIME, find_unit

if TYPE_CHECKING:
    from passline.line import Line
    from passline.replay.run import Summary
    from passline.replay.screening import Screening

_BAR_STEPS = 1000


def interval(context: click.Context, parameter: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    match = re.fullmatch(r"\s*(\d*\.?\d+)\s*(\w*)\s*", text)
    unit = match and find_unit(match[2] or "s")
    if not match or not unit or unit.dimension != TIME or float(match[1]) * unit.scale < 1e-3:
        raise click.BadParameter("give a time of at least 1ms, such as 1s, 200ms or 5min")
    return float(match[1]) * unit.scale


def _layers(context: click.Context, parameter: click.Parameter, text: str) -> set[int]:
    if not re.fullmatch(r"L?[123]([,+ ]+L?[123])*", text.strip(), re.IGNORECASE):
        raise click.BadParameter("give layers such as L1,L2")
    return set(map(int, re.findall(r"\d", text)))


@click.command()
@click.argument("line")
@click.argument("recordings", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The folder to write.")
@click.option(
    "--every", callback=interval, help="The step of positions.csv: 1s, or less if a camera reports more often."
)
@click.option("--layers", default="L1,L2,L3", show_default=True, callback=_layers, help="The layers of rules to run.")
@click.option("--force", is_flag=True, help="Replace a result that is in that folder.")
@click.option("--annotate", is_flag=True, help="Write each camera's video with names, states and confidence.")
@click.option("--model", type=click.Path(path_type=Path), help="A detector's ONNX file, for every camera.")
@timing_options
@functions_option
def run(
    line: str,
    recordings: Sequence[Path],
    out: Path,
    every: float | None,
    layers: set[int],
    force: bool,
    annotate: bool,
    model: Path | None,
    starts: dict[str, str],
    fps: float | None,
    function_files: Sequence[Path],
) -> None:
    """Track the pieces in RECORDINGS: signal files, videos, folders of pictures, or folders with cameras/ in them.

    A video's name starts with its camera's, or it is given as CAMERA=VIDEO.
    """
    from passline.dsl.model import Camera

    loaded = open_line(line, function_files, layers)
    check_starts(starts, loaded.plant)
    every_s = every or min([1.0, *(camera.period for camera in loaded.plant.each(Camera))])
    screening = partial(viewing, starts=starts, fps=fps, annotate=annotate, model=model)
    run_with_progress(loaded, recordings, out, every_s, force, screening)


def viewing(**options: Any) -> "Screening":
    from passline.replay import playback

    with needing("vision"):
        return playback.viewing(**options)


def replay_with_progress(
    line: "Line", paths: Sequence[Path], out: Path, every_s: float, force: bool, screening: Callable[[], "Screening"]
) -> "Summary":
    from passline.events import RuleError
    from passline.perception.signals import RecordingError
    from passline.replay.run import replay

    try:
        with click.progressbar(
            length=_BAR_STEPS, label="Tracking", file=sys.stderr, hidden=not sys.stderr.isatty()
        ) as bar:
            return replay(
                line, paths, out, every_s, force, lambda share: bar.update(int(share * _BAR_STEPS) - bar.pos), screening
            )
    except FileExistsError as error:
        raise click.ClickException(f"{error}; choose another folder, or replace it with --force") from None
    except (RecordingError, RuleError, OSError) as error:
        raise click.ClickException(str(error)) from None


def run_with_progress(
    line: "Line",
    paths: Sequence[Path],
    out: Path,
    every_s: float,
    force: bool,
    screening: Callable[[], "Screening"] = viewing,
) -> None:
    summary = replay_with_progress(line, paths, out, every_s, force, screening)
    click.echo("\n".join(_summary_lines(summary, out)))
    for count, first in summary.late_rows:
        advice = "`time disorder 10 s` in the line would wait longer for them"
        click.echo(f"Warning: {count} rows came too late to be used, the first at {first}; {advice}", err=True)
    problems = [f"{fault}. Tracking went on without it." for fault in summary.camera_faults]
    if summary.missing_tags:
        problems.append(f"{summary.missing_tags}\nThe result was worked out without them.")
    if problems:
        raise click.ClickException("\n".join(problems))


def _summary_lines(summary: "Summary", out: Path) -> Iterator[str]:
    from passline.wording import stamp

    def listed(counts: Counter[str]) -> str:
        return ", ".join(f"{count} {word}" for word, count in counts.most_common()) or "none"

    yield f"Tracked {stamp(summary.start)} to {stamp(summary.end)}, with {summary.firings:,} rule firings"
    yield f"  on the line  {summary.on_line}"
    yield f"  left         {listed(summary.fates)}"
    if summary.skims is not None:
        yield f"  skims        {listed(summary.skims)}"
    yield f"  alarms       {listed(summary.alarms)}"
    yield f"  result       {out}"
