"""`passline simulate`"""

from collections.abc import Sequence
from dataclasses import replace
from math import inf
from pathlib import Path

import click

from passline.cli import casting
from passline.cli.extras import needing
from passline.cli.lines import functions_option, line_errors, open_line
from passline.dsl.model import Camera, Caster


@click.command()
@click.argument("line")
@click.option(
    "--scenario",
    default="clean",
    show_default=True,
    help="clean, slow, missing-10, missing-20, redundant-10, redundant-20, faults or mixed. "
    "For a caster: clean, dusk, harsh, faults or mixed.",
)
@click.option("--seed", default=0, show_default=True, help="The same seed gives the same files.")
@click.option("--minutes", type=float, help=f"The length of the recording: 90, or {casting.MINUTES:g} for a caster.")
@click.option("--cameras/--no-cameras", default=True, help="Write each camera's boxes too.")
@click.option("--video", is_flag=True, help="Write each camera's rendered video instead of its boxes.")
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The folder to write.")
@click.option("--force", is_flag=True, help="Replace recording/ and truth/ in that folder.")
@functions_option
def simulate(
    line: str,
    scenario: str,
    seed: int,
    minutes: float | None,
    cameras: bool,
    video: bool,
    out: Path,
    force: bool,
    function_files: Sequence[Path],
) -> None:
    """Simulate LINE, and write a recording with its truth."""
    from passline import simulator

    loaded = open_line(line, function_files)
    try:
        if any((plant := loaded.plant).each(Caster)):
            minutes = casting.MINUTES if minutes is None else minutes
            casting.simulate_caster(loaded, scenario, seed, minutes, out, cameras, force)
        else:
            minutes = 90.0 if minutes is None else minutes
            filmed_s = {camera.name: inf for camera in plant.each(Camera) if video and cameras}
            with line_errors(), needing("vision"):
                simulation = simulator.simulate(plant, scenario, seed, minutes, cameras)
                replace(simulation, filmed_s=filmed_s).write(out, force=force)
    except FileExistsError as error:
        raise click.ClickException(f"{error}; choose another folder, or replace it with --force") from error
    except (OSError, ValueError) as error:
        raise click.ClickException(str(error)) from error
    click.echo(f"{minutes:g} minutes of {scenario}, seed {seed}: {out / 'recording'} and {out / 'truth'}")
