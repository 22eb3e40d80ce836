"""Turns a rule's replacement into the whole new line, for the findings that are reported."""

from collections.abc import Sequence

from msgspec.structs import replace

from kernelgate_engine.report.records import Finding
from kernelgate_engine.source.tree import Tree, as_text


def with_suggestions(findings: Sequence[Finding], tree: Tree) -> list[Finding]:
    paths = sorted({finding.path for finding in findings if finding.replace})
    lines = {
        path: as_text(content).split("\n")
        for path, content in tree.read_each(paths)
        if isinstance(content, bytes)
    }
    return [_suggested(finding, lines.get(finding.path, [])) for finding in findings]


def _suggested(finding: Finding, lines: list[str]) -> Finding:
    if finding.replace is None or not 0 < finding.line <= len(lines):
        return finding
    line, (old, new) = lines[finding.line - 1], finding.replace
    # A line that is not UTF-8 cannot be written back as it was.
    if line.count(old) != 1 or "\ufffd" in line:
        return finding
    return replace(finding, suggestion=line.replace(old, new))
