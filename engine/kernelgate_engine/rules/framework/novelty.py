"""Which findings a change brings, and which it fixes."""

from kernelgate_engine.report.records import SEVERITIES, Finding
from kernelgate_engine.rules.framework.matching import last_version
from kernelgate_engine.rules.framework.scope import Comparison

ByFingerprint = dict[str, Finding]


def new_and_fixed(
    before: ByFingerprint, after: ByFingerprint, comparison: Comparison
) -> tuple[list[Finding], list[Finding]]:
    of_operator: dict[tuple[str, ...], list[Finding]] = {}
    for old in before.values():
        of_operator.setdefault(_subject(old), []).append(old)
    new, lasting = [], set(after)
    for finding in after.values():
        if known := before.get(finding.fingerprint):
            origins = [known]
        else:
            alike = of_operator.get(_subject(finding), ())
            origins = [
                old for old in alike if _is_rewritten(old, finding, old.fingerprint in after, comparison)
            ]
        if origins := [old for old in origins if not _is_worse(finding, old)]:
            lasting.update(old.fingerprint for old in origins)
        else:
            new.append(finding)
    gone = (old for old in before.values() if old.fingerprint not in lasting)
    return new, [old for old in gone if not comparison.may_hide(old.provider, old.op)]


def _subject(finding: Finding) -> tuple[str, ...]:
    return finding.rule, finding.provider, finding.domain, finding.op


def _is_worse(finding: Finding, old: Finding) -> bool:
    is_graver = SEVERITIES.index(finding.severity) < SEVERITIES.index(old.severity)
    return is_graver or not set(finding.parts) <= set(old.parts)


def _is_rewritten(old: Finding, finding: Finding, old_stays: bool, comparison: Comparison) -> bool:
    """Splitting a range, or merging typed kernels, makes new kernels of an old fault."""
    if finding.since is None or (old_stays and old.type_token != finding.type_token):
        return False
    return any(
        (kernel.provider, kernel.since, kernel.type_token) == (old.provider, old.since, old.type_token)
        and kernel.since <= finding.since <= last_version(kernel)
        for kernel in comparison.base.operator(old.op).registered
    )
