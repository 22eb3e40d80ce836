import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from kernelgate_cli import options, output

_OPTIONS = (
    click.option(
        "--runtime",
        metavar="SPEC",
        help="A requirement (onnxruntime==1.20.1) or the path of a wheel. Default: the newest release or, "
        "for a change, the release nearest to its base.",
    ),
    click.option(
        "--repo",
        type=click.Path(path_type=Path, file_okay=False),
        help="A clone whose change to test. With --base or --head, by default the one around this folder.",
    ),
    click.option("--base", metavar="REVISION", help="What the change goes into. Default: as for `check`."),
    options.head,
    click.option(
        "--only",
        metavar="PATTERN",
        multiple=True,
        help="Run only the checks of this name, or NAME/CASE. A glob pattern; may be repeated.",
    ),
    click.option(
        "--no-sandbox", is_flag=True, help="Run without bubblewrap. Only for your own runtime and models."
    ),
    options.output_format("text", "json", "markdown"),
)


def _suite_options(function: options.Command) -> options.Command:
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


@click.group("smoke")
def command() -> None:
    """Run checks on a real runtime, in a sandbox."""


@command.command()
@click.argument(
    "models", metavar="[MODEL]...", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@_suite_options
def graph(**arguments: Any) -> None:
    """Check that the optimiser keeps the meaning of graphs.

    Every optimisation level must agree with the others and with onnx.reference: on the models, or else on
    the built-in suite. Given a change, only what the change broke fails.
    """
    if arguments["models"] and arguments["only"]:
        raise click.UsageError("--only chooses among the built-in checks; leave it out when you name models")
    _run("graph", **arguments)


@command.command()
@_suite_options
def training(**arguments: Any) -> None:
    """Check that small models still train, save and resume.

    Given a change, only what the change broke fails.
    """
    _run("training", **arguments)


def _run(
    suite_name: str,
    runtime: str | None,
    repo: Path | None,
    base: str | None,
    head: str | None,
    only: Sequence[str],
    no_sandbox: bool,
    output_format: str,
    models: Sequence[Path] = (),
) -> None:
    import contextlib

    from kernelgate_cli.default_base import default_base
    from kernelgate_cli.terminal.smoke import print_smoke_report, progress_bar
    from kernelgate_engine.cache import Cache
    from kernelgate_engine.report.records import EXIT_STATUS
    from kernelgate_engine.smoke.change import read_change
    from kernelgate_engine.smoke.run import run_suite
    from kernelgate_engine.smoke.sandbox import Sandbox, sandbox_problem
    from kernelgate_engine.source.repository import Repository

    suite = importlib.import_module(f"kernelgate_engine.smoke.{suite_name}.suite").SUITE
    with contextlib.ExitStack() as stack:
        change = None
        if repo or base or head:
            repository = stack.enter_context(Repository(repo or Path()))
            base = base or default_base(repository, head)
            with output.progress("Reading the change"):
                change = read_change(repository, base, head, Cache.default())
        progress = stack.enter_context(progress_bar())
        sandbox = Sandbox(isolated=not no_sandbox)
        report = run_suite(
            suite, sandbox, spec=runtime, change=change, models=models, only=only, progress=progress
        )
    print_smoke_report(report, output_format)
    if sandbox.isolated and sandbox_problem():
        output.echo("For a runtime and models that you trust, pass --no-sandbox.", err=True)
    click.get_current_context().exit(EXIT_STATUS[report.verdict])
