"""The Actions artifacts that the repository's own CI built for a commit."""

from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import requests

from kernelgate_config.errors import Incomplete
from kernelgate_config.policy.smoke import SmokePolicy
from kernelgate_workers.github.client import Client
from kernelgate_workers.github.records import CommitId, Record
from kernelgate_workers.jobs import Retry

MAX_ARTIFACT_BYTES = 2 << 30
# `pull_request_target` and `workflow_run` name the commit too, but build the base branch.
HEAD_EVENTS = ("pull_request", "push", "merge_group", "workflow_dispatch")
# Anyone can open a pull request whose head is the merge base, so such a run cannot stand for it.
BASE_EVENTS = ("push", "merge_group", "schedule", "workflow_dispatch")

_CHUNK_BYTES = 1 << 20
_STALL_SECONDS = 60


class WorkflowRun(Record, frozen=True):
    id: int
    head_sha: CommitId
    event: str
    path: str = ""
    status: str | None = None

    def may_build(self, policy: SmokePolicy, events: Collection[str]) -> bool:
        is_named = not policy.workflow or f"/{self.path.partition('@')[0]}".endswith(f"/{policy.workflow}")
        return bool(policy.artifact) and is_named and self.event in events


class Artifact(Record, frozen=True):
    id: int
    name: str
    expired: bool = False


class Builds(NamedTuple):
    artifacts: tuple[Artifact, ...] = ()
    """The newest first."""
    runs: int = 0
    unfinished: int = 0

    @property
    def ids(self) -> tuple[int, ...]:
        return tuple(artifact.id for artifact in self.artifacts)


def find_builds(github: Client, policy: SmokePolicy, commit: str, events: Collection[str]) -> Builds:
    listed = github.each("/actions/runs", WorkflowRun, "workflow_runs", head_sha=commit)
    runs = [run for run in listed if run.may_build(policy, events)]
    finished = [run for run in runs if run.status == "completed"]
    artifacts = [
        artifact
        for run in finished
        for artifact in github.each(f"/actions/runs/{run.id}/artifacts", Artifact, "artifacts")
        if fnmatchcase(artifact.name, policy.artifact) and not artifact.expired
    ]
    artifacts.sort(key=lambda artifact: -artifact.id)
    return Builds(tuple(artifacts), len(runs), len(runs) - len(finished))


def download(github: Client, artifact: Artifact, archive: Path) -> None:
    """The storage's address is signed, so it gets no token, and no error may quote it."""
    address = github.location(f"/actions/artifacts/{artifact.id}/zip")
    try:
        with requests.get(address, stream=True, timeout=_STALL_SECONDS) as answer, archive.open("wb") as file:
            answer.raise_for_status()
            for chunk in answer.iter_content(_CHUNK_BYTES):
                file.write(chunk)
                if file.tell() > MAX_ARTIFACT_BYTES:
                    limit = f"{MAX_ARTIFACT_BYTES >> 30} GiB"
                    raise Incomplete(f"the artifact `{artifact.name}` is over the limit of {limit}")
    except requests.RequestException as error:
        raise Retry(
            f"the artifact `{artifact.name}` could not be downloaded: {type(error).__name__}"
        ) from None
