import pytest

from kernelgate_cli.standin.jenkins import Build, Jenkins
from tests.support.service import Service

JOBS = {"build (linux, 3.11)": "failure", "build (mac, 3.11)": "failure", "docs": "success"}
POLICY = {
    ".github/kernelgate.yml": """
commands:
  jenkins-jobs:
    - {name: unix-cpu, path: "validation/unix cpu/PR-{number}"}
    - {name: edge, path: edge, parameters: {COMMIT: "{sha}"}}
    - {name: retired, path: retired}
"""
}


@pytest.fixture
def pull(unreviewed):
    pull = unreviewed()
    pull.repo.add_workflow_run(pull.head_sha, "CI", JOBS)
    pull.repo.add_workflow_run(pull.head_sha, "Lint", {"ruff": "success"})
    return pull


def started(pull):
    return [job for rerun in pull.repo.reruns for job in rerun.jobs]


@pytest.mark.parametrize(
    ("typed", "jobs"),
    [
        ("[Build (linux, 3.11), ruff]", ["build (linux, 3.11)", "ruff"]),
        ("build", list(JOBS)[:2]),
        ("docs, build(mac,3.11)", list(JOBS)),
        ("[all]", [*JOBS, "ruff"]),
    ],
)
def test_the_reply_names_all_that_started(pull, say, typed, jobs):
    answer = say(pull, "author", f"@kernelgate run ci {typed}")
    assert started(pull) == jobs
    assert [job for job in [*JOBS, "ruff"] if f"`{job}`" in answer] == jobs


def test_an_unknown_job_is_named_with_the_known_ones(pull, say):
    answer = say(pull, "author", "/kernelgate run ci [docs, windows gpu]")
    assert "Unknown job: `windows gpu`" in answer
    assert "`docs` and `ruff`" in answer
    assert "over 2,000 characters" in say(pull, "author", "/kernelgate run ci " + "docs, " * 400)
    assert "Name the jobs" in say(pull, "author", "/kernelgate run ci")
    assert started(pull) == []


def test_a_job_starts_once_and_not_while_it_runs(service, pull, say):
    service.github.lose_answer(f"POST .*{pull.repo.name}/actions/jobs")
    assert "Started `docs`" in say(pull, "author", "/kernelgate run ci docs")
    assert "still running" in say(pull, "author", "/kernelgate run ci docs")
    assert started(pull) == ["docs"]


def test_an_author_cannot_start_what_needs_a_maintainer(unreviewed, say):
    pull = unreviewed()
    assert "No CI job is known" in say(pull, "author", "/kernelgate run ci all")
    pull.repo.add_workflow_run(pull.head_sha, "CI", {"test": "action_required"})
    pull.repo.add_workflow_run(pull.head_sha, "Release", {"publish": "success"}, event="push")
    assert "waits for a maintainer's approval" in say(pull, "author", "/kernelgate run ci all")
    assert started(pull) == []
    say(pull, "maintainer", "/kernelgate run ci publish")
    assert started(pull) == ["publish"]


def test_jenkins_needs_the_operators_settings(unreviewed, say):
    assert "KERNELGATE_JENKINS_URL" in say(unreviewed(POLICY), "author", "/kernelgate run ci edge")


def test_the_base_policys_jenkins_jobs_start_once(tmp_path):
    with Jenkins() as jenkins, Service(tmp_path, **jenkins.environment()) as service:
        jenkins.add_job("validation/unix cpu/PR-1")
        jenkins.add_job("edge", {"COMMIT": "", "DEVICE": "arm"})
        jenkins.add_job("deploy")
        own_policy = {".github/kernelgate.yml": "commands: {jenkins-jobs: [{name: deploy, path: deploy}]}"}
        pull = service.sample_repo(POLICY).open_pull(own_policy)
        service.settle()
        service.github.fail("POST .*/issues/1/comments")
        pull.comment("author", "/kernelgate run ci [all]")
        service.settle()
    assert jenkins.builds == [
        Build("validation/unix cpu/PR-1", {}),
        Build("edge", {"COMMIT": pull.head_sha, "DEVICE": "arm"}),
    ]
    answer = pull.bot_comments()[-1]["body"]
    assert "Started `unix-cpu` on Jenkins" in answer
    assert "Did not start `retired`: Jenkins has no such job" in answer
    assert jenkins.url not in answer
