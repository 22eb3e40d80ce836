"""Which deliveries, beside a review, call for a smoke check."""

from collections.abc import Iterator

from kernelgate_bot.store import Store
from kernelgate_bot.store.records import JobRequest
from kernelgate_workers.github.events import CheckRunEvent, Event, PullEvent
from kernelgate_workers.jobs import Route
from kernelgate_workers.smoke.artifacts import HEAD_EVENTS, WorkflowRun
from kernelgate_workers.smoke.attempts import Wanted, attempts_on, last_attempt
from kernelgate_workers.smoke.job import SMOKE
from kernelgate_workers.smoke.suites import SUITES, check_name


class WorkflowRunEvent(Event, frozen=True, kw_only=True):
    workflow_run: WorkflowRun


def workflow_completed(event: WorkflowRunEvent, store: Store) -> Iterator[JobRequest]:
    if repository := event.target():
        for target, attempt in attempts_on(store, repository, event.workflow_run.head_sha):
            if event.workflow_run.may_build(attempt.policy, HEAD_EVENTS):
                yield SMOKE.request(target, attempt.wanted)


def run_rerequested(event: CheckRunEvent, store: Store) -> Iterator[JobRequest]:
    for suite in SUITES:
        if event.check_run.name == check_name(suite) and (target := event.pull_target()):
            yield SMOKE.request(target, Wanted(suite, force=True, asked=True))


def pull_closed(event: PullEvent, store: Store) -> Iterator[JobRequest]:
    if target := event.pull_target():
        for wanted in map(Wanted, SUITES):
            attempt = last_attempt(store, target, wanted)
            if attempt and attempt.artifacts is None:
                yield SMOKE.request(target, wanted)


JOBS = (SMOKE,)
ROUTES = (
    Route("workflow_run", WorkflowRunEvent, workflow_completed, actions=("completed",)),
    Route("check_run", CheckRunEvent, run_rerequested, actions=("rerequested",)),
    Route("pull_request", PullEvent, pull_closed, actions=("closed",)),
)
