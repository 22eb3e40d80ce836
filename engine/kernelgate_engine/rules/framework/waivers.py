"""Which findings the policy excuses."""

import datetime
from collections.abc import Iterable

from kernelgate_config.policy.rules import Waiver
from kernelgate_engine.report.records import Finding, Waived
from kernelgate_engine.report.wording import is_provider


def matches(waiver: Waiver, finding: Finding) -> bool:
    return (
        waiver.rule == finding.rule
        and waiver.op in ("", finding.op)
        and waiver.domain in ("", finding.domain)
        and waiver.path in ("", finding.path)
        and waiver.since in (None, finding.since)
        and (not waiver.provider or is_provider(waiver.provider, finding.provider))
    )


def has_expired(waiver: Waiver) -> bool:
    return waiver.expires is not None and waiver.expires < datetime.datetime.now(datetime.UTC).date()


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
