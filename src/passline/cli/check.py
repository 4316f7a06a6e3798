"""`passline check`"""

import re
from collections.abc import Sequence
from pathlib import Path

import click

from passline.cli.lines import functions_in, functions_option, line_errors, open_line


@click.command()
@click.argument("line")
@functions_option
def check(line: str, function_files: Sequence[Path]) -> None:
    """Report every problem in LINE: a .line file, a folder of them, or a bundled line."""
    from passline.simulator.settings import check_settings

    loaded = open_line(line, function_files)
    if loaded.plant.simulation:
        with line_errors():
            check_settings(loaded.plant)
    if any(re.search(r"^test\b", source.text, re.MULTILINE) for source in loaded.sources):
        from passline.testing.suite import cases_of

        with line_errors():
            cases_of(loaded, functions_in(function_files))
    rules = loaded.program.rules
    own = sum(not rule.span.source.standard for rule in rules)
    counts = {"signal": len(loaded.plant.signals), "own rule": own, "standard rule": len(rules) - own}
    listed = ", ".join(f"{count} {word}{'s' * (count != 1)}" for word, count in counts.items())
    click.echo(f"{loaded.name or line}: no problems in {listed}")
