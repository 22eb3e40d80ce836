"""One edit can have hundreds of findings, which people are better shown as one summary."""

from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from kernelgate_engine.report.records import Cause, Finding


def summarised(
    findings: Iterable[tuple[Finding, str]],
    are_many: Callable[[list[Finding]], bool],
    addition: Callable[[list[Finding]], str] = lambda _: "",
) -> Iterator[Finding]:
    """Each finding comes with a summary, which becomes the cause of those that share it if they are many."""
    by_summary: dict[str, list[Finding]] = {}
    for finding, summary in findings:
        by_summary.setdefault(summary, []).append(finding)
    for summary, alike in by_summary.items():
        cause = Cause(None, summary + addition(alike)) if are_many(alike) else None
        yield from (replace(each, cause=cause) for each in alike)
