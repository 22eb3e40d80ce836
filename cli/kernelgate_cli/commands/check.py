from pathlib import Path

import click

from kernelgate_cli import options, output


@click.command("check")
@options.repo
@click.option(
    "--base",
    metavar="REVISION",
    help="What the change goes into. Default: the main branch of `upstream`, of `origin` or of the clone "
    "(`origin` first if only it has a policy); for a --head that is already part of it, "
    "that commit's parent.",
)
@options.head
@options.output_format(*options.REPORT_FORMATS)
@click.pass_context
def command(
    context: click.Context, repo: Path, base: str | None, head: str | None, output_format: str
) -> None:
    """Show what a pull request would be told.

    A change answers only for the findings that it brings, by itself or once merged with the base.
    The policy is the base's. Nothing is compiled, and no runtime is started.
    """
    from kernelgate_cli.default_base import default_base
    from kernelgate_cli.terminal.report import print_report
    from kernelgate_engine.cache import Cache
    from kernelgate_engine.report.records import EXIT_STATUS
    from kernelgate_engine.review import review
    from kernelgate_engine.source.repository import Repository

    with Repository(repo) as repository:
        if base is None:
            base = default_base(repository, head)
            subject = head or ("HEAD" if repository.is_bare else "the work tree")
            output.echo(click.style(f"Comparing {subject} with {base}", dim=True), err=True)
        with output.progress("Reading the registrations"):
            report = review(repository, base, head, Cache.default(), isolated=False)
    print_report(report, output_format)
    context.exit(EXIT_STATUS[report.verdict])
