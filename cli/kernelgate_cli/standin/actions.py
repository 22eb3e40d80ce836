"""A repository's workflow runs, with their jobs and artifacts. Nothing is run."""

from __future__ import annotations

import hashlib
import io
import zipfile
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from kernelgate_cli.standin.refusal import Refused
from kernelgate_cli.standin.site import Json, dates, links, named_identity, timestamp

if TYPE_CHECKING:
    from kernelgate_cli.standin.repo import Repo

_APP = "github-actions"


class Rerun(NamedTuple):
    workflow: str
    jobs: tuple[str, ...]


class Actions:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self.runs: dict[int, Json] = {}
        self.jobs: dict[int, Json] = {}
        self.artifacts: dict[int, Json] = {}
        self.archives: dict[int, bytes] = {}
        self.reruns: list[Rerun] = []

    def add(
        self,
        commit: str,
        name: str = "CI",
        jobs: Mapping[str, str | None] | None = None,
        artifacts: Mapping[str, Mapping[str, bytes] | bytes] | None = None,
        event: str = "pull_request",
        path: str | None = None,
    ) -> Json:
        """Each job has its conclusion, or None while it runs. An artifact is its files, or a whole zip."""
        with self._repo.site.lock:
            run = self._new_run(commit, name, event, path or f".github/workflows/{name.lower()}.yml")
            for artifact, content in (artifacts or {}).items():
                self._add_artifact(run, artifact, content if isinstance(content, bytes) else _zipped(content))
            self._attempt(run, {"build": "success"} if jobs is None else jobs)
            return run

    def finish(self, run_id: int, conclusion: str = "success") -> None:
        with self._repo.site.lock:
            run = self.runs[run_id]
            for job in self.jobs_of(run):
                if not job["conclusion"]:
                    job |= _progress(conclusion)
                    self._repo.checks.update(self._repo.checks.runs[job["id"]], {"conclusion": conclusion})
            self._sum_up(run)

    def jobs_of(self, run: Json) -> list[Json]:
        """Of its latest attempt."""
        attempt = (run["id"], run["run_attempt"])
        return [job for job in self.jobs.values() if (job["run_id"], job["run_attempt"]) == attempt]

    def rerun(self, run: Json, jobs: Sequence[Json]) -> None:
        if run["status"] != "completed":
            raise Refused(403, "This workflow is already running")
        if not jobs or any(job["run_attempt"] != run["run_attempt"] for job in jobs):
            raise Refused(403, "Only jobs from the current attempt can be re-run")
        self.reruns.append(Rerun(run["name"], tuple(job["name"] for job in jobs)))
        self._attempt(run, {j["name"]: None if j in jobs else j["conclusion"] for j in self.jobs_of(run)})

    def _new_run(self, commit: str, name: str, event: str, path: str) -> Json:
        repo, identity = self._repo, self._repo.site.identity("WFR")
        url = f"{repo.url}/actions/runs/{identity['id']}"
        pull = next((pull for pull in repo.pulls.values() if pull.head_sha == commit), None)
        self.runs[identity["id"]] = {
            **identity,
            **dates(),
            **links(url, "jobs logs check_suite artifacts cancel rerun workflow"),
            "name": name,
            "display_title": name,
            "path": path,
            "event": event,
            "workflow_id": named_identity("W", path)["id"],
            "run_number": len(self.runs) + 1,
            "run_attempt": 0,
            "url": url,
            "html_url": f"{repo.html_url}/actions/runs/{identity['id']}",
            "head_sha": commit,
            "head_branch": pull.branch if pull else "main",
            "head_commit": None,
            "pull_requests": repo.pulls_at(commit),
            "repository": repo.json(),
            "head_repository": repo.json(pull.author if pull and pull.fork else None),
        }
        return self.runs[identity["id"]]

    def _attempt(self, run: Json, conclusions: Mapping[str, str | None]) -> None:
        run["run_attempt"] += 1
        for name, conclusion in conclusions.items():
            check = self._repo.checks.add_foreign(run["head_sha"], name, conclusion, _APP)
            self.jobs[check["id"]] = {
                **{field: check[field] for field in ("id", "node_id", "name", "started_at")},
                **{field: run[field] for field in ("head_sha", "head_branch", "run_attempt", "created_at")},
                **dict.fromkeys(("runner_id", "runner_name", "runner_group_id", "runner_group_name")),
                **_progress(conclusion),
                "run_id": run["id"],
                "run_url": run["url"],
                "workflow_name": run["name"],
                "url": f"{self._repo.url}/actions/jobs/{check['id']}",
                "html_url": f"{run['html_url']}/job/{check['id']}",
                "check_run_url": check["url"],
                "labels": [],
            }
        self._sum_up(run)

    def _sum_up(self, run: Json) -> None:
        conclusions = [job["conclusion"] for job in self.jobs_of(run)]
        worst = next((each for each in conclusions if each not in ("success", "skipped")), "success")
        run |= _progress(None if None in conclusions else worst)
        workflow = {"id": run["workflow_id"], "name": run["name"], "path": run["path"]}
        self._repo.emit("workflow_run", "author", action=run["status"], workflow_run=run, workflow=workflow)

    def _add_artifact(self, run: Json, name: str, archive: bytes) -> None:
        identity = self._repo.site.identity("AR")
        url = f"{self._repo.url}/actions/artifacts/{identity['id']}"
        self.archives[identity["id"]] = archive
        self.artifacts[identity["id"]] = {
            **identity,
            **dates(),
            "name": name,
            "size_in_bytes": len(archive),
            "digest": f"sha256:{hashlib.sha256(archive).hexdigest()}",
            "url": url,
            "archive_download_url": f"{url}/zip",
            "expired": False,
            "expires_at": None,
            "workflow_run": {
                **{field: run[field] for field in ("id", "head_sha", "head_branch")},
                "repository_id": run["repository"]["id"],
                "head_repository_id": run["head_repository"]["id"],
            },
        }


def _progress(conclusion: str | None) -> Json:
    status = "completed" if conclusion else "in_progress"
    return {"status": status, "conclusion": conclusion, "completed_at": conclusion and timestamp()}


def _zipped(files: Mapping[str, bytes]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, content in files.items():
            writer.writestr(name, content)
    return archive.getvalue()
