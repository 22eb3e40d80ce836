import io
import zipfile

import pytest
import requests

NOTE = {"path": "a.cc", "start_line": 1, "end_line": 1, "annotation_level": "failure", "message": "Wrong."}
BUTTON = {"label": "Fix", "identifier": "fix", "description": "Fixes it."}


def output(**fields):
    return {"output": {"title": "Title", "summary": "Summary", **fields}}


@pytest.mark.parametrize(
    "fields",
    [
        {"status": "completed"},
        {"conclusion": "passed"},
        {"conclussion": "success"},
        {"head_sha": "0" * 40},
        {"head_sha": "main"},
        {"output": {"summary": "No title"}},
        output(summary="é" * 32_768),
        output(annotations=[NOTE] * 51),
        output(annotations=[{**NOTE, "start_line": 0}]),
        output(annotations=[{**NOTE, "start_line": 2}]),
        {"actions": [BUTTON] * 4},
        {"actions": [{**BUTTON, "label": "x" * 21}]},
    ],
)
def test_a_wrong_check_run_is_refused(api, fields):
    answer = api("POST", "/check-runs", {"name": "c", "head_sha": api.pull.head_sha, **fields})
    assert answer.status_code == 422
    assert api.pull.check_runs() == []


def test_an_update_appends_annotations(api):
    run = api.ok("POST", "/check-runs", {"name": "c", "head_sha": api.pull.head_sha})
    for _ in range(2):
        api.ok(
            "PATCH", f"/check-runs/{run['id']}", {"conclusion": "failure", **output(annotations=[NOTE] * 20)}
        )
    assert api.ok("GET", f"/check-runs/{run['id']}")["status"] == "completed"
    assert len(api.pull.check("c")["annotations"]) == 40


def test_only_the_latest_runs_are_listed_and_another_apps_cannot_be_changed(api):
    head = api.pull.head_sha
    runs = [api.repo.add_check_run(head, "lint", conclusion) for conclusion in ("failure", "success")]
    assert [run["id"] for run in api.ok("GET", f"/commits/{head}/check-runs")["check_runs"]] == [
        runs[1]["id"]
    ]
    assert api.ok("GET", f"/commits/{head}/check-runs?filter=all")["total_count"] == 2
    assert api("PATCH", f"/check-runs/{runs[0]['id']}", {"conclusion": "success"}).status_code == 403


def test_a_forks_check_events_name_no_pull_request(api):
    fork = api.repo.open_pull({"b.cc": ""}, fork=True)
    for pull, named in ((api.pull, 1), (fork, 0)):
        api.ok("POST", "/check-runs", {"name": "c", "head_sha": pull.head_sha, "actions": [BUTTON]})
        pull.press("fix", check="c")
        assert len(api.events()[-1][1]["check_run"]["pull_requests"]) == named


def test_statuses_are_combined(api):
    path = f"/commits/{api.pull.head_sha}/status"
    assert api.ok("GET", path)["state"] == "pending"
    api.repo.set_status(api.pull.head_sha, "unix", "success")
    assert api.ok("GET", path)["state"] == "success"
    api.repo.set_status(api.pull.head_sha, "windows", "error")
    assert api.ok("GET", path)["state"] == "failure"


def test_a_workflow_is_run_again_only_once_it_has_ended(api):
    run = api.repo.add_workflow_run(api.pull.head_sha, jobs={"linux": "failure", "mac": "success"})
    path = f"/actions/runs/{run['id']}"
    linux, mac = api.ok("GET", f"{path}/jobs")["jobs"]
    api.ok("POST", f"/actions/jobs/{linux['id']}/rerun")
    assert api("POST", f"/actions/jobs/{mac['id']}/rerun").status_code == 403
    api.repo.finish_workflow_run(run["id"], "failure")
    api.ok("POST", f"{path}/rerun-failed-jobs")
    api.repo.finish_workflow_run(run["id"])
    api.ok("POST", f"{path}/rerun")
    assert [rerun.jobs for rerun in api.repo.reruns] == [("linux",), ("linux",), ("linux", "mac")]
    assert api.ok("GET", "/actions/runs")["workflow_runs"][0]["run_attempt"] == 4
    assert api.ok("GET", f"/actions/runs?head_sha={api.repo.tip()}")["workflow_runs"] == []


def test_an_artifact_is_a_zip_behind_a_redirect(api):
    run = api.repo.add_workflow_run(api.pull.head_sha, artifacts={"wheel": {"x.whl": b"content"}})
    [artifact] = api.ok("GET", f"/actions/runs/{run['id']}/artifacts")["artifacts"]
    location = api.ok("GET", f"/actions/artifacts/{artifact['id']}/zip").headers["Location"]
    assert zipfile.ZipFile(io.BytesIO(requests.get(location).content)).read("x.whl") == b"content"
    assert requests.get(f"{location}0").status_code == 403
