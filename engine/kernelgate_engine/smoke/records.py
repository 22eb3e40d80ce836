"""The result of a suite of smoke checks."""

from typing import Literal

import msgspec

from kernelgate_engine.report.records import Verdict

Status = Literal["pass", "fail", "skipped", "error"]
"""`fail` is the fault of the code under test. `error` means that kernelgate could not test it."""

Origin = Literal["release", "wheel", "overlay", "ci"]


class RuntimeInfo(msgspec.Struct, frozen=True):
    package: str
    version: str
    origin: Origin

    @property
    def is_built(self) -> bool:
        """From the change's own C++, unlike a release."""
        return self.origin in ("ci", "wheel")

    def __str__(self) -> str:
        name = f"{self.package} {self.version}"
        return {
            "release": f"the release {name}",
            "wheel": f"the given wheel of {name}",
            "overlay": f"the repository's Python laid over {name}",
            "ci": f"the wheel of {name} that CI built",
        }[self.origin]


class Figure(msgspec.Struct, frozen=True):
    """One picture in two forms: for GitHub, and for a terminal."""

    title: str
    mermaid: str = ""
    text: str = ""


class Check(msgspec.Struct, frozen=True):
    name: str
    subject: str
    status: Status
    detail: str = ""
    """Plain text, in which `backticks` mark code. A renderer must escape it."""
    repeat: str = ""
    """A command that runs this check again."""
    figures: tuple[Figure, ...] = ()


class SmokeReport(msgspec.Struct, frozen=True):
    suite: str
    runtime: RuntimeInfo | None = None
    base_runtime: RuntimeInfo | None = None
    checks: tuple[Check, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def verdict(self) -> Verdict:
        statuses = {check.status for check in self.checks}
        if "fail" in statuses:
            return "fail"
        return "pass" if "pass" in statuses and "error" not in statuses else "incomplete"


def against_base(head: Check, base: Check | None) -> Check:
    """Only what the change broke blocks. `base` is None where the base has no such check."""
    if head.status != "fail" or base is None:
        return head
    if base.status == "fail":
        return Check(head.name, head.subject, "skipped", f"Fails on the base too. {head.detail}", head.repeat)
    if base.status == "error":
        detail = (
            f"{head.detail} The base could not be tested, so the change may not be the cause: {base.detail}"
        )
        return msgspec.structs.replace(head, status="error", detail=detail)
    return head
