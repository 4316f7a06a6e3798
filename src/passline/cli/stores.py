"""What the commands that read a run or a live line's store have in common."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

folder_argument = click.argument("folder", metavar="DIR", type=click.Path(exists=True, path_type=Path))
out_option = click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The file to write."
)
force_option = click.option("--force", is_flag=True, help="Replace that file if it is there.")


@contextmanager
def store_errors() -> Iterator[None]:
    import sqlite3

    from passline.replay.tables import StoreError

    try:
        yield
    except (StoreError, OSError) as error:
        raise click.ClickException(str(error)) from None
    except sqlite3.DatabaseError as error:
        raise click.ClickException(f"the store is damaged: {error}") from None


def refuse_to_replace(out: Path, force: bool) -> None:
    if out.exists() and not force:
        raise click.ClickException(f"{out} is there already; choose another name, or replace it with --force")
    if not out.parent.is_dir():
        raise click.ClickException(f"there is no folder {out.parent}")


def write_whole(out: Path, chunks: Iterable[bytes]) -> None:
    """A failure leaves what was there. A device or a pipe is written to as it is."""
    if out.exists() and not out.is_file():
        with out.open("wb") as file:
            file.writelines(chunks)
        return
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=out.resolve().parent) as scratch:
        with (draft := Path(scratch, out.name)).open("wb") as file:
            file.writelines(chunks)
        draft.replace(out.resolve())
