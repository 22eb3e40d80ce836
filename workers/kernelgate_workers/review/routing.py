"""Which deliveries call for a review."""

from collections.abc import Iterator

from kernelgate_bot.store import Store
from kernelgate_bot.store.records import JobRequest
from kernelgate_workers.github.events import CheckRunEvent, Event, PullEvent
from kernelgate_workers.github.records import CommitId, Record
from kernelgate_workers.jobs import Route
from kernelgate_workers.review.base_push import FOLLOW_BASE
from kernelgate_workers.review.job import REVIEW
from kernelgate_workers.review.merge_queue import REVIEW_GROUP, MergeGroup
from kernelgate_workers.review.outcome import CHECK
from kernelgate_workers.review.strays import ADOPT_RUN, run_created
from kernelgate_workers.review.wanted import Wanted


class Edits(Record, frozen=True):
    base: object = None


class PullChanged(PullEvent, frozen=True, kw_only=True):
    before: str | None = None
    changes: Edits = Edits()


class Suite(Record, frozen=True):
    head_sha: CommitId


class SuiteEvent(Event, frozen=True, kw_only=True):
    check_suite: Suite


class GroupEvent(Event, frozen=True, kw_only=True):
    merge_group: MergeGroup


class PushEvent(Event, frozen=True, kw_only=True):
    ref: str
    deleted: bool = False


def pull_changed(event: PullChanged, store: Store) -> Iterator[JobRequest]:
    if (target := event.pull_target()) and (event.action != "edited" or event.changes.base):
        yield REVIEW.request(target, Wanted(opened=event.action == "opened", replaced_head=event.before))


def run_rerequested(event: CheckRunEvent, store: Store) -> Iterator[JobRequest]:
    if event.check_run.name == CHECK and (target := event.pull_target()):
        yield REVIEW.request(target, Wanted(force=True))


def suite_rerequested(event: SuiteEvent, store: Store) -> Iterator[JobRequest]:
    if target := event.target():
        for pull in store.pulls.with_head(target.repository, event.check_suite.head_sha):
            yield REVIEW.request(pull.target, Wanted(force=True))


def group_queued(event: GroupEvent, store: Store) -> Iterator[JobRequest]:
    if target := event.target():
        yield REVIEW_GROUP.request(target, event.merge_group)


def pushed(event: PushEvent, store: Store) -> Iterator[JobRequest]:
    branch, target = event.ref.removeprefix("refs/heads/"), event.target()
    if target is None or event.repository is None or event.deleted or branch == event.ref:
        return
    is_explored = branch == event.repository.default_branch and store.manifests.commit_of(target.repository)
    if is_explored or any(pull.changes_kernels for pull in store.pulls.on_base(target.repository, branch)):
        yield FOLLOW_BASE.request(target, branch)


JOBS = (REVIEW, REVIEW_GROUP, FOLLOW_BASE, ADOPT_RUN)
ROUTES = (
    Route(
        "pull_request",
        PullChanged,
        pull_changed,
        actions=("opened", "synchronize", "edited", "ready_for_review", "closed", "reopened"),
    ),
    Route("check_run", CheckRunEvent, run_rerequested, actions=("rerequested",)),
    Route("check_run", CheckRunEvent, run_created, actions=("created",)),
    Route("check_suite", SuiteEvent, suite_rerequested, actions=("rerequested",)),
    Route("merge_group", GroupEvent, group_queued, actions=("checks_requested",)),
    Route("push", PushEvent, pushed),
)
