"""Runs one suite on a pull request as it is now, or on a merge group."""

import time
from dataclasses import dataclass, field

from msgspec.structs import replace

from kernelgate_config.errors import KernelgateError
from kernelgate_config.policy.smoke import SmokePolicy
from kernelgate_engine.policy import read_policy
from kernelgate_engine.report import markdown as md
from kernelgate_engine.smoke.change import Change, read_change
from kernelgate_engine.smoke.records import SmokeReport
from kernelgate_engine.smoke.run import unrun_code
from kernelgate_engine.smoke.sandbox import sandbox_problem
from kernelgate_workers.github.app import client_for
from kernelgate_workers.github.client import Client
from kernelgate_workers.github.records import Pull, Repo
from kernelgate_workers.jobs import Context, Defer, Job, Retry
from kernelgate_workers.mirror import CommitGone, Mirror, open_mirror
from kernelgate_workers.publish.checks import Check, cancel_pending
from kernelgate_workers.publish.twins import finish_among_twins
from kernelgate_workers.review.memory import policy_of
from kernelgate_workers.review.stopwatch import Stopwatch
from kernelgate_workers.smoke import outcome
from kernelgate_workers.smoke.artifacts import HEAD_EVENTS, Builds, find_builds
from kernelgate_workers.smoke.attempts import Attempt, Wanted, basis_of, last_attempt, remember
from kernelgate_workers.smoke.runtime import run_on_runtime
from kernelgate_workers.smoke.suites import SUITES, check_name

# A result that says "no wheel" would drop a group from the merge queue, so its CI gets time to start.
_SECONDS_FOR_CI_TO_START = 60
_SECONDS_BETWEEN_LOOKS = 10


def run_smoke(context: Context, wanted: Wanted) -> None:
    if run := _open_run(context, wanted):
        with open_mirror(context.settings, run.github, run.repo) as mirror:
            run.on(mirror)


def report_failure(context: Context, wanted: Wanted, cause: str) -> None:
    if run := _open_run(context, wanted):
        reviewed_with = policy_of(context.store, context.target)
        policy = run.last.policy if run.last else reviewed_with.smoke if reviewed_with else None
        run.publish(outcome.stopped(wanted, cause), policy)


def _open_run(context: Context, wanted: Wanted) -> "_Run | None":
    """None for a pull request that is closed."""
    github = client_for(context)
    if wanted.group:
        return _Run(context, github, wanted, github.repository(), wanted.group.head_sha)
    pull = github.pull(context.number)
    if pull.is_open:
        return _Run(context, github, wanted, pull.base.repo, pull.head.sha, pull)
    _withdraw(context, github, wanted, "The pull request was closed")
    return None


def _withdraw(context: Context, github: Client, wanted: Wanted, why: str) -> None:
    cancel_pending(github, context.store, context.target, check_name(wanted.suite), why)
    remember(context.store, context.target, wanted, None)


