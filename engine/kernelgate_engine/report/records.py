"""The result of `lint`, `check` and a pull request's review."""

from typing import Literal

import msgspec

from kernelgate_engine.manifest.records import Kernel, Unread

Severity = Literal["error", "warning", "note"]
Verdict = Literal["pass", "fail", "incomplete"]

EXIT_STATUS: dict[Verdict, int] = {"pass": 0, "fail": 1, "incomplete": 3}


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    rule: str
    severity: Severity
    provider: str
    domain: str
    op: str
    path: str
    line: int
    message: str
    """Plain text, in which `backticks` mark code. A renderer must escape it."""
    fingerprint: str
    """Of the rule and the kernel, never of the line."""
    snippet: str = ""
    """Lines to paste, shown as a code block under the message."""
    suggestion: str | None = None
    """The whole new text of `line`, where the fix is mechanical."""
    mended_by_update: bool = False
    """An expected file is out of date. `update` mends it, and `accept` does not excuse it."""


class Change(msgspec.Struct, frozen=True):
    kind: Literal["added", "removed", "changed"]
    old: Kernel | None
    new: Kernel | None

    @property
    def kernel(self) -> Kernel:
        kernel = self.new or self.old
        assert kernel is not None
        return kernel


class Report(msgspec.Struct, frozen=True):
    findings: tuple[Finding, ...] = ()
    """In a review, only the new ones."""
    fixed: tuple[Finding, ...] = ()
    changes: tuple[Change, ...] = ()
    unread: tuple[Unread, ...] = ()
    """In a review, only those that the change touches."""

    @property
    def verdict(self) -> Verdict:
        if any(finding.severity == "error" for finding in self.findings):
            return "fail"
        return "incomplete" if self.unread else "pass"
