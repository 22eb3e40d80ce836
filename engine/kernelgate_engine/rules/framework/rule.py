"""A rule: its explanation, its functions, and the way it makes findings."""

from collections.abc import Callable, Iterable
from typing import TypedDict, Unpack

import msgspec

from kernelgate_engine.cache import digest
from kernelgate_engine.manifest.records import Kernel, Place, UndefinedRow, Unread
from kernelgate_engine.report.records import Cause, Finding, Severity
from kernelgate_engine.rules.framework.scope import Comparison, Scope


class Details(TypedDict, total=False):
    """The fields of a finding that a rule may set."""

    parts: tuple[str, ...]
    snippet: str
    replace: tuple[str, str] | None
    suggestion: str | None
    mended_by_update: bool
    at_base: bool
    cause: Cause | None


class Rule(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    summary: str
    """One line. It and the next three are Markdown, from which `explain`, the reference and SARIF read."""
    breaks: str
    example: str
    fix: str
    severity: Severity = "error"
    dialects: tuple[str, ...] = ("onnxruntime",)
    find: Callable[[Scope], Iterable[Finding | Unread]] | None = None
    """The faults of one revision. A review runs it on both sides, and reports the difference."""
    compare: Callable[[Comparison], Iterable[Finding | Unread]] | None = None
    """The faults of a change, which neither side has alone."""

    def about(
        self,
        kernel: Kernel | UndefinedRow,
        message: str,
        *,
        place: Place | None = None,
        severity: Severity | None = None,
        **details: Unpack[Details],
    ) -> Finding:
        where = place or (kernel if isinstance(kernel, Kernel) else kernel.listing)
        finding = self.at(
            Place(where.path, where.line),
            message,
            provider=kernel.provider,
            domain=kernel.domain,
            op=kernel.op,
            key=(kernel.since, kernel.type_token),
            severity=severity,
            **details,
        )
        return msgspec.structs.replace(finding, since=kernel.since, type_token=kernel.type_token)

    def at(
        self,
        place: Place,
        message: str,
        *,
        provider: str = "",
        domain: str = "",
        op: str = "",
        key: object = (),
        severity: Severity | None = None,
        **details: Unpack[Details],
    ) -> Finding:
        """`key` tells findings of one operator apart. It must not hold a line number."""
        return Finding(
            rule=self.id,
            severity=severity or self.severity,
            provider=provider,
            domain=domain,
            op=op,
            path=place.path,
            line=place.line,
            message=message,
            fingerprint=digest(self.id, provider, domain, op, key)[:16],
            **details,
        )
