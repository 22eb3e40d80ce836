"""Runs the rules that apply, and sets each finding's level as the policy says."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from kernelgate_config.errors import Incomplete
from kernelgate_engine.manifest.records import Unread
from kernelgate_engine.report.records import SEVERITIES, Finding
from kernelgate_engine.rules.framework.catalog import all_rules
from kernelgate_engine.rules.framework.rule import Rule
from kernelgate_engine.rules.framework.scope import Comparison, Scope
from kernelgate_engine.snapshot import Snapshot
from kernelgate_engine.source.tree import Unreadable

Subject = TypeVar("Subject", Scope, Comparison)


class Outcome(NamedTuple):
    findings: dict[str, Finding]
    """By fingerprint."""
    unread: list[Unread]


def find_all(scope: Scope) -> Outcome:
    return _run(scope.snapshot, scope, lambda rule: rule.find)


def compare_all(comparison: Comparison) -> Outcome:
    return _run(comparison.head, comparison, lambda rule: rule.compare)


def _run(
    snapshot: Snapshot,
    subject: Subject,
    function_of: Callable[[Rule], Callable[[Subject], Iterable[Finding | Unread]] | None],
) -> Outcome:
    outcome = Outcome({}, [])
    for rule in all_rules():
        function, level = function_of(rule), snapshot.policy.rules.get(rule.id)
        if function is None or level == "off" or snapshot.profile.dialect not in rule.dialects:
            continue
        try:
            for found in function(subject):
                if isinstance(found, Unread):
                    outcome.unread.append(found)
                else:
                    _keep(outcome.findings, replace(found, severity=level) if level else found)
        except Unreadable as error:
            outcome.unread.append(Unread(error.path, 1, error.reason))
        except Incomplete as error:
            outcome.unread.append(Unread("", 1, f"`{rule.id}` could not tell: {error}"))
    return outcome


def _keep(findings: dict[str, Finding], finding: Finding) -> None:
    """A kernel written twice, under `#if` and `#else`, has one finding: the graver, with all the parts."""
    if known := findings.get(finding.fingerprint):
        graver = min(known, finding, key=lambda each: SEVERITIES.index(each.severity))
        finding = replace(graver, parts=tuple(dict.fromkeys(known.parts + finding.parts)))
    findings[finding.fingerprint] = finding
