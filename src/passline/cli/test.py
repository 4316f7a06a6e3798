"""`passline test`"""

import gc
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from passline.cli.lines import functions_in, functions_option, line_errors, open_line

if TYPE_CHECKING:
    from passline.dsl.diagnostics import Span
    from passline.testing.running import Outcome

STANDARD = "standard"


@click.command()
@click.argument("line")
@click.option("-k", "containing", default="", metavar="TEXT", help="Only the tests with this in their names.")
@click.option("--coverage", is_flag=True, help="Fail if one of the line's rules fires in no test.")
@click.option("--prove", is_flag=True, help="Switch each rule off in turn, and fail if no test notices.")
@click.option("--trace", "whole_trace", is_flag=True, help="Show every firing of a test that fails.")
@click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write JUnit XML to this file.")
@click.option("--verbose", "-v", is_flag=True, help="Name the tests that pass, too.")
@functions_option
def test(
    line: str,
    containing: str,
    coverage: bool,
    prove: bool,
    whole_trace: bool,
    junit: Path | None,
    verbose: bool,
    function_files: Sequence[Path],
) -> None:
    """Run the `test` blocks of LINE. With `standard` for LINE, run those of the standard rules."""
    from passline import kb
    from passline.testing import reporting
    from passline.testing.running import run_case
    from passline.testing.suite import cases_of, rules_in

    is_standard = line == STANDARD and not Path(line).exists()
    loaded = open_line(str(kb.TESTS) if is_standard else line, function_files)
    with line_errors():
        cases = cases_of(loaded, functions_in(function_files), containing)
    if not cases:
        raise click.ClickException(f"{line} has no test" + (f" with {containing} in its name" if containing else "s"))
    # Each test leaves a tracker behind, with a CLIPS that the collector can't see the size of.
    gc.freeze()
    gc.set_threshold(50_000, 2, 2)
    outcomes = []
    for case in cases:
        outcomes.append(outcome := run_case(case))
        if outcome.failures:
            click.echo(
                f"{click.style('FAILED', 'red')} {case.name}\n{reporting.describe_failure(outcome, whole_trace)}\n"
            )
        elif verbose:
            click.echo(f"passed {case.name}")
    if junit:
        _write(junit, reporting.junit(outcomes))
    failed = sum(bool(outcome.failures) for outcome in outcomes)
    click.echo(f"{len(cases) - failed} passed, {failed} failed")
    sources = dict.fromkeys(source for case in cases for source in case.line.sources)
    rules = rules_in([source for source in sources if source.standard == is_standard])
    is_covered = _tell_coverage(rules, outcomes, name_gaps=coverage or not containing)
    is_proved = not prove or _tell_proofs({} if containing else rules, outcomes)
    if failed or not is_proved or (coverage and not is_covered):
        raise click.exceptions.Exit(1)


def _write(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise click.ClickException(f"{path} can't be written: {error.strerror}") from None


def _tell_coverage(rules: Mapping[str, "Span"], outcomes: Sequence["Outcome"], name_gaps: bool) -> bool:
    unfired = [rule for rule in rules if not any(rule in outcome.fired for outcome in outcomes)]
    if rules:
        click.echo(f"{len(rules) - len(unfired)} of {len(rules)} rules fired")
    for rule in unfired if name_gaps else ():
        click.echo(f"  {rules[rule].place}: {rule} fired in no test")
    return not unfired


def _tell_proofs(rules: Mapping[str, "Span"], outcomes: Sequence["Outcome"]) -> bool:
    from passline.testing.running import prove

    claimed = [rule for outcome in outcomes for rule in outcome.case.relies_on]
    proofs = [prove(rule, outcomes) for rule in dict.fromkeys([*rules, *claimed])]
    click.echo(f"{sum(bool(proof.needed_by) for proof in proofs)} of {len(proofs)} rules are needed by a test")
    gaps = [
        f"{case.span.place}: this test relies on {proof.rule}, but passes without it"
        for proof in proofs
        for case in proof.idle_claims
    ]
    gaps += [
        f"{rules[p.rule].place}: no test fails without {p.rule}" for p in proofs if p.rule in rules and not p.needed_by
    ]
    for gap in gaps:
        click.echo(f"  {gap}")
    return not gaps
