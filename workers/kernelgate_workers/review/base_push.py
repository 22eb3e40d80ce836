"""A push to a base branch: two changes that are each fine can be wrong together."""

from functools import cache

from kernelgate_config.errors import KernelgateError
from kernelgate_engine.comparison import compare
from kernelgate_engine.expected.update import is_expected_file
from kernelgate_engine.snapshot import Snapshot
from kernelgate_workers.github.app import client_for
from kernelgate_workers.jobs import Context, Job
from kernelgate_workers.mirror import CommitGone, Mirror, open_mirror
from kernelgate_workers.review.history import record_manifest
from kernelgate_workers.review.job import REVIEW
from kernelgate_workers.review.memory import base_of, remember_base
from kernelgate_workers.review.wanted import Wanted


def follow_base(context: Context, branch: str) -> None:
    """Compares with the commit that each review saw, not the push's `before`, so a lost event is made up."""
    github = client_for(context)
    repo = github.repository()
    with open_mirror(context.settings, github, repo) as mirror:
        try:
            tip = mirror.fetch(branch)
        except CommitGone:
            return  # GitHub closes or retargets the pull requests of a deleted branch.
        still_holds = cache(lambda seen: _reads_the_same(context, mirror, seen, tip))
        for pull in context.store.pulls.on_base(context.target.repository, branch):
            if pull.changes_kernels:
                seen = base_of(context.store, pull.target)
                if seen == tip or (seen and still_holds(seen)):
                    remember_base(context.store, pull.target, tip)
                else:
                    context.enqueue(REVIEW.request(pull.target, Wanted()))
        if branch == repo.default_branch:
            record_manifest(context, mirror, branch, tip)


def _reads_the_same(context: Context, mirror: Mirror, old: str, new: str) -> bool:
    try:
        if not mirror.repository.find_commit(old):
            mirror.fetch(commits=[old])
        before, after = (Snapshot.of(mirror.repository, commit, context.cache) for commit in (old, new))
        comparison = compare(before, after)
    except KernelgateError:
        return False
    finally:
        mirror.require_blobs()
    return (
        before.policy == after.policy
        and comparison.ops == frozenset()
        and not any(map(is_expected_file, comparison.changed_paths))
    )


FOLLOW_BASE = Job("base-push", str, follow_base, lane=str, key=str, settle_seconds=1.0)
