"""A smoke report as JSON, and as the Markdown of a check run."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from kernelgate_engine.report import markdown as md
from kernelgate_engine.smoke.records import Check, Figure, SmokeReport, Status

MAX_BYTES = 60_000
MAX_SHOWN_OF_A_NAME = 10
MAX_PROBLEMS_SHOWN = 12
MAX_SKIPPED_SHOWN = 5
LEFT_OUT = "Only some of the problems are shown. `kernelgate smoke` lists them all with `--format json`."
STATUS_WORDS: dict[Status, str] = {
    "fail": "failed",
    "error": "could not run",
    "pass": "passed",
    "skipped": "skipped",
}


def as_json(report: SmokeReport) -> dict[str, object]:
    return {"verdict": report.verdict, **msgspec.to_builtins(report)}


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


def is_problem(check: Check) -> bool:
    return check.status in ("fail", "error")


def worth_showing(checks: Sequence[Check]) -> list[Check]:
    """A problem of each name before a second of any, so that one broken pass does not bury the rest."""
    groups = by_name(filter(is_problem, checks)).values()
    rounds = itertools.islice(itertools.zip_longest(*groups), MAX_SHOWN_OF_A_NAME)
    problems = [check for checks_of_round in rounds for check in checks_of_round if check]
    skipped = by_name(check for check in checks if check.status == "skipped" and check.detail).values()
    return [
        *sorted(problems, key=lambda check: check.status != "fail")[:MAX_PROBLEMS_SHOWN],
        *[group[0] for group in skipped][:MAX_SKIPPED_SHOWN],
        *(check for check in checks if check.status == "pass" and check.figures),
    ]


def leaves_out_problems(shown: Iterable[Check], checks: Iterable[Check]) -> bool:
    return sum(map(is_problem, shown)) < sum(map(is_problem, checks))


def markdown(report: SmokeReport) -> str:
    opening = [md.text(tested_on(report)), *map(md.prose, report.notes)]
    rows = [(md.code(name), tally(group)) for name, group in by_name(report.checks).items()]
    table = [md.folded(title(report), md.table(("check", "result"), rows))] if rows else []
    room = MAX_BYTES - sum(len(part.encode()) + 2 for part in (*opening, *table, LEFT_OUT))
    shown, sections = [], []
    for check in worth_showing(report.checks):
        section = "\n\n".join(_section(check))
        if len(section.encode()) + 2 <= room:
            room -= len(section.encode()) + 2
            shown.append(check)
            sections.append(section)
    closing = [LEFT_OUT] if leaves_out_problems(shown, report.checks) else []
    return "\n\n".join([*opening, *sections, *table, *closing])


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
