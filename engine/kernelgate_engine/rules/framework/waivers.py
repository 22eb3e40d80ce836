"""Which findings the policy excuses."""

import datetime
from collections.abc import Collection, Iterable

from kernelgate_config.errors import KernelgateError
from kernelgate_config.policy.rules import Waiver
from kernelgate_engine.policy import read_policy
from kernelgate_engine.report.records import Finding, Waived
from kernelgate_engine.report.wording import is_op, is_provider
from kernelgate_engine.rules.framework.catalog import rule_named
from kernelgate_engine.snapshot import Snapshot


def matches(waiver: Waiver, finding: Finding) -> bool:
    return (
        waiver.rule == finding.rule
        and (not waiver.op or is_op(waiver.op, finding.domain, finding.op))
        and waiver.domain in ("", finding.domain)
        and waiver.path in ("", finding.path)
        and waiver.since in (None, finding.since)
        and (not waiver.provider or is_provider(waiver.provider, finding.provider))
    )


def has_expired(waiver: Waiver) -> bool:
    return waiver.expires is not None and waiver.expires < datetime.datetime.now(datetime.UTC).date()


def unused_in_revision(snapshot: Snapshot, findings: Collection[Finding]) -> list[Waiver]:
    """One revision cannot show that a waiver for the faults of a change is unused."""
    return [
        waiver
        for waiver in snapshot.policy.waivers
        if has_expired(waiver) or (rule_named(waiver.rule).find and not _is_used(waiver, findings))
    ]


def freed_by_change(head: Snapshot, fixed: Collection[Finding], left: Collection[Finding]) -> list[Waiver]:
    """The waivers that the change makes needless, and keeps. One with no operator may serve any other."""
    freed = [w for w in head.policy.waivers if w.op and _is_used(w, fixed) and not _is_used(w, left)]
    try:
        return [waiver for waiver in freed if waiver in read_policy(head.tree).waivers]
    except KernelgateError:
        return []


def _is_used(waiver: Waiver, findings: Iterable[Finding]) -> bool:
    return any(matches(waiver, finding) for finding in findings)


def apply_waivers(
    waivers: Iterable[Waiver], findings: Iterable[Finding]
) -> tuple[list[Finding], list[Waived]]:
    """The findings that stand, and those that are excused."""
    in_force = [waiver for waiver in waivers if not has_expired(waiver)]
    standing: list[Finding] = []
    waived: list[Waived] = []
    for finding in findings:
        if waiver := next((waiver for waiver in in_force if matches(waiver, finding)), None):
            waived.append(Waived(finding, waiver.reason))
        else:
            standing.append(finding)
    return standing, waived
