"""The review of a merge group: one pull request on top of those ahead of it in the queue."""

import re

import msgspec

from kernelgate_bot.store.records import Target
from kernelgate_workers.github.app import client_for
from kernelgate_workers.github.records import CommitId, Record
from kernelgate_workers.jobs import Context, Job, Retry
from kernelgate_workers.mirror import CommitGone, open_mirror
from kernelgate_workers.publish.checks import Check
from kernelgate_workers.review.follow_ups import follow_ups
from kernelgate_workers.review.history import record_review
from kernelgate_workers.review.judging import judge
from kernelgate_workers.review.outcome import CHECK, failure_of, result_of
from kernelgate_workers.review.stopwatch import Stopwatch
from kernelgate_workers.review.wanted import Wanted

_QUEUED_PULL = re.compile(r"/pr-(\d{1,9})-[0-9a-f]+\Z")


class MergeGroup(Record, frozen=True):
    head_sha: CommitId
    head_ref: str
    base_sha: CommitId


def review_group(context: Context, group: MergeGroup) -> None:
    watch = Stopwatch()
    github = client_for(context)
    repo = github.repository()
    with open_mirror(context.settings, github, repo) as mirror:
        try:
            mirror.fetch(commits=[group.base_sha, group.head_sha])
        except CommitGone as error:
            if context.github_may_lag:
                raise Retry(str(error)) from None
            return  # The group was dissolved, and nothing waits for its check.
        watch.lap("fetch")
        queued = _queued_pull(context.target, group)
        acceptances = context.store.acceptances.of(queued) if queued else {}
        reviewed = judge(mirror, group.base_sha, group.head_sha, context.cache, acceptances)
        watch.lap("review")
        check = Check(github, context.store, context.target, CHECK, group.head_sha)
        check.finish(result_of(reviewed, repo, takes_commands=False))
        watch.lap("publish")
        record_review(context, reviewed, group.head_ref.removeprefix("refs/heads/"), watch, forced=False)
        follow_ups(context, github, mirror, reviewed, None, Wanted())


def report_failure(context: Context, group: MergeGroup, cause: str) -> None:
    check = Check(client_for(context), context.store, context.target, CHECK, group.head_sha)
    check.finish(failure_of(cause, takes_commands=False))


def _queued_pull(repository: Target, group: MergeGroup) -> Target | None:
    """The event has no number, but GitHub names the group's branch after the pull request."""
    found = _QUEUED_PULL.search(group.head_ref)
    return msgspec.structs.replace(repository, number=int(found[1])) if found else None


def _head(group: MergeGroup) -> str:
    return group.head_sha


REVIEW_GROUP = Job("merge-group", MergeGroup, review_group, lane=_head, key=_head, on_dead=report_failure)
