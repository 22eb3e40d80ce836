"""A smoke report as JSON, and as the Markdown of a check run."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from kernelgate_engine.report import markdown as md
from kernelgate_engine.smoke.records import Check, Figure, SmokeReport, Status

MAX_BYTES = 60_000
MAX_SHOWN_OF_A_NAME = 3
STATUS_WORDS: dict[Status, str] = {
    "fail": "failed",
    "error": "could not run",
    "pass": "passed",
    "skipped": "skipped",
}


def as_json(report: SmokeReport) -> bytes:
    return msgspec.json.encode({"verdict": report.verdict, **msgspec.structs.asdict(report)})


def title(report: SmokeReport) -> str:
    return tally(report.checks) or "Nothing to test"


def tally(checks: Iterable[Check]) -> str:
    counts = Counter(check.status for check in checks)
    return ", ".join(f"{counts[status]} {word}" for status, word in STATUS_WORDS.items() if counts[status])


def tested_on(report: SmokeReport) -> str:
    if report.runtime is None:
        return "No runtime was started."
    if report.base_runtime is None:
        return f"Tested on {report.runtime}."
    if report.base_runtime == report.runtime:
        return f"Head and base were tested on {report.runtime}."
    return f"The head was tested on {report.runtime}, and the base on {report.base_runtime}."


def by_name(checks: Iterable[Check]) -> dict[str, list[Check]]:
    groups: dict[str, list[Check]] = {}
    for check in checks:
        groups.setdefault(check.name, []).append(check)
    return groups


def worth_showing(checks: Sequence[Check]) -> list[Check]:
    """The first few problems of each name, so that one broken pass does not bury the rest; then what has a story."""
    shown: list[Check] = []
    for status in ("fail", "error", "skipped"):
        explained = (check for check in checks if check.status == status and check.detail)
        limit = 1 if status == "skipped" else MAX_SHOWN_OF_A_NAME
        shown += [check for group in by_name(explained).values() for check in group[:limit]]
    return shown + [check for check in checks if check.status == "pass" and check.figures]


def markdown(report: SmokeReport) -> str:
    opening = [md.text(tested_on(report)), *map(md.prose, report.notes)]
    rows = [(md.code(name), tally(group)) for name, group in by_name(report.checks).items()]
    table = [md.folded(title(report), md.table(("check", "result"), rows))] if rows else []
    closing = (
        "Only the first problems of each check are shown. `kernelgate smoke --format json` lists them all."
    )
    room = MAX_BYTES - sum(len(part.encode()) + 2 for part in (*opening, *table, closing))
    sections: list[str] = []
    problems_shown = 0
    for check in worth_showing(report.checks):
        section = "\n\n".join(_section(check))
        if len(section.encode()) + 2 <= room:
            room -= len(section.encode()) + 2
            sections.append(section)
            problems_shown += check.status in ("fail", "error")
    cut = problems_shown < sum(check.status in ("fail", "error") for check in report.checks)
    return "\n\n".join([*opening, *sections, *table, *([closing] if cut else [])])


def _section(check: Check) -> Iterator[str]:
    yield f"### {md.code(check.name)} {STATUS_WORDS[check.status]}: {md.text(check.subject)}"
    if check.detail:
        yield md.prose(check.detail)
    yield from map(_figure, check.figures)
    if check.repeat and check.status != "pass":
        yield md.block(check.repeat, "sh")


def _figure(figure: Figure) -> str:
    picture = md.block(figure.mermaid, "mermaid") if figure.mermaid else md.block(figure.text)
    return f"**{md.text(figure.title)}**\n\n{picture}"
