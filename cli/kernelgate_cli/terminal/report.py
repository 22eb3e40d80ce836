"""The result of `lint` or `check`, in the form that was asked for."""

import os
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from click import style

from kernelgate_cli.output import echo, print_document, print_json, safe
from kernelgate_cli.terminal.layout import aligned, paragraph
from kernelgate_config.errors import KernelgateError
from kernelgate_engine.manifest.records import Unread
from kernelgate_engine.report.change_rows import change_rows
from kernelgate_engine.report.grouping import Group, grouped
from kernelgate_engine.report.records import Change, Report
from kernelgate_engine.report.summary import advice, headline, summary
from kernelgate_engine.report.wording import counted

_SEVERITY_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
_VERDICT_COLOURS = {"pass": "green", "fail": "red", "incomplete": "yellow"}
_MOST_MESSAGES = 20


def print_report(report: Report, output_format: str) -> None:
    if output_format == "json":
        from kernelgate_engine.report.json_form import report_json

        print_json(report_json(report))
    elif output_format == "sarif":
        from kernelgate_engine.report.sarif import report_sarif

        print_json(report_sarif(report))
    elif output_format == "markdown":
        print_document(summary(report))
    elif output_format == "github":
        _print_for_actions(report)
    else:
        echo("\n\n".join(_blocks(report)))


def unread_text(unread: Sequence[Unread]) -> str:
    lines = [
        paragraph(f"{u.path}:{u.line}: {u.reason}" if u.path else u.reason, "  ", "    ") for u in unread
    ]
    return "\n".join([style("Could not be read", fg="yellow", bold=True), *lines])


def _print_for_actions(report: Report) -> None:
    from kernelgate_engine.report.annotations import workflow_commands

    print_document("\n".join(filter(None, [workflow_commands(report), headline(report)])))
    if job_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with Path(job_summary).open("a", encoding="utf-8") as file:
                file.write(summary(report) + "\n")
        except OSError as error:
            raise KernelgateError(f"cannot write the job summary {job_summary}: {error.strerror}") from None


def _blocks(report: Report) -> Iterator[str]:
    if report.changes:
        yield "\n".join([style("Kernels", bold=True), *_change_lines(report.changes)])
    if fixed := grouped(report.fixed):
        lines = [paragraph(f"{group.rule}: {group.messages[0]}", "  ", "    ") for group in fixed]
        yield "\n".join([style("Fixed", fg="green", bold=True), *lines])
    # The gravest last, where the eye lands.
    groups = grouped(report.findings)
    for severity in reversed(_SEVERITY_COLOURS):
        yield from ("\n".join(_group_lines(group)) for group in groups if group.severity == severity)
    if report.unread:
        yield unread_text(report.unread)
    if len(groups) > 10:
        tally = Counter((group.severity, group.rule) for group in groups)
        rows = [(f"{number:5}", severity, rule) for (severity, rule), number in sorted(tally.items())]
        yield "\n".join("  ".join(cells).rstrip() for cells in aligned(rows))
    waived = [f"The policy waives {counted(len(report.waived), 'finding')}."] if report.waived else []
    closing = [paragraph(sentence, "") for sentence in (*report.notes, *waived, *advice(report))]
    yield "\n".join([style(headline(report), fg=_VERDICT_COLOURS[report.verdict], bold=True), *closing])


def _group_lines(group: Group) -> Iterator[str]:
    place = style(safe(f"{group.path}:{group.line}:"), bold=True)
    severity = style(f"{group.severity}:", fg=_SEVERITY_COLOURS[group.severity], bold=True)
    yield f"{place} {severity} {group.rule}" + (" (a line of the base)" if group.first.at_base else "")
    messages = group.messages
    yield from map(paragraph, messages[:_MOST_MESSAGES])
    if len(messages) > _MOST_MESSAGES:
        yield f"  ... and {len(messages) - _MOST_MESSAGES:,} more, which --format json lists."
    yield from map(paragraph, group.remarks)
    if group.snippet:
        yield style(textwrap.indent(safe(group.snippet), "      "), fg="green")
    if group.suggestion is not None:
        yield f"  Line {group.line} should read:"
        yield style("      " + " ".join(safe(group.suggestion).split()), fg="green")


def _change_lines(changes: Sequence[Change]) -> Iterator[str]:
    rows = change_rows(changes)
    for row, names in zip(rows, aligned([(row.provider, row.op) for row in rows]), strict=True):
        start = f"  {'  '.join(names)}  "
        margin = " " * len(start)
        yield paragraph(row.description, start, margin)
        yield from (style(f"{margin}hash {old} -> {new}", dim=True) for old, new in row.hashes)
