"""Which deliveries can change a label or an approval. None costs a request unless policy asks for it."""

from collections.abc import Iterator

from kernelgate_bot.store import Store
from kernelgate_bot.store.records import JobRequest, Target
from kernelgate_workers.github.events import CheckRunEvent, Event, PullEvent
from kernelgate_workers.github.records import CommitId, Record
from kernelgate_workers.jobs import Route
from kernelgate_workers.review.job import REVIEW
from kernelgate_workers.review.memory import policy_of
from kernelgate_workers.review.wanted import Wanted
from kernelgate_workers.triage.greeting import GREET, greeted_head
from kernelgate_workers.triage.status_label import STATUS_LABEL


class StatusEvent(Event, frozen=True, kw_only=True):
    sha: CommitId


class Submitted(Record, frozen=True):
    state: str
    commit_id: str | None = None


class ReviewEvent(PullEvent, frozen=True, kw_only=True):
    review: Submitted


class WorkflowRun(Record, frozen=True):
    head_sha: CommitId


class WorkflowEvent(Event, frozen=True, kw_only=True):
    workflow_run: WorkflowRun


def pull_changed(event: PullEvent, store: Store) -> Iterator[JobRequest]:
    return _relabel(store, event.pull_target())


def status_changed(event: StatusEvent, store: Store) -> Iterator[JobRequest]:
    return _relabel_head(store, event.target(), event.sha)


def run_changed(event: CheckRunEvent, store: Store) -> Iterator[JobRequest]:
    return _relabel_head(store, event.target(), event.check_run.head_sha)


def approved_late(event: ReviewEvent, store: Store) -> Iterator[JobRequest]:
    """A push while the reviewer was reading leaves the approval on a commit that is no longer the head."""
    target, review = event.pull_target(), event.review
    if target and review.state.lower() == "approved" and review.commit_id != event.pull_request.head.sha:
        policy = policy_of(store, target)
        if policy and policy.pull_requests.dismiss_approvals:
            yield REVIEW.request(target, Wanted())


def workflow_started(event: WorkflowEvent, store: Store) -> Iterator[JobRequest]:
    """The greeting is posted before GitHub has made the CI jobs, so it is edited as they come."""
    repository, head = event.target(), event.workflow_run.head_sha
    for pull in store.pulls.with_head(repository.repository, head) if repository else ():
        if greeted_head(store, pull.target) == head:
            yield GREET.request(pull.target, head)


def _relabel_head(store: Store, repository: Target | None, head: str) -> Iterator[JobRequest]:
    for pull in store.pulls.with_head(repository.repository, head) if repository else ():
        yield from _relabel(store, pull.target)


def _relabel(store: Store, target: Target | None) -> Iterator[JobRequest]:
    if target and (policy := policy_of(store, target)) and policy.pull_requests.status_labels:
        yield STATUS_LABEL.request(target, None)


JOBS = (GREET, STATUS_LABEL)
ROUTES = (
    Route("pull_request", PullEvent, pull_changed, actions=("edited", "converted_to_draft", "closed")),
    Route("pull_request_review", PullEvent, pull_changed, actions=("submitted", "dismissed")),
    Route("pull_request_review", ReviewEvent, approved_late, actions=("submitted",)),
    Route("status", StatusEvent, status_changed),
    Route("check_run", CheckRunEvent, run_changed, actions=("created", "completed")),
    Route("workflow_run", WorkflowEvent, workflow_started),
)
