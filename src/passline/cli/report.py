"""`passline report`"""

import math
from pathlib import Path

import click

from passline.cli.stores import folder_argument, force_option, out_option, refuse_to_replace, store_errors, write_whole
from passline.cli.why import instant


@click.command()
@folder_argument
@out_option
@click.option("--from", "first", help="Leave out what came before this time, written as for `passline why --at`.")
@click.option("--to", "last", help="Leave out what came after this time.")
@force_option
def report(folder: Path, out: Path, first: str | None, last: str | None, force: bool) -> None:
    """Write the console for the run in DIR as one HTML file, which needs no server."""
    from passline.console.record import Record
    from passline.console.report import report as page_of

    refuse_to_replace(out, force)
    with store_errors(), Record(folder).reading() as reading:
        try:
            start = instant(first, reading.zone, reading.start, reading.end) if first else -math.inf
            end = instant(last, reading.zone, reading.start, reading.end) if last else math.inf
        except click.BadParameter as error:
            raise click.BadParameter(error.message, param_hint="--from or --to") from None
        if start >= end or start > reading.end or end < reading.start:
            raise click.ClickException("the run has nothing between --from and --to")
        write_whole(out, [page := page_of(reading, start, end).encode()])
    click.echo(f"Wrote {out}, {len(page) / 1e6:.1f} MB")
