"""`passline render`"""

import os
from pathlib import Path

import click

from passline.cli.extras import needing, work_through


@click.command()
@click.argument("network", type=click.Choice(["detector", "reid"]))
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="A new folder.")
@click.option("--count", default=2000, show_default=True, type=click.IntRange(4), help="Strips, or pieces for reid.")
@click.option("--seed", default=0, show_default=True, type=click.IntRange(0), help="The same seed gives the same set.")
@click.option("--queues", default=0.2, show_default=True, type=click.FloatRange(0, 1), help="Their share of strips.")
@click.option("--jobs", type=click.IntRange(1), help="Processes that render strips.  [default: one a core]")
def render(network: str, out: Path, count: int, seed: int, queues: float, jobs: int | None) -> None:
    """Render a training set of random scenes, for `passline train`."""
    with needing("vision"):
        from passline.simulator.rendering.training_sets import render_crops, render_strips
    jobs = jobs or os.cpu_count() or 1
    steps = render_strips(out, count, seed, queues, jobs) if network == "detector" else render_crops(out, count, seed)
    try:
        work_through(steps, count, "Rendering")
    except OSError as error:
        raise click.ClickException(str(error)) from None
    click.echo(f"Train on it with: passline train {network} {out} --out MODEL")