@dataclass
class _Run:
    context: Context
    github: Client
    wanted: Wanted
    repo: Repo
    head: str
    pull: Pull | None = None
    base: str = ""
    watch: Stopwatch = field(default_factory=Stopwatch)

    def __post_init__(self) -> None:
        store, target = self.context.store, self.context.target
        self.check = Check(self.github, store, target, check_name(self.wanted.suite), self.head)
        last = last_attempt(store, target, self.wanted)
        self.last = last if last and last.head_sha == self.head else None

    def on(self, mirror: Mirror) -> None:
        if not self._fetched(mirror):
            return
        self.watch.lap("fetch")
        policy = None
        try:
            policy = read_policy(mirror.repository.tree(self.base)).smoke
            self._answer(mirror, read_change(mirror.repository, self.base, self.head, self.context.cache))
        except KernelgateError as error:
            mirror.require_sound()
            mirror.require_blobs()
            self.publish(outcome.stopped(self.wanted, str(error)), policy)

    def publish(self, report: SmokeReport, policy: SmokePolicy | None) -> None:
        """A policy that could not be read may require the check."""
        required = policy is None or self.wanted.suite in policy.required
        result = outcome.result_of(report, required, (self.pull or self.repo).html_url)
        finish_among_twins(self.context.store, self.check, result)
        self.watch.lap("publish")
        self.context.store.reviews.add(
            self.context.target,
            check_name(self.wanted.suite),
            head_sha=self.head,
            base_sha=self.base,
            title=self.pull.title if self.pull else "A merge group",
            verdict=report.verdict,
            report=None,
            timings=self.watch.steps,
            delivery_id=self.context.delivery_id,
            detail=result.summary,
        )

    def _fetched(self, mirror: Mirror) -> bool:
        try:
            if self.pull:
                self.base = mirror.fetch(self.pull.base.ref, [self.head])
            elif self.wanted.group:
                self.base = self.wanted.group.base_sha
                mirror.fetch(commits=[self.base, self.head])
        except CommitGone as error:
            if self.pull:
                raise Retry(str(error)) from None
            self.check.cancel("The merge group was dissolved")
            return False
        return True

    def _answer(self, mirror: Mirror, change: Change) -> None:
        offered, store, target = SUITES[self.wanted.suite], self.context.store, self.context.target
        asked = self.wanted.asked or bool(self.last and self.last.wanted.asked)
        attempt = Attempt(
            replace(self.wanted, force=False, asked=asked), self.head, change.policy.smoke, basis_of(change)
        )
        if not (offered.is_enabled(change.policy) and (asked or offered.concerns(change))):
            if asked or self.last or self.wanted.suite in change.policy.smoke.required:
                finish_among_twins(store, self.check, outcome.nothing_to_test(self.wanted.suite))
                remember(store, target, self.wanted, replace(attempt, artifacts=()))
            else:
                _withdraw(self.context, self.github, self.wanted, "A newer commit was pushed")
            return
        if self.last and self.last.basis == attempt.basis and not self.wanted.force:
            attempt = replace(attempt, artifacts=self.last.artifacts)
        # Before CI is asked, so that a run which ends from now on finds the attempt and queues it again.
        remember(store, target, self.wanted, attempt)
        builds = self._builds(change)
        if builds.ids == attempt.artifacts and (builds.artifacts or not builds.unfinished):
            return
        remember(store, target, self.wanted, replace(attempt, artifacts=None))
        if builds.unfinished and not builds.artifacts:
            artifact = md.code(change.policy.smoke.artifact)
            self.check.start("Waiting for CI", f"The checks run once CI has built the artifact {artifact}.")
            return
        report = self._tested(change, builds)
        mirror.require_blobs()
        self.publish(report, change.policy.smoke)
        remember(store, target, self.wanted, replace(attempt, artifacts=builds.ids))

    def _builds(self, change: Change) -> Builds:
        """None are looked for where none would be run."""
        if not change.policy.smoke.artifact or change.edited_workflows or sandbox_problem():
            return Builds()
        builds = find_builds(self.github, change.policy.smoke, self.head, HEAD_EVENTS)
        is_early = time.time() - self.context.job.created_at < _SECONDS_FOR_CI_TO_START
        if self.wanted.group and is_early and not builds.runs:
            raise Defer(_SECONDS_BETWEEN_LOOKS, "the merge group's CI has not started")
        return builds

    def _tested(self, change: Change, builds: Builds) -> SmokeReport:
        offered = SUITES[self.wanted.suite]
        suite = offered.suite
        has_subject = builds.artifacts or offered.needs_release(change) or change.edited_workflows
        is_instant = not has_subject and not sandbox_problem()
        if self.wanted.force or not is_instant:
            self.check.start(f"Running the {self.wanted.suite} checks")
        if is_instant:
            # Most pull requests change only C++, and it takes no runtime to say that it was not run.
            unrun = suite.native(change)
            return SmokeReport(suite.name, checks=(unrun_code(change, unrun),) if unrun else ())
        return run_on_runtime(self.github, suite, change, builds, self.watch)


def _subject(wanted: Wanted) -> str:
    return wanted.subject


SMOKE = Job(
    "smoke",
    Wanted,
    run_smoke,
    queue="smoke",
    lane=_subject,
    key=_subject,
    merge=Wanted.joined,
    on_dead=report_failure,
)
