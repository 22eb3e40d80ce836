from pathlib import Path

import click

from kernelgate_cli import options, output


@click.command("lint")
@options.repo
@options.revision
@options.output_format(*options.REPORT_FORMATS)
@click.pass_context
def command(context: click.Context, repo: Path, rev: str | None, output_format: str) -> None:
    """Show every finding of one revision, however old."""
    from kernelgate_cli.terminal.report import print_report
    from kernelgate_engine.cache import Cache
    from kernelgate_engine.report.records import EXIT_STATUS
    from kernelgate_engine.review import lint
    from kernelgate_engine.source.repository import Repository

    with output.progress("Reading the registrations"), Repository(repo) as repository:
        report = lint(repository, rev, Cache.default())
    print_report(report, output_format)
    context.exit(EXIT_STATUS[report.verdict])
