"""One edit can have hundreds of findings, which people are better shown as one summary."""

from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from kernelgate_engine.report.records import Cause, Finding

_MOST_OPERATORS_SINGLY = 8


def span_many_operators(findings: list[Finding]) -> bool:
    return len({each.op for each in findings}) > _MOST_OPERATORS_SINGLY


def summarised(
    findings: Iterable[tuple[Finding, str]],
    are_many: Callable[[list[Finding]], bool] = span_many_operators,
    addition: Callable[[list[Finding]], str] = lambda _: "",
) -> Iterator[Finding]:
    """Each finding comes with a summary, which becomes the cause of those that share it if they are many."""
    by_summary: dict[str, list[Finding]] = {}
    for finding, summary in findings:
        by_summary.setdefault(summary, []).append(finding)
    for summary, alike in by_summary.items():
        if are_many(alike):
            cause = Cause(None, summary + addition(alike))
            yield from (replace(each, cause=cause, snippet="") for each in alike)
        else:
            yield from alike
