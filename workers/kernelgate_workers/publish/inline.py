"""Inline comments: one for each fault, known again by the fingerprints in its marker."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from kernelgate_engine.cache import digest
from kernelgate_engine.report.grouping import Group, grouped
from kernelgate_engine.report.records import Finding, Report
from kernelgate_engine.report.summary import comment
from kernelgate_workers.github.records import ReviewComment
from kernelgate_workers.publish.comments import key_of, marked
from kernelgate_workers.publish.diff_lines import DiffLine

_KIND = "finding"
_MOST_MARKS = 200


class Remark(NamedTuple):
    group: Group
    place: DiffLine

    def body(self, suggest: bool = True) -> str:
        key = " ".join([_KIND, *sorted(marks(self.group.findings))[:_MOST_MARKS]])
        return marked(key, comment(self.group, suggest and self.place.side == "RIGHT"))


class Plan(msgspec.Struct, frozen=True):
    new: list[Remark]
    edits: dict[int, str]
    """The new body, by comment id."""
    standing: set[str]
    fixed: set[str]
    """With `standing`, the node ids of the App's comments."""


def remarks(report: Report) -> list[Remark]:
    """Outdated expected files are mended all at once, so they get no comment each."""
    return [
        Remark(group, DiffLine(group.path, "LEFT" if group.first.at_base else "RIGHT", group.line))
        for group in grouped(report.findings)
        if group.severity != "note" and not (group.first.mended_by_update or group.first.after_merge)
    ]


def marks(findings: Iterable[Finding]) -> set[str]:
    return {digest(finding.fingerprint)[:10] for finding in findings}


def plan(report: Report, in_diff: Sequence[Remark], own: Iterable[ReviewComment], cap: int) -> Plan:
    posted = {each: found for each in own if (found := _marks_in(each))}
    current = marks(report.findings)
    standing = [each for each, found in posted.items() if found & current]
    unclaimed, new, edits = list(standing), [], {}
    for remark in in_diff:
        wanted = marks(remark.group.findings)
        known = next((each for each in unclaimed if posted[each] & wanted), None)
        if known is None:
            new.append(remark)
            continue
        unclaimed.remove(known)
        # A suggestion replaces the comment's own line, so one for another line is shown as plain code.
        body = remark.body(suggest=(known.path, known.line) == (remark.place.path, remark.place.line))
        if body != known.body:
            edits[known.id] = body
    # A finding may only have vanished into what could not be read.
    fixed = set() if report.unread else posted.keys() - standing
    return Plan(
        new[: max(cap - len(standing), 0)],
        edits,
        {each.node_id for each in standing},
        {each.node_id for each in fixed},
    )


def _marks_in(own: ReviewComment) -> set[str]:
    kind, *found = (key_of(own.body) or "").split(" ")
    return set(found) if kind == _KIND else set()
