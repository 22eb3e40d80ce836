"""Runs the demo: the stand-ins, the service, the pull request, and what people then do to it."""

import re
import signal
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from kernelgate_cli import output
from kernelgate_cli.demo.local_service import LocalService
from kernelgate_cli.demo.proposal import Proposal
from kernelgate_cli.standin.github import GitHub
from kernelgate_cli.standin.jenkins import Jenkins
from kernelgate_cli.standin.pull import Pull
from kernelgate_cli.standin.refusal import Refused
from kernelgate_cli.standin.site import SLUG, Json
from kernelgate_config.errors import Incomplete, KernelgateError
from kernelgate_config.folders import cache_folder, home_folder

CI_JOBS = {"unix-cpu": "failure", "windows-gpu": "success"}

_PATIENCE_SECONDS = 3600  # A smoke check may have to install a runtime.
_GRACE_SECONDS = 1
_SETTINGS = {
    "KERNELGATE_CONCURRENCY": "1",
    "KERNELGATE_MAX_ATTEMPTS": "4",
    "KERNELGATE_RETRY_SECONDS": "0.2",
    "KERNELGATE_SWEEP_SECONDS": "0.1",
}


class Step(NamedTuple):
    """What a person did, and that has been answered. With no user: the smoke checks that followed."""

    user: str
    deed: str
    text: str
    seconds: float


class Scene:
    def __init__(self, service: LocalService, jenkins: Jenkins, pull: Pull) -> None:
        from kernelgate_bot.store.records import Target  # Slow, so it is imported while the service starts.

        self.pull = pull
        self._service = service
        self._jenkins = jenkins
        self._target = Target(pull.repo.installation_id, pull.repo.full_name, pull.number)

    def play(self, comments: Sequence[tuple[str, str]]) -> Iterator[Step]:
        yield from self._answered("author", "opened a pull request", self.pull.title)
        for user, text in comments:
            if re.search(r"run[\s_-]*ci", text, re.IGNORECASE):
                self._prepare_ci()
            self.pull.comment(user, text)
            yield from self._answered(user, "commented", text)
        if any("backport" in text.lower() for _, text in comments) and self._awaits_merge():
            self.pull.merge()
            yield from self._answered("maintainer", "merged the pull request", "")

    def own_checks(self) -> list[Json]:
        runs = [run for run in self.pull.check_runs() if run["app"]["slug"] == SLUG]
        return sorted(runs, key=lambda run: run["name"])

    def holdings(self) -> Json:
        pull = self.pull
        return {
            "head_sha": pull.head_sha,
            "check_runs": self.own_checks(),
            "reviews": pull.reviews(),
            "review_comments": pull.review_comments(),
            "comments": pull.comments(),
            "labels": pull.issue()["labels"],
            "backports": [other.json() for other in pull.repo.pulls.values() if other is not pull],
        }

    def _answered(self, user: str, deed: str, text: str) -> Iterator[Step]:
        started = time.monotonic()
        with output.progress("The worker is at it"):
            is_settled = self._service.settle_but_for_smoke(_GRACE_SECONDS)
        if dead := self._service.store.jobs.listed("dead", "review"):
            raise Incomplete(f"the pull request was not reviewed: {dead[0].error}")
        if is_settled and self.pull.check() is None:
            raise Incomplete(f"the pull request was not reviewed. The service's log:\n{self._service.log()}")
        yield Step(user, deed, text, time.monotonic() - started)
        if not is_settled:
            with output.progress("The smoke checks run, and the first time they install a runtime"):
                self._service.settle()
            yield Step("", "", text, time.monotonic() - started)

    def _prepare_ci(self) -> None:
        """Gives `run ci` something to run: a workflow that has ended, and the policy's Jenkins jobs."""
        from kernelgate_workers.review.memory import policy_of

        repo, head = self.pull.repo, self.pull.head_sha
        if runs := [run for run in repo.actions.runs.values() if run["head_sha"] == head]:
            repo.finish_workflow_run(runs[0]["id"])
        else:
            repo.add_workflow_run(head, "CI", CI_JOBS)
        policy = policy_of(self._service.store, self._target)
        for job in policy.commands.jenkins_jobs if policy else ():
            self._jenkins.add_job(job.path_for(self.pull.number), job.parameters)

    def _awaits_merge(self) -> bool:
        from kernelgate_workers.commands.backport import awaiting_merge

        return bool(awaiting_merge(self._service.store, self._target))


@contextmanager
def stage(proposal: Proposal) -> Iterator[Scene]:
    """Only the cache and installed runtimes are shared with the user's own folders."""
    # Without this, `timeout` or a closed terminal would leave the service running.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    with ExitStack() as stack:
        folder = stack.enter_context(
            tempfile.TemporaryDirectory(prefix="kernelgate-demo-", ignore_cleanup_errors=True)
        )
        github, jenkins = stack.enter_context(GitHub()), stack.enter_context(Jenkins())
        settings = {**_SETTINGS, **jenkins.environment(), "KERNELGATE_CACHE_DIR": str(cache_folder())}
        service = stack.enter_context(closing(LocalService(github, Path(folder), settings)))
        service.patience_seconds = _PATIENCE_SECONDS
        service.home.mkdir()
        with suppress(OSError):  # With no folder of the user's to keep them in, they are installed each time.
            home_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            (home_folder() / "runtimes").mkdir(exist_ok=True)
            (service.home / "runtimes").symlink_to(home_folder() / "runtimes")
        service.launch()
        try:
            with github.hooks.paused():  # The pull request is made while the service starts.
                scene = Scene(service, jenkins, proposal.open_on(github))
                service.await_start()
            yield scene
        except Refused as refusal:
            raise KernelgateError(f"GitHub would refuse this: {refusal.message}") from None
