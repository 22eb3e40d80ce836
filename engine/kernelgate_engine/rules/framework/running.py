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

_MOST_FAULTS = 3


class Outcome(NamedTuple):
    findings: dict[str, Finding]
    """By fingerprint."""
    unread: list[Unread]
    stopped: list[Unread]
    """Those of `unread` that ended a rule early. However old they are, the change was not fully judged."""


def find_all(scope: Scope, before: Outcome | None = None) -> Outcome:
    return _run(scope.snapshot, scope, lambda rule: rule.find, before.findings if before else {})


def compare_all(comparison: Comparison) -> Outcome:
    return _run(comparison.head, comparison, lambda rule: rule.compare, {})


def _run(
    snapshot: Snapshot,
    subject: Subject,
    function_of: Callable[[Rule], Callable[[Subject], Iterable[Finding | Unread]] | None],
    old: dict[str, Finding],
) -> Outcome:
    findings: dict[str, list[Finding]] = {}
    unread: list[Unread] = []
    stopped: list[Unread] = []
    for rule in all_rules():
        function, level = function_of(rule), snapshot.policy.rules.get(rule.id)
        if function is None or level == "off" or snapshot.profile.dialect not in rule.dialects:
            continue
        try:
            for found in function(subject):
                if isinstance(found, Unread):
                    unread.append(found)
                else:
                    # A note tells of something deliberate or unchecked, and is no fault to raise.
                    is_fault = found.severity != "note"
                    levelled = replace(found, severity=level) if level and is_fault else found
                    findings.setdefault(found.fingerprint, []).append(levelled)
        except Unreadable as error:
            stopped.append(Unread(error.path, 1, error.reason))
        except Incomplete as error:
            stopped.append(Unread("", 1, f"`{rule.id}` could not tell: {error}"))
    merged = {key: _as_one(each, old.get(key)) for key, each in findings.items()}
    return Outcome(merged, unread + stopped, stopped)


def _as_one(findings: list[Finding], old: Finding | None) -> Finding:
    """A kernel has one finding for each rule. It shows the gravest fault, and of those a new one."""
    if len(findings) == 1:
        return findings[0]
    known = set(old.parts if old else ())
    first, *rest = sorted(findings, key=lambda f: (SEVERITIES.index(f.severity), known.issuperset(f.parts)))
    others = dict.fromkeys(
        each.message.partition(". ")[0].removesuffix(".") for each in rest if each.parts != first.parts
    )
    return replace(
        first,
        message=first.message + "".join(f" Also, {each}." for each in list(others)[:_MOST_FAULTS]),
        parts=tuple(dict.fromkeys(part for each in findings for part in each.parts)),
    )
