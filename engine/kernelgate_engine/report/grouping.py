"""One fault behind twelve typed kernels is one comment."""

from collections.abc import Iterable

import msgspec

from kernelgate_engine.report.records import SEVERITIES, Finding, Severity
from kernelgate_engine.report.wording import listed, quoted


class Group(msgspec.Struct, frozen=True):
    findings: tuple[Finding, ...]

    @property
    def first(self) -> Finding:
        return self.findings[0]

    @property
    def rule(self) -> str:
        return self.first.rule

    @property
    def severity(self) -> Severity:
        return self.first.severity

    @property
    def path(self) -> str:
        return self.first.path

    @property
    def line(self) -> int:
        return self.first.line

    @property
    def fingerprint(self) -> str:
        return min(finding.fingerprint for finding in self.findings)

    @property
    def messages(self) -> list[str]:
        """Each distinct message, with the typed kernels that it holds for."""
        tokens: dict[str, list[str]] = {}
        for finding in self.findings:
            tokens.setdefault(finding.message, []).append(finding.type_token)
        return [with_tokens(message, each) for message, each in tokens.items()]

    @property
    def snippet(self) -> str:
        return "\n".join(dict.fromkeys(f.snippet.rstrip("\n") for f in self.findings if f.snippet))

    @property
    def suggestion(self) -> str | None:
        """The new text of `line`, if every finding on that line wants the same."""
        wanted = {finding.suggestion for finding in self.findings if finding.line == self.line}
        return wanted.pop() if len(wanted) == 1 else None

    @property
    def other_lines(self) -> list[int]:
        return sorted({finding.line for finding in self.findings} - {self.line})


def with_tokens(message: str, tokens: Iterable[str]) -> str:
    named = quoted(dict.fromkeys(filter(None, tokens)))
    return f"{message} (Kernel{'s' if len(named) > 1 else ''} for {listed(named)}.)" if named else message


def grouped(findings: Iterable[Finding]) -> list[Group]:
    """Joins the findings of one rule and file that share a line or a message. Errors come first."""
    members: list[list[Finding]] = []
    by_trait: dict[object, list[Finding]] = {}
    for finding in sorted(findings, key=lambda f: (SEVERITIES.index(f.severity), f.path, f.line, f.rule)):
        kind = finding.rule, finding.severity, finding.path, finding.after_merge, finding.at_base
        group = by_trait.get((kind, finding.line)) or by_trait.get((kind, finding.message))
        if group is None:
            members.append(group := [])
        group.append(finding)
        by_trait.setdefault((kind, finding.line), group)
        by_trait.setdefault((kind, finding.message), group)
    return [Group(tuple(group)) for group in members]
