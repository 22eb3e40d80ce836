"""Workflow runs, their jobs and artifacts."""

import hmac

from flask import Response, redirect, request
from flask.typing import ResponseReturnValue as Answer

from kernelgate_cli.standin.refusal import Refused
from kernelgate_cli.standin.repo import Repo
from kernelgate_cli.standin.rest.endpoint import github, in_repo, matching, one, page, routes

_READ = "actions:read"
_WRITE = "actions:write"


@in_repo("GET /actions/runs", _READ)
def list_runs(repo: Repo) -> Answer:
    runs = matching(list(repo.actions.runs.values())[::-1], "head_sha", "event")
    status = request.args.get("status")
    return page(
        [run for run in runs if not status or status in (run["status"], run["conclusion"])], "workflow_runs"
    )


@in_repo("GET /actions/runs/<int:run_id>/jobs", _READ)
def list_jobs(repo: Repo, run_id: int) -> Answer:
    return page(repo.actions.jobs_of(one(repo.actions.runs, run_id)), "jobs")


@in_repo("POST /actions/runs/<int:run_id>/rerun", _WRITE)
def rerun(repo: Repo, run_id: int) -> Answer:
    run = one(repo.actions.runs, run_id)
    repo.actions.rerun(run, repo.actions.jobs_of(run))
    return {}, 201


@in_repo("POST /actions/runs/<int:run_id>/rerun-failed-jobs", _WRITE)
def rerun_failed(repo: Repo, run_id: int) -> Answer:
    run = one(repo.actions.runs, run_id)
    jobs = repo.actions.jobs_of(run)
    repo.actions.rerun(run, [job for job in jobs if job["conclusion"] not in ("success", "skipped")])
    return {}, 201


@in_repo("POST /actions/jobs/<int:job_id>/rerun", _WRITE)
def rerun_job(repo: Repo, job_id: int) -> Answer:
    job = one(repo.actions.jobs, job_id)
    repo.actions.rerun(repo.actions.runs[job["run_id"]], [job])
    return {}, 201


@in_repo("GET /actions/runs/<int:run_id>/artifacts", _READ)
def list_artifacts_of_run(repo: Repo, run_id: int) -> Answer:
    one(repo.actions.runs, run_id)
    artifacts = [each for each in repo.actions.artifacts.values() if each["workflow_run"]["id"] == run_id]
    return page(matching(artifacts, "name"), "artifacts")


@in_repo("GET /actions/artifacts/<int:artifact_id>/zip", _READ)
def locate_artifact(repo: Repo, artifact_id: int) -> Answer:
    if one(repo.actions.artifacts, artifact_id)["expired"]:
        raise Refused(410, "Artifact has expired")
    return redirect(f"{repo.site.url}/storage/{repo.full_name}/{artifact_id}?sig={_signature(artifact_id)}")


@routes.get("/storage/<owner>/<repo>/<int:artifact_id>")
def download_artifact(owner: str, repo: str, artifact_id: int) -> Answer:
    if request.args.get("sig") != _signature(artifact_id):
        raise Refused(403, "The signature is wrong")
    archives = one(github().repos, f"{owner}/{repo}".lower()).actions.archives
    return Response(one(archives, artifact_id), mimetype="application/zip")


def _signature(artifact_id: int) -> str:
    return hmac.digest(github().hooks.secret.encode(), str(artifact_id).encode(), "sha256").hex()
