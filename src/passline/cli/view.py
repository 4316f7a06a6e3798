"""`passline view`"""

import sys
import webbrowser
from contextlib import suppress
from pathlib import Path

import click

from passline.cli.stores import folder_argument, store_errors


@click.command()
@folder_argument
@click.option("--host", default="127.0.0.1", show_default=True, help="Off loopback, readers need the token it prints.")
@click.option("--port", default=0, type=click.IntRange(0, 65_535), help="By default, any that is free.")
@click.option("--open/--no-open", "opens", default=None, help="Open a browser; by default, when run from a terminal.")
def view(folder: Path, host: str, port: int, opens: bool | None) -> None:
    """Show the run in DIR in a browser, until Ctrl-C."""
    serve_console(folder, host, port, sys.stdout.isatty() if opens is None else opens)


def serve_console(folder: Path, host: str = "127.0.0.1", port: int = 0, opens: bool = True) -> None:
    from passline.console.app import add_console
    from passline.service import access

    app, token = access.new_app("Passline"), None if access.is_loopback(host) else access.new_token()
    access.guard(app, host, token)
    with store_errors():
        add_console(app, folder)
    try:
        listener = access.listen(app, host, port)
    except OSError as error:
        raise click.ClickException(f"can't listen on {host}, port {port}: {error.strerror}") from None
    with listener, suppress(KeyboardInterrupt):
        click.echo(f"The console is at {listener.url}; Ctrl-C stops it" + (f"\nIts token is {token}" if token else ""))
        if opens:
            webbrowser.open(listener.url)
        listener.wait()


def offer_console(folder: Path, is_kept: bool) -> None:
    """Asks, if there is someone to ask. Otherwise it says how to get there."""
    if sys.stdin.isatty() and sys.stdout.isatty():
        if click.confirm("\nLook at this run in the console?", default=True):
            serve_console(folder)
    elif is_kept:
        click.echo(f"\nTo look at this run in the console: passline view {folder}")
    else:
        click.echo("\nTo look at this run in the console: passline demo --out demo, then passline view demo/result")
