"""The review of a pull request. Whatever event asked for it, it reviews the pull request as it is now."""

from kernelgate_bot.store.records import OpenPull
from kernelgate_workers.github.app import client_for
from kernelgate_workers.github.client import Client, optional
from kernelgate_workers.github.records import Pull
from kernelgate_workers.jobs import Context, Defer, Job, Retry
from kernelgate_workers.mirror import CommitGone, Mirror, open_mirror
from kernelgate_workers.publish.checks import Check, cancel_pending
from kernelgate_workers.publish.conversation import Conversation
from kernelgate_workers.publish.twins import finish_among_twins, twins_of
from kernelgate_workers.review.acceptance import acceptances_for
from kernelgate_workers.review.follow_ups import follow_ups
from kernelgate_workers.review.history import record_manifest, record_review
from kernelgate_workers.review.judging import Reviewed, judge
from kernelgate_workers.review.memory import remember_base, remember_policy
from kernelgate_workers.review.outcome import CHECK, failure_of, result_of
from kernelgate_workers.review.stopwatch import Stopwatch
from kernelgate_workers.review.wanted import Wanted

_SETTLE_SECONDS = 1.0


def review_pull(context: Context, wanted: Wanted) -> None:
    watch = Stopwatch()
    github = client_for(context)
    pull = github.pull(context.number)
    if not pull.is_open:
        cancel_pending(github, context.store, context.target, CHECK, "The pull request was closed")
        _track(context, pull)
        return
    if pull.head.sha == wanted.replaced_head and context.github_may_lag:
        raise Retry("GitHub does not show the push yet")
    _track(context, pull)
    check = Check(github, context.store, context.target, CHECK, pull.head.sha)
    with open_mirror(context.settings, github, pull.base.repo) as mirror:
        if wanted.force or mirror.is_cold:
            with optional("to start the check"):  # The head may be gone already, which the fetch finds out.
                check.start("Reading the kernel registrations")
        tip = _fetch(github, mirror, pull)
        watch.lap("fetch")
        acceptances = acceptances_for(context.store, context.target, pull.base.ref)
        reviewed = judge(mirror, tip, pull.head.sha, context.cache, acceptances)
        watch.lap("review")
        pull = _unmoved(github, pull)
        result = result_of(reviewed, pull.base.repo)
        finish_among_twins(context.store, check, result)
        watch.lap("publish")
        _remember(context, pull, reviewed)
        record_review(context, reviewed, pull.title, watch, wanted.force)
        Conversation(github, context.store, context.target, pull).show(reviewed, result.summary, wanted.force)
        follow_ups(context, github, mirror, reviewed, pull, wanted)
        if pull.base.ref == pull.base.repo.default_branch:
            record_manifest(context, mirror, pull.base.ref, tip)


def report_failure(context: Context, wanted: Wanted, cause: str) -> None:
    github = client_for(context)
    pull = github.pull(context.number)
    _track(context, pull)
    if pull.is_open:
        check = Check(github, context.store, context.target, CHECK, pull.head.sha)
        finish_among_twins(context.store, check, failure_of(cause))
    else:
        cancel_pending(github, context.store, context.target, CHECK, "The pull request was closed")


def _fetch(github: Client, mirror: Mirror, pull: Pull) -> str:
    try:
        return mirror.fetch(pull.base.ref, [pull.head.sha])
    except CommitGone:
        _unmoved(github, pull)
        raise Retry(f"git cannot fetch {pull.head.sha} or the base branch from GitHub") from None


def _unmoved(github: Client, pull: Pull) -> Pull:
    """Deliveries are late or lost, so only GitHub knows whether a result is still wanted."""
    now = github.pull(pull.number)
    if (now.head.sha, now.base.ref, now.state) != (pull.head.sha, pull.base.ref, pull.state):
        raise Defer(_SETTLE_SECONDS, "the pull request changed during the review")
    return now


def _track(context: Context, pull: Pull) -> None:
    store, target = context.store, context.target
    last = store.pulls.get(target)
    if pull.is_open:
        # Until the review says otherwise, a push to the base must assume that this one changes kernels.
        store.pulls.put(OpenPull(target, pull.base.ref, pull.head.sha, changes_kernels=True))
    else:
        store.pulls.close(target)
    if last and (last.head_sha != pull.head.sha or not pull.is_open):
        # The commit that it leaves may show its result, or one that it held back.
        for twin in twins_of(store, target, last.head_sha):
            context.enqueue(REVIEW.request(twin, Wanted()))


def _remember(context: Context, pull: Pull, reviewed: Reviewed) -> None:
    remember_policy(context.store, context.target, reviewed.policy)
    remember_base(context.store, context.target, reviewed.tip)
    if not reviewed.is_ours:
        context.store.pulls.put(OpenPull(context.target, pull.base.ref, pull.head.sha, changes_kernels=False))


REVIEW = Job(
    "review",
    Wanted,
    review_pull,
    key=lambda wanted: "",
    merge=Wanted.joined,
    settle_seconds=_SETTLE_SECONDS,
    on_dead=report_failure,
)
