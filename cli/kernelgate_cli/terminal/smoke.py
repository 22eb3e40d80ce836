"""A smoke report in a terminal, and the progress towards it."""

import contextlib
import sys
import textwrap
from collections.abc import Iterator

import click
import rich.console
import rich.progress

from kernelgate_cli.output import echo, print_document, print_json, safe
from kernelgate_cli.terminal.layout import aligned, paragraph
from kernelgate_engine.smoke import render
from kernelgate_engine.smoke.records import Check, SmokeReport
from kernelgate_engine.smoke.suite import Progress

_COLOURS = {"fail": "red", "error": "yellow", "incomplete": "yellow", "pass": "green", "skipped": "cyan"}
_MOST_ROWS = 20


@contextlib.contextmanager
def progress_bar() -> Iterator[Progress]:
    """On standard error, if that is a terminal."""
    console = rich.console.Console(stderr=True)
    with rich.progress.Progress(console=console, transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Preparing the runtime", total=None)
        yield lambda done, total: bar.update(task, description="Running checks", completed=done, total=total)


def print_smoke_report(report: SmokeReport, output_format: str) -> None:
    if output_format == "json":
        print_json(render.as_json(report))
    elif output_format == "markdown":
        print_document(render.markdown(report))
    else:
        echo("\n".join(_lines(report)))


def _lines(report: SmokeReport) -> Iterator[str]:
    shown = render.worth_showing(report.checks)
    for check in shown:
        yield from _check_lines(check)
    groups = render.by_name(report.checks)
    if len(groups) > _MOST_ROWS:
        groups = {name: group for name, group in groups.items() if any(map(render.is_problem, group))}
    for row in aligned([(name, render.tally(group)) for name, group in groups.items()]):
        yield "  ".join(row).rstrip()
    if render.leaves_out_problems(shown, report.checks):
        yield render.LEFT_OUT
    for note in (render.tested_on(report), *report.notes):
        yield paragraph(note, indent="")
    yield f"{click.style(report.verdict, fg=_COLOURS[report.verdict], bold=True)}: {render.title(report)}"


def _check_lines(check: Check) -> Iterator[str]:
    status = click.style(render.STATUS_WORDS[check.status], fg=_COLOURS[check.status], bold=True)
    yield f"{status} {safe(check.name)}: {' '.join(safe(check.subject).split())}"
    if check.detail:
        yield paragraph(check.detail)
    for figure in check.figures:
        yield f"  {safe(figure.title)}:\n{textwrap.indent(safe(figure.text), '    ')}"
    if check.repeat and check.status != "pass":
        yield f"  Repeat: {safe(check.repeat)}"
    yield ""
