"""The `passline` command. Each subcommand imports what it needs only when it runs."""

import atexit
import gc
import os

import click

from passline.cli.demo import demo
from passline.cli.evaluate import evaluate
from passline.cli.lines import check, compile_
from passline.cli.mot import mot
from passline.cli.run import run
from passline.cli.simulate import simulate
from passline.cli.why import why


@click.group(commands=[check, compile_, run, why, simulate, evaluate, mot, demo])
@click.version_option(package_name="passline")
def main() -> None:
    """Track the pieces in a steel or casting plant, by rules that explain themselves."""
    gc.set_threshold(1_000_000)  # few cycles are made, and looking for them as often as Python does costs a tenth
    atexit.register(gc.freeze)  # nor need it look for them on the way out
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are tiny, and its threads slow the start
