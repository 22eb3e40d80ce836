"""A report as Markdown: the summary, and the comment on one fault."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from kernelgate_engine.report import markdown
from kernelgate_engine.report.change_rows import change_rows
from kernelgate_engine.report.grouping import Group, grouped
from kernelgate_engine.report.records import SEVERITIES, Change, Report
from kernelgate_engine.report.wording import counted

Link = Callable[[str, int], str]
"""The address of a path and line."""

_MOST_UNFOLDED = 10
_MOST_ITEMS = 400
_MOST_MESSAGES = 8
_LONGEST_TEXT = 6000


def headline(report: Report) -> str:
    severities = Counter(group.severity for group in grouped(report.findings))
    parts = [counted(severities[severity], severity) for severity in SEVERITIES if severities[severity]]
    if report.unread:
        parts.append(f"{counted(len(report.unread), 'place')} unread")
    kinds = Counter(change.kind for change in report.changes)
    kernels = [f"{kinds[kind]:,} {kind}" for kind in ("added", "changed", "removed") if kinds[kind]]
    opening = {"pass": "Passed", "fail": "Failed", "incomplete": "Could not tell"}[report.verdict]
    sentence = f"{opening}: {', '.join(parts) or 'no findings'}"
    return f"{sentence}. Kernels: {', '.join(kernels)}" if kernels else sentence


def advice(report: Report) -> list[str]:
    """What a contributor does next. Plain sentences, in which `backticks` mark code."""
    others = grouped(finding for finding in report.findings if not finding.mended_by_update)
    steps = [f"`kernelgate explain {others[0].rule}` says more about a rule."] if others else []
    if any(finding.mended_by_update for finding in report.findings):
        is_early = any(group.severity == "error" for group in others)
        opening = "Once the source is right, run" if is_early else "Run"
        steps.append(f"{opening} `kernelgate update` and commit the files that it rewrites.")
    return steps


def comment(group: Group, suggest: bool = True) -> str:
    return f"**{group.severity.capitalize()}** {markdown.code(group.rule)}: {_body(group, suggest)}"


def summary(
    report: Report, *, link: Link | None = None, next_steps: str | None = None, limit: int = 60_000
) -> str:
    """At most `limit` bytes: every list is cut shorter until the whole fits."""
    if next_steps is None:
        next_steps = " ".join(map(markdown.prose, advice(report)))
    title = f"### {headline(report)}"
    most = _MOST_ITEMS
    while most:
        whole = "\n\n".join(filter(None, [title, next_steps, *_sections(report, link, most)]))
        if len(whole.encode()) <= limit:
            return whole
        most = most * 2 // 3
    return f"{title}\n\nThe report is too long to show here. `kernelgate check` prints it all."


def changes_table(changes: Sequence[Change], most: int = _MOST_ITEMS) -> str:
    rows = change_rows(changes)
    columns = 4 if any(row.hashes for row in rows) else 3
    cells = [
        [
            markdown.text(row.provider),
            markdown.text(row.op),
            markdown.prose(_cut(row.description)),
            "<br>".join(f"`{old}` → `{new}`" for old, new in row.hashes[:most]),
        ][:columns]
        for row in rows[:most]
    ]
    table = markdown.table(["Provider", "Operator", "Change", "Hash"][:columns], cells) + _rest(rows, most)
    title = f"{counted(len(changes), 'kernel')} of {counted(len(rows), 'operator')} change"
    return table if len(rows) <= _MOST_UNFOLDED else markdown.folded(title, table)


def _sections(report: Report, link: Link | None, most: int) -> Iterator[str]:
    groups = grouped(finding for finding in report.findings if not finding.mended_by_update)
    shown = [_entry(group, link) for group in groups[:most]]
    yield from shown[:_MOST_UNFOLDED]
    if len(shown) > _MOST_UNFOLDED:
        body = "\n\n".join(shown[_MOST_UNFOLDED:]) + _rest(groups, most)
        yield markdown.folded(counted(len(groups) - _MOST_UNFOLDED, "more finding"), body)
    else:
        yield _rest(groups, most).strip()
    if outdated := grouped(finding for finding in report.findings if finding.mended_by_update):
        items = [
            f"{markdown.code(group.rule)} at {_place(group.path, group.line, _link_of(group, link))}"
            + markdown.prose(_cut(message))
            for group in outdated
            for message in group.messages
        ]
        title = f"Out of date: {counted(len(items), 'value')} in the expected files"
        yield markdown.folded(title, _bullets(items, most)) if len(items) > 1 else _entry(outdated[0], link)
    if report.unread:
        yield "**Could not be read**, so it is not known to be right:"
        yield _bullets(
            [f"{_place(u.path, u.line, link)}{markdown.prose(_cut(u.reason))}" for u in report.unread], most
        )
    if report.changes:
        yield changes_table(report.changes, most)
    if fixed := grouped(report.fixed):
        items = [f"{markdown.code(group.rule)}: {markdown.prose(_cut(group.messages[0]))}" for group in fixed]
        yield markdown.folded(f"Fixes {counted(len(fixed), 'finding')}", _bullets(items, most))
    if waived := dict.fromkeys((each.finding.rule, each.finding.op, each.reason) for each in report.waived):
        items = [f"{markdown.code(rule)} {markdown.text(f'{op}: {_cut(why)}')}" for rule, op, why in waived]
        yield markdown.folded(f"{counted(len(waived), 'finding')} waived by policy", _bullets(items, most))
    yield from map(markdown.prose, report.notes)


def _link_of(group: Group, link: Link | None) -> Link | None:
    return link if group.is_at_head else None


def _entry(group: Group, link: Link | None) -> str:
    place = _place(group.path, group.line, _link_of(group, link))
    return f"**{group.severity.capitalize()}** {markdown.code(group.rule)} at {place}{_body(group, False)}"


def _body(group: Group, suggest: bool) -> str:
    messages = [markdown.prose(_cut(message)) for message in group.messages]
    parts = messages[:1] if len(messages) == 1 else [messages[0], _bullets(messages[1:], _MOST_MESSAGES)]
    parts += group.remarks
    if group.snippet:
        parts.append(markdown.block(_cut(group.snippet)))
    if group.suggestion is not None:
        parts.append(markdown.block(group.suggestion, "suggestion" if suggest else ""))
    return "\n\n".join(parts)


def _place(path: str, line: int, link: Link | None) -> str:
    if not path:
        return ""
    # Brackets around the address keep a path's own brackets and spaces from ending the link.
    label = markdown.code(f"{path}:{line}")
    return f"[{label}](<{link(path, line)}>): " if link else f"{label}: "


def _bullets(items: Sequence[str], most: int) -> str:
    return "\n".join(f"- {item}" for item in items[:most]) + _rest(items, most)


def _rest(items: Sequence[object], most: int) -> str:
    left = len(items) - most
    return f"\n\n… and {left:,} more." if left > 0 else ""


def _cut(content: str) -> str:
    if len(content) <= _LONGEST_TEXT:
        return content
    start = content[:_LONGEST_TEXT]
    return (start.rpartition("\n")[0] or start) + "\n…"
