"""What `accept` records, and what a report says once that is taken out."""

from collections import Counter
from collections.abc import Mapping

import msgspec

from kernelgate_bot.store import Store
from kernelgate_bot.store.records import Acceptance, Target
from kernelgate_engine.cache import digest
from kernelgate_engine.manifest.records import Unread
from kernelgate_engine.report.records import Finding, Report

_BASE_BRANCH = "base branch"


class Accepted(msgspec.Struct, frozen=True):
    subject: Finding | Unread
    by: Acceptance


def acceptable(report: Report) -> list[str]:
    """The fingerprints that, once recorded, excuse all that blocks but outdated expected files."""
    of_findings = [key for finding in report.findings if _is_acceptable(finding) for key in _keys(finding)]
    alike = Counter(map(_gist, report.unread))
    return [*of_findings, *(f"{gist} {n + 1}" for gist, count in alike.items() for n in range(count))]


def without_accepted(
    report: Report, acceptances: Mapping[str, Acceptance]
) -> tuple[Report, tuple[Accepted, ...]]:
    accepted, findings, unread = [], [], []
    for finding in report.findings:
        keys = _keys(finding)
        if _is_acceptable(finding) and all(key in acceptances for key in keys):
            accepted.append(Accepted(finding, acceptances[keys[-1]]))
        else:
            findings.append(finding)
    # Unread places that are alike are counted, so that one more of them is new.
    alike = Counter(map(_gist, report.unread))
    for place in report.unread:
        if (key := f"{_gist(place)} {alike[_gist(place)]}") in acceptances:
            accepted.append(Accepted(place, acceptances[key]))
        else:
            unread.append(place)
    return msgspec.structs.replace(report, findings=tuple(findings), unread=tuple(unread)), tuple(accepted)


def acceptances_for(store: Store, target: Target, base_branch: str) -> Mapping[str, Acceptance]:
    """An author can retarget, and what was accepted for one branch was not accepted for another."""
    if (former := store.pulls.state(target, _BASE_BRANCH, str)) != base_branch:
        if former is not None and store.acceptances.withdraw(target):
            detail = f"the base changed from {former} to {base_branch}"
            store.audit.record(target, actor="(kernelgate)", action="withdraw acceptances", detail=detail)
        store.pulls.set_state(target, _BASE_BRANCH, base_branch)
    return store.acceptances.of(target)


def _is_acceptable(finding: Finding) -> bool:
    return finding.severity == "error" and not finding.mended_by_update


def _keys(finding: Finding) -> list[str]:
    """One for each part too: to accept that a kernel loses `int8` is not to accept that it loses `float`."""
    return [finding.fingerprint, *(digest(finding.fingerprint, part) for part in finding.parts)]


def _gist(place: Unread) -> str:
    """Without the line, which any push moves."""
    return f"unread {digest(place.path, place.reason, place.provider, place.op)}"
