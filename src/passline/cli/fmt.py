"""`passline fmt`"""

import difflib
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from passline.cli.saving import save_source
from passline.dsl.diagnostics import MAX_FILE_CHARACTERS, LineError, Source


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, allow_dash=True, path_type=Path))
@click.option("--check", is_flag=True, help="Change nothing, and fail if a file is not laid out.")
@click.option("--diff", "show_diff", is_flag=True, help="As --check, and show what would change.")
def fmt(paths: Sequence[Path], check: bool, show_diff: bool) -> None:
    """Lay out .line files, and all those under folders: by default, this one. `-` is standard input."""
    from passline.dsl.formatter import format_source

    is_wrong = False
    for path in _files(paths or [Path()]):
        try:
            source = _read(path)
            text = format_source(source)
            if text != source.text and (check or show_diff):
                is_wrong = True
                click.echo(_difference(source, text) if show_diff else f"{source.name} is not laid out")
            elif str(path) == "-" and not (check or show_diff):
                click.echo(text.encode(), nl=False)
            elif text != source.text:
                save_source(path, text)
                click.echo(f"{path} was laid out")
        except LineError as error:
            is_wrong = True
            click.echo(str(error), err=True)
    if is_wrong:
        raise click.exceptions.Exit(1)


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    from passline.line import files_in

    for path in paths:
        if not path.is_dir():
            yield path
        elif found := [file for folder in _folders(path) for file in files_in(folder)]:
            yield from found
        else:
            raise click.ClickException(f"there are no .line files under {path}")


def _folders(top: Path) -> Iterator[Path]:
    yield top
    for folder in sorted(top.glob("[!.]*/")):
        if folder.is_dir() and not folder.is_symlink():
            yield from _folders(folder)


def _read(path: Path) -> Source:
    from passline.line import read_source

    if str(path) != "-":
        return read_source(path, str(path))
    try:
        with click.open_file("-", encoding="utf-8-sig") as file:
            return Source("<input>", file.read(MAX_FILE_CHARACTERS + 1))
    except UnicodeDecodeError:
        raise LineError("the input is not UTF-8 text") from None


def _difference(source: Source, text: str) -> str:
    lines = difflib.unified_diff(source.text.split("\n"), text.split("\n"), source.name, source.name, lineterm="")
    return "\n".join(lines)
