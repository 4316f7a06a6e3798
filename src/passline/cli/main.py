"""The `passline` command. Each subcommand imports what it needs only when it runs."""

import atexit
import gc
import os
import pkgutil
from functools import partial
from importlib import import_module
from pathlib import Path

import click


class _ModuleCommands(click.Group):
    """`passline why-not` is the command of that name in why_not.py, so that one command loads no other."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name in _module_names() if self.get_command(ctx, name)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name == "main" or cmd_name not in _module_names():
            return None
        members = vars(import_module(f"passline.cli.{cmd_name.replace('-', '_')}")).values()
        return next((each for each in members if isinstance(each, click.Command) and each.name == cmd_name), None)


def _module_names() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules([str(Path(__file__).parent)])]


@click.group(cls=_ModuleCommands)
@click.version_option(package_name="passline")
def main() -> None:
    """Track the pieces in a steel or casting plant, by rules that explain themselves."""
    from passline.dsl import shelf
    from passline.line_cache import cached, user_folder

    shelf.keep_with(partial(cached, user_folder()))
    gc.set_threshold(1_000_000)  # few cycles are made, and looking for them as often as Python does costs a tenth
    atexit.register(gc.freeze)  # nor need it look for them on the way out
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are tiny, and its threads slow the start
