"""The result of `lint`, `check` and a pull request's review."""

from typing import Literal

import msgspec

from kernelgate_engine.manifest.records import Kernel, Place, Unread

Severity = Literal["error", "warning", "note"]
Verdict = Literal["pass", "fail", "incomplete"]

SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
EXIT_STATUS: dict[Verdict, int] = {"pass": 0, "fail": 1, "incomplete": 3}


class Cause(msgspec.Struct, frozen=True):
    """One edit behind findings all over the tree, which people are shown as one summary."""

    place: Place | None
    """None to show the summary at the first finding."""
    message: str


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
    since: int | None = None
    type_token: str = ""
    """With `since`, which of the operator's kernels it is about. The message leaves the token out."""
    parts: tuple[str, ...] = ()
    """What is wrong, where one finding holds several things. One more part makes the finding new."""
    replace: tuple[str, str] | None = None
    """Text on `line` and what it should be, from which `suggestion` is made."""
    after_merge: bool = False
    """It arises only in the merge with the base branch, and `line` is a line of the merged file."""
    at_base: bool = False
    """It points at code that the change removes, and `line` is a line of the base's file."""
    cause: Cause | None = None


class Change(msgspec.Struct, frozen=True):
    kind: Literal["added", "removed", "changed"]
    old: Kernel | None
    new: Kernel | None

    @property
    def kernel(self) -> Kernel:
        kernel = self.new or self.old
        assert kernel is not None
        return kernel


class Waived(msgspec.Struct, frozen=True):
    finding: Finding
    reason: str


class Report(msgspec.Struct, frozen=True):
    findings: tuple[Finding, ...] = ()
    """In a review, only the new ones."""
    fixed: tuple[Finding, ...] = ()
    changes: tuple[Change, ...] = ()
    unread: tuple[Unread, ...] = ()
    """In a review, only those that the change touches."""
    waived: tuple[Waived, ...] = ()
    notes: tuple[str, ...] = ()
    """What else a reader should know, as sentences in which `backticks` mark code."""

    @property
    def is_empty(self) -> bool:
        return not (self.findings or self.fixed or self.changes or self.unread or self.waived)

    @property
    def verdict(self) -> Verdict:
        if any(finding.severity == "error" for finding in self.findings):
            return "fail"
        return "incomplete" if self.unread else "pass"
