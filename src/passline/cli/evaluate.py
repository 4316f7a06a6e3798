"""`passline evaluate`"""

import json
from dataclasses import asdict, fields
from pathlib import Path

import click

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_UNITS = {"pct": " %", "cm": " cm", "h": " an hour"}


@click.command()
@click.argument("run_dir", type=_FOLDER)
@click.argument("truth_dir", type=_FOLDER)
@click.option("--json", "as_json", is_flag=True, help="Print the figures as one JSON object.")
def evaluate(run_dir: Path, truth_dir: Path, as_json: bool) -> None:
    """Score RUN_DIR, from `passline run --every 1s`, against a simulation's TRUTH_DIR."""
    from passline import evaluation

    try:
        scores = evaluation.evaluate(run_dir, truth_dir)
    except (evaluation.EvaluationError, OSError) as error:
        raise click.ClickException(str(error)) from error
    if as_json:
        click.echo(json.dumps(asdict(scores)))
        return
    for figure in fields(scores):
        value, unit = getattr(scores, figure.name), _UNITS.get(figure.name.rpartition("_")[2], "")
        click.echo(f"{figure.metadata['label']:<44}" + (f"{'-':>8}" if value is None else f"{value:>8}{unit}"))
