"""`passline why`"""

import math
import re
from contextlib import closing, suppress
from datetime import UTC, datetime, time, timedelta, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

import click

from passline.cli.stores import folder_argument, store_errors

if TYPE_CHECKING:
    from passline.explanation import Explanation

_ROUNDING_S = 0.001  # so that a time copied from the story includes what happened at it


@click.command()
@folder_argument
@click.argument("piece")
@click.option("--at", help="As it was at 2027-01-04T06:30:00Z; 06:30:00 in a run of under a day; 90s on its clock.")
@click.option("--json", "as_json", is_flag=True, help="As data.")
def why(folder: Path, piece: str, at: str | None, as_json: bool) -> None:
    """Tell PIECE's story in the run in DIR, and the rules behind what is believed of it."""
    explanation = explain_stored(folder, piece, at)
    click.echo(explanation.to_json() if as_json else str(explanation))


def explain_stored(folder: Path, piece: str, at: str | None = None) -> "Explanation":
    from passline.explanation import UnknownPiece, explain
    from passline.replay.store import StoreReader

    try:
        with store_errors(), closing(StoreReader(folder)) as store:
            zone = ZoneInfo(store.zone) if store.zone else UTC
            until = math.inf if at is None else instant(at, zone, *store.span()) + _ROUNDING_S
            return explain(piece, store.history(piece, until), zone)
    except UnknownPiece as error:
        raise click.ClickException(str(error)) from None


def instant(text: str, zone: tzinfo, first: float, last: float) -> float:
    if seconds := re.fullmatch(r"(\d+(?:\.\d+)?) ?s", text):
        return float(seconds[1])
    with suppress(ValueError):
        written = datetime.fromisoformat(text)
        return written.replace(tzinfo=written.tzinfo or zone).timestamp()
    try:
        clock = time.fromisoformat(f"0{text}" if text[1:2] == ":" else text)
    except ValueError:
        raise click.BadParameter("give a time such as 2027-01-04T06:30:00Z or 06:30:00", param_hint="--at") from None
    if last - first >= 86_400:
        raise click.BadParameter("the run is longer than a day, so give the date too", param_hint="--at")
    start = datetime.fromtimestamp(first, clock.tzinfo or zone)
    choices = [datetime.combine(start + timedelta(days), clock, start.tzinfo).timestamp() for days in (0, 1)]
    return min(choices, key=lambda choice: abs(choice - (first + last) / 2))
