"""A report as notes on lines, for a check run or a GitHub Actions job."""

from typing import Literal, NamedTuple

from kernelgate_engine.report.grouping import grouped
from kernelgate_engine.report.markdown import printable
from kernelgate_engine.report.records import Report, Severity

Level = Literal["failure", "warning", "notice"]

_LEVELS: dict[Severity, Level] = {"error": "failure", "warning": "warning", "note": "notice"}
# GitHub takes 64 KB, and a character can be four bytes.
_LONGEST_MESSAGE = 16_000


class Annotation(NamedTuple):
    path: str
    line: int
    level: Level
    title: str
    message: str


def annotations(report: Report) -> list[Annotation]:
    found = [
        Annotation(group.path, group.head_line, _LEVELS[group.severity], group.rule, group.plain_text)
        for group in grouped(report.findings)
    ]
    found += [Annotation(each.path, each.line, "warning", "unread", each.reason) for each in report.unread]
    return [
        each._replace(line=max(each.line, 1), message=printable(each.message)[:_LONGEST_MESSAGE])
        for each in found
        if each.path
    ]


def workflow_commands(report: Report) -> str:
    """The lines by which a GitHub Actions step makes annotations."""
    return "\n".join(
        f"::{'error' if each.level == 'failure' else each.level} "
        f"file={_property(each.path)},line={each.line},title={_property(each.title)}::{_data(each.message)}"
        for each in annotations(report)
    )


def _data(value: str) -> str:
    return value.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(value: str) -> str:
    return _data(printable(value)).replace(":", "%3A").replace(",", "%2C")
