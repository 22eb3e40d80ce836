import pytest
from github import GithubException
from requests import RequestException

from kernelgate_bot.store import Store
from kernelgate_bot.store.records import Target
from kernelgate_engine.report.annotations import Annotation
from kernelgate_workers.publish.checks import Check
from kernelgate_workers.publish.result import Result
from tests.support.installation import client_of


@pytest.fixture
def pull(github):
    return github.create_repo().open_pull({"a.cc": "x\n"})


@pytest.fixture
def check(github, pull, tmp_path):
    """Makes the check anew, as each attempt of a job does."""
    client = client_of(github, pull.repo)
    target = Target(pull.repo.installation_id, pull.repo.full_name, pull.number)
    with Store.open(f"sqlite:///{tmp_path}/store.db") as store:
        store.migrate()
        yield lambda: Check(client, store, target, "kernelgate", pull.head_sha)


def failing(count):
    notes = tuple(Annotation("a.cc", n + 1, "failure", "rule", f"fault {n}") for n in range(count))
    return Result("failure", "Failed", "Summary", annotations=notes)


@pytest.mark.parametrize("lost", ["POST .*/check-runs", "PATCH .*/check-runs"])
def test_annotations_are_not_doubled_when_an_answer_is_lost(github, pull, check, lost):
    github.lose_answer(lost)
    with pytest.raises(RequestException):
        check().finish(failing(120))
    check().finish(failing(120))
    assert len(pull.repo.check_runs(pull.head_sha)) == 1
    assert [note["message"] for note in pull.check()["annotations"]] == [f"fault {n}" for n in range(120)]
    assert pull.check()["conclusion"] == "failure"


def test_half_a_failure_does_not_leave_its_annotations_on_a_pass(github, pull, check):
    github.fail("PATCH .*/check-runs")
    with pytest.raises(GithubException):
        check().finish(failing(60))
    check().finish(Result("success", "Passed", "Summary"))
    assert [run["conclusion"] for run in pull.repo.check_runs(pull.head_sha)] == ["cancelled", "success"]
    assert pull.check()["annotations"] == []


def test_text_over_githubs_limits_is_cut_between_characters(pull, check):
    note = Annotation("caf\udce9.cc", 0, "warning", "é" * 300, "é" * 70_000)
    check().finish(Result("success", "é" * 300, "é" * 70_000, annotations=(note,)))
    summary = pull.check()["output"]["summary"]
    assert 65_000 < len(summary.encode()) <= 65_535
    assert summary.endswith("é\n\n… (cut short)")
