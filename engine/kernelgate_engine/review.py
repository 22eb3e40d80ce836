"""The findings of one revision, and what a change does to them."""

from collections.abc import Iterable

from msgspec.structs import replace

from kernelgate_config.errors import Incomplete, KernelgateError
from kernelgate_config.profiles import Profile
from kernelgate_engine.cache import Cache
from kernelgate_engine.comparison import compare, is_touched
from kernelgate_engine.manifest.records import Unread
from kernelgate_engine.policy import POLICY_PATHS, read_policy
from kernelgate_engine.report.records import SEVERITIES, Finding, Report
from kernelgate_engine.rules import unused_waiver
from kernelgate_engine.rules.framework import Scope
from kernelgate_engine.rules.framework.novelty import new_and_fixed
from kernelgate_engine.rules.framework.running import compare_all, find_all
from kernelgate_engine.rules.framework.suggestions import with_suggestions
from kernelgate_engine.rules.framework.waivers import apply_waivers, freed_by_change, unused_in_revision
from kernelgate_engine.snapshot import Snapshot
from kernelgate_engine.source.repository import Repository


def lint(repository: Repository, revision: str | None, cache: Cache) -> Report:
    return lint_snapshot(Snapshot.of(repository, revision, cache))


def lint_snapshot(snapshot: Snapshot) -> Report:
    snapshot.require_kernels()
    outcome = find_all(Scope(snapshot))
    standing, waived = apply_waivers(snapshot.policy.waivers, outcome.findings.values())
    standing += unused_waiver.findings(snapshot, unused_in_revision(snapshot, outcome.findings.values()))
    return Report(
        findings=tuple(with_suggestions(_in_order(standing), snapshot.tree)),
        unread=tuple(dict.fromkeys((*snapshot.unread, *outcome.unread))),
        waived=tuple(waived),
    )


def review(
    repository: Repository, base: str, head: str | None, cache: Cache, isolated: bool = True
) -> Report:
    """What a pull request from `head` (None: the work tree) into `base` is told, under `base`'s policy.

    Its models are parsed only in the sandbox, unless `isolated` is off for a person's own clone.
    """
    base_commit = repository.commit(base)
    repository.start_listing(base_commit)
    head_commit = repository.commit(head or "HEAD")
    proposal = head_commit if head or repository.is_bare else None
    if proposal is None:
        repository.start_listing(proposal)
    fork_commit = (
        base_commit if base_commit == head_commit else repository.merge_base(base_commit, head_commit)
    )
    if fork_commit is None:
        raise Incomplete(
            f"{base} and {head or 'HEAD'} have no common ancestor in this clone; "
            "if it is shallow, fetch more history with `git fetch --deepen=200`"
        )
    tip = Snapshot.of(repository, base_commit, cache)
    head_tree = repository.tree(proposal)
    profile = _profile(tip, Snapshot(head_tree, tip.policy, cache))
    base_tip, fork, proposed = (
        Snapshot(tree, tip.policy, cache, profile)
        for tree in (tip.tree, repository.tree(fork_commit), head_tree)
    )
    report = judge(fork, proposed, isolated)
    if fork_commit == base_commit or not head_tree.changed_since(fork.tree):
        return report
    merged_tree = repository.merged(fork.tree, tip.tree, head_tree)
    if merged_tree is None:
        note = "The change conflicts with the base branch, so the merge of the two was not judged."
        return replace(report, notes=(*report.notes, note))
    return _with_merge(report, judge(base_tip, Snapshot(merged_tree, tip.policy, cache, profile), isolated))


def judge(base: Snapshot, head: Snapshot, isolated: bool = True) -> Report:
    if base.is_empty:
        head.require_kernels()
    comparison = replace(compare(base, head), isolated=isolated)
    base_scope, head_scope = comparison.scopes()
    before = find_all(base_scope)
    after = find_all(head_scope, before)
    of_change = compare_all(comparison)

    new, fixed = new_and_fixed(before.findings, after.findings, comparison)
    undecided = [each for each in after.unread if is_touched(each, before.unread, comparison.changed_paths)]
    standing, waived = apply_waivers(base.policy.waivers, [*new, *of_change.findings.values()])
    standing += unused_waiver.findings(head, freed_by_change(head, fixed, after.findings.values()))
    report = Report(
        findings=tuple(with_suggestions(_in_order(standing), head.tree)),
        fixed=tuple(_in_order(fixed)),
        changes=tuple(
            each
            for each in comparison.changes
            if each.new or not comparison.may_hide(each.kernel.provider, each.kernel.op)
        ),
        unread=tuple(dict.fromkeys((*comparison.unread, *undecided, *after.stopped, *of_change.unread))),
        waived=tuple(waived),
    )
    edited = comparison.changed_paths.intersection(POLICY_PATHS)
    return _with_policy_edit(report, head, max(edited)) if edited else report


def _with_policy_edit(report: Report, head: Snapshot, path: str) -> Report:
    try:
        read_policy(head.tree)
    except KernelgateError as error:
        reason = f"this policy is invalid, so once merged it would stop every review: {error}"
        return replace(report, unread=(*report.unread, Unread(path, 1, reason)))
    note = "The change edits the policy. It was judged by the base's; the new one holds once it is merged."
    return replace(report, notes=(*report.notes, note))


def _profile(base: Snapshot, head: Snapshot) -> Profile:
    """The base's, so that a change cannot choose how it is read, unless it brings the first kernels."""
    try:
        return base.profile
    except KernelgateError:
        return head.profile


def _with_merge(report: Report, of_merge: Report) -> Report:
    """Adds what only the merge shows: two changes that are each fine can be wrong together."""
    findings = {finding.fingerprint: finding for finding in report.findings}
    for finding in of_merge.findings:
        known = findings.get(finding.fingerprint)
        if known is None or SEVERITIES.index(finding.severity) < SEVERITIES.index(known.severity):
            findings[finding.fingerprint] = replace(finding, after_merge=True, suggestion=None)
    unread = [each for each in of_merge.unread if is_touched(each, report.unread, frozenset())]
    return replace(report, findings=tuple(_in_order(findings.values())), unread=(*report.unread, *unread))


def _in_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(
        findings,
        key=lambda f: (
            SEVERITIES.index(f.severity),
            f.path,
            f.line,
            f.rule,
            f.op,
            f.since or 0,
            f.type_token,
        ),
    )
