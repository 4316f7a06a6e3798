"""`passline export`"""

from pathlib import Path

import click

from passline.cli.stores import folder_argument, force_option, out_option, refuse_to_replace, store_errors, write_whole


@click.command()
@folder_argument
@click.argument("what", type=click.Choice(["pieces", "events", "ocel"]))
@out_option
@force_option
def export(folder: Path, what: str, out: Path, force: bool) -> None:
    """Write the pieces or the events in DIR as CSV, or both as an OCEL 2.0 log in JSON."""
    from passline.console.export import FORMATS
    from passline.console.record import Record

    refuse_to_replace(out, force)
    with store_errors(), Record(folder, is_whole=True).reading() as reading:
        write_whole(out, FORMATS[what](reading))
