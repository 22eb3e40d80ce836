"""One fault behind twelve typed kernels is one comment."""

from collections.abc import Iterable

import msgspec

from kernelgate_engine.manifest.records import Place
from kernelgate_engine.report.records import SEVERITIES, Finding, Severity
from kernelgate_engine.report.wording import listed, op_name, provider_name, quoted

_MOST_OPERATORS = 60
_AFTER_MERGE = "This arises only in the merge with the base branch as it is now, so merge or rebase first."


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
        return self._place.path

    @property
    def line(self) -> int:
        return self._place.line

    @property
    def is_at_head(self) -> bool:
        """Otherwise `line` counts in the base's file, or in the merged one."""
        return not (self.first.after_merge or self.first.at_base)

    @property
    def head_line(self) -> int:
        return self.line if self.is_at_head else 1

    @property
    def _place(self) -> Place:
        cause = self.first.cause
        return (cause and cause.place) or Place(self.first.path, self.first.line)

    @property
    def fingerprint(self) -> str:
        return min(finding.fingerprint for finding in self.findings)

    @property
    def messages(self) -> list[str]:
        """Each distinct message, with the typed kernels that it holds for."""
        if self.first.cause:
            return [self.first.cause.message, *_operators_by_provider(self.findings)]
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
        return sorted({finding.line for finding in self.findings if not finding.cause} - {self.line})

    @property
    def remarks(self) -> list[str]:
        """The sentences that follow the messages."""
        lines = self.other_lines
        elsewhere = [f"Also at line{'s' if len(lines) > 1 else ''} {listed(lines)}."] if lines else []
        return [*elsewhere, _AFTER_MERGE] if self.first.after_merge else elsewhere

    @property
    def plain_text(self) -> str:
        return "\n".join(filter(None, [*self.messages, *self.remarks, self.snippet]))


def _operators_by_provider(findings: Iterable[Finding]) -> list[str]:
    operators: dict[str, set[str]] = {}
    for finding in findings:
        operators.setdefault(provider_name(finding.provider), set()).add(op_name(finding.domain, finding.op))
    return [f"{name}: {listed(sorted(ops), _MOST_OPERATORS)}." for name, ops in sorted(operators.items())]


def with_tokens(message: str, tokens: Iterable[str]) -> str:
    named = quoted(dict.fromkeys(filter(None, tokens)))
    return f"{message} (Kernel{'s' if len(named) > 1 else ''} for {listed(named)}.)" if named else message


def grouped(findings: Iterable[Finding]) -> list[Group]:
    """Joins a rule's findings that share a cause, or a file and a line or message. Errors come first."""
    members: list[list[Finding]] = []
    by_trait: dict[object, list[Finding]] = {}
    for finding in sorted(findings, key=lambda f: (SEVERITIES.index(f.severity), f.path, f.line, f.rule)):
        kind = finding.rule, finding.severity, finding.after_merge, finding.at_base
        traits: list[object] = [(kind, finding.path, finding.line), (kind, finding.path, finding.message)]
        if finding.cause:
            traits = [(kind, finding.cause)]
        group = next((by_trait[trait] for trait in traits if trait in by_trait), None)
        if group is None:
            members.append(group := [])
        group.append(finding)
        for trait in traits:
            by_trait.setdefault(trait, group)
    return sorted((Group(tuple(group)) for group in members), key=_urgency)


def _urgency(group: Group) -> tuple[int, bool, bool]:
    """A fault comes before the expected files that it puts out of date."""
    return SEVERITIES.index(group.severity), group.first.mended_by_update, group.suggestion is None
