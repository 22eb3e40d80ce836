"""Runs each module of this folder that defines `run() -> Iterator[Outcome]`."""

import importlib
import pkgutil
from collections.abc import Callable, Iterator

import click

from benchmarks import conformance
from benchmarks.conformance.outcome import Outcome
from kernelgate_config.errors import KernelgateError

SHOWN_LINES = 12

Check = Callable[[], Iterator[Outcome]]


def find_check(name: str) -> Check | None:
    return getattr(importlib.import_module(f"{conformance.__name__}.{name}"), "run", None)


def show(outcome: Outcome, everything: bool) -> None:
    status = "FAIL" if outcome.faults else "ok"
    click.echo(f"  {status:4} {outcome.subject}: {outcome.matched}/{outcome.total}")
    lines = [*(f"! {fault}" for fault in outcome.faults), *(f"- {remark}" for remark in outcome.remarks)]
    for line in lines if everything else lines[:SHOWN_LINES]:
        click.echo(f"         {line}")
    if not everything and len(lines) > SHOWN_LINES:
        click.echo(f"         and {len(lines) - SHOWN_LINES} more, which --all shows")


def passes(check: Check, everything: bool) -> bool:
    verdicts = []
    try:
        for outcome in check():
            show(outcome, everything)
            verdicts.append(not outcome.faults)
    except KernelgateError as error:
        click.echo(f"  FAIL could not run: {error}")
        return False
    return bool(verdicts) and all(verdicts)


MODULES = [module.name for module in pkgutil.iter_modules(conformance.__path__) if module.name != "__main__"]


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(MODULES), metavar="[CHECK]...")
@click.option("--all", "everything", is_flag=True, help="Show every difference.")
def main(names: tuple[str, ...], everything: bool) -> None:
    """Hold kernelgate to the answer keys of real trees: the named checks, or all."""
    failed = []
    for name in names or MODULES:
        if check := find_check(name):
            click.echo(name)
            if not passes(check, everything):
                failed.append(name)
        elif names:
            raise click.UsageError(f"{name} is not a check")
    if failed:
        raise click.ClickException(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
