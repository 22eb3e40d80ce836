"""A commit's GitHub Actions workflows, and running their jobs again."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from kernelgate_workers.github.client import Client
from kernelgate_workers.github.records import Record

PULL_REQUEST_EVENTS = ("pull_request", "pull_request_target")

_FAILED = ("failure", "cancelled", "timed_out")


class Run(Record, frozen=True):
    id: int
    workflow_id: int
    event: str
    name: str | None = None
    status: str | None = None
    conclusion: str | None = None
    run_attempt: int = 1


class CiJob(Record, frozen=True):
    id: int
    name: str
    conclusion: str | None = None


class Workflow(NamedTuple):
    run: Run
    jobs: Sequence[CiJob]

    @property
    def name(self) -> str:
        return self.run.name or f"workflow {self.run.workflow_id}"

    def names_of(self, job: CiJob) -> tuple[str, ...]:
        """Its own, its matrix's, its workflow's, and the one in a pull request's list of checks."""
        return job.name, job.name.partition(" (")[0], self.name, f"{self.name} / {job.name}"


def workflows_of(github: Client, head_sha: str, events: Collection[str]) -> list[Workflow]:
    """The latest run of each."""
    runs = sorted(
        github.each("/actions/runs", Run, "workflow_runs", head_sha=head_sha), key=lambda run: run.id
    )
    latest = {(run.workflow_id, run.event): run for run in runs if run.event in events}
    return [
        Workflow(run, list(github.each(f"/actions/runs/{run.id}/jobs", CiJob, "jobs")))
        for run in latest.values()
    ]


def rerun_plan(workflow: Workflow, wanted: Sequence[CiJob]) -> tuple[str, Sequence[CiJob]]:
    """The one request that covers these jobs, and all that it starts.

    GitHub takes one job, the failed jobs or all of them, and no second request while the first runs.
    """
    failed = [job for job in workflow.jobs if job.conclusion in _FAILED]
    if len(wanted) == 1:
        return f"/actions/jobs/{wanted[0].id}/rerun", wanted
    if wanted and set(wanted) <= set(failed):
        return f"/actions/runs/{workflow.run.id}/rerun-failed-jobs", failed
    return f"/actions/runs/{workflow.run.id}/rerun", workflow.jobs
