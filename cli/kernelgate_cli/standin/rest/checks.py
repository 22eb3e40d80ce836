"""Check runs and commit statuses."""

from typing import Annotated, Literal

import msgspec
from flask import request
from flask.typing import ResponseReturnValue as Answer
from msgspec import Meta

from kernelgate_cli.standin.credentials import APP_ID
from kernelgate_cli.standin.refusal import MAX_TEXT, Refused, require
from kernelgate_cli.standin.repo import Repo
from kernelgate_cli.standin.rest.endpoint import Body, body, in_repo, matching, one, page
from kernelgate_cli.standin.site import Json

Conclusion = Literal["action_required", "cancelled", "failure", "neutral", "success", "skipped", "timed_out"]
Line = Annotated[int, Meta(ge=1)]
Text = Annotated[str, Meta(min_length=1)]


class Annotation(Body):
    path: Text
    start_line: Line
    end_line: Line
    annotation_level: Literal["notice", "warning", "failure"]
    message: Text
    title: Annotated[str, Meta(max_length=255)] = ""
    raw_details: str = ""

    def __post_init__(self) -> None:
        require(self.start_line <= self.end_line, "end_line must not precede start_line")
        require(len(self.message.encode()) <= MAX_TEXT, "An annotation's message is over 64 KB")


class Output(Body):
    title: Text
    summary: str
    text: str = ""
    annotations: Annotated[list[Annotation], Meta(max_length=50)] = []

    def __post_init__(self) -> None:
        for text in (self.summary, self.text):
            require(len(text.encode()) <= MAX_TEXT, f"Only {MAX_TEXT} bytes are allowed")


class Button(Body):
    label: Annotated[str, Meta(max_length=20)]
    identifier: Annotated[str, Meta(max_length=20)]
    description: Annotated[str, Meta(max_length=40)]


class RunFields(Body):
    name: str = ""
    head_sha: str = ""
    status: Literal["queued", "in_progress", "completed"] | None = None
    conclusion: Conclusion | None = None
    external_id: str = ""
    details_url: Annotated[str, Meta(pattern="^https?://")] | None = None
    started_at: str = ""
    completed_at: str = ""
    output: Output | None = None
    actions: Annotated[list[Button], Meta(max_length=3)] | None = None

    def __post_init__(self) -> None:
        ends = self.status == "completed" or self.completed_at
        require(self.conclusion or not ends, "A completed check run needs a conclusion")


@in_repo("POST /check-runs", "checks:write")
def create_run(repo: Repo) -> Answer:
    fields = body(RunFields)
    require(fields.name, "name is required")
    require(repo.git.find(fields.head_sha) == fields.head_sha, f"No commit found for SHA: {fields.head_sha}")
    return repo.checks.create(fields.head_sha, msgspec.to_builtins(fields)), 201


@in_repo("PATCH /check-runs/<int:run_id>", "checks:write")
def update_run(repo: Repo, run_id: int) -> Answer:
    run, fields = one(repo.checks.runs, run_id), body(RunFields)
    if run["app"]["id"] != APP_ID:
        raise Refused(
            403, "Invalid app_id - check run can only be modified by the GitHub App that created it."
        )
    require(not fields.head_sha, "head_sha cannot be changed")
    if run["conclusion"]:
        fields.status = None  # A completed run stays completed.
    repo.checks.update(run, msgspec.to_builtins(fields))
    return run


@in_repo("GET /check-runs/<int:run_id>", "checks:read")
def get_run(repo: Repo, run_id: int) -> Answer:
    return one(repo.checks.runs, run_id)


@in_repo("GET /commits/<path:ref>/check-runs", "checks:read")
def list_runs(repo: Repo, ref: str) -> Answer:
    runs = repo.checks.on(_commit(repo, ref))
    if request.args.get("filter") != "all":
        runs = list({(run["app"]["id"], run["name"]): run for run in runs}.values())
    named = [run for run in runs if request.args.get("check_name", run["name"]) == run["name"]]
    owned = [run for run in named if request.args.get("app_id", run["app"]["id"], int) == run["app"]["id"]]
    return page(matching(owned[::-1], "status"), "check_runs")


@in_repo("GET /commits/<path:ref>/status", "statuses:read")
def get_combined_status(repo: Repo, ref: str) -> Answer:
    commit = _commit(repo, ref)
    statuses: list[Json] = list(repo.checks.statuses[commit].values())
    states = {status["state"] for status in statuses}
    state = "failure" if states & {"failure", "error"} else "success" if states == {"success"} else "pending"
    url = f"{repo.url}/commits/{commit}"
    return page(
        statuses,
        "statuses",
        state=state,
        sha=commit,
        repository=repo.json(),
        commit_url=url,
        url=f"{url}/status",
    )


def _commit(repo: Repo, ref: str) -> str:
    commit = repo.git.find(ref)
    require(commit, f"No commit found for SHA: {ref}")
    return str(commit)
