"""The smoke check runs, through the real service, in the cases that start no runtime."""

import pytest

GRAPH, TRAINING = "kernelgate / graph", "kernelgate / training"
POLICY = ".github/kernelgate.yml"
NATIVE = {"onnxruntime/core/optimizer/fusion.cc": "int fused;\n"}
PROSE = {"NOTES.md": "Notes\n"}
REQUIRED = {POLICY: "smoke:\n  required: [graph]\n"}


def opened(service, change, base=None, **options):
    repo = service.sample_repo(base)
    pull = repo.open_pull(change, **options)
    service.settle()
    return repo, pull


def runs(repo, commit, name=GRAPH):
    return [run for run in repo.check_runs(commit) if run["name"] == name]


def smoke_jobs(service, repo):
    jobs = service.store.jobs.listed(None)
    return [job for job in jobs if job.kind == "smoke" and job.target.repository == repo.full_name]


def test_a_change_that_calls_for_no_suite_costs_no_job(service):
    repo, pull = opened(service, PROSE)
    assert [run["name"] for run in pull.check_runs()] == ["kernelgate"]
    assert smoke_jobs(service, repo) == []


def test_cpp_that_was_not_run_is_neutral_and_comes_from_the_smoke_queue(service):
    repo, pull = opened(service, NATIVE)
    assert (pull.check()["conclusion"], pull.check(GRAPH)["conclusion"]) == ("success", "neutral")
    assert pull.check(GRAPH)["output"]["title"] == "Cannot tell: no wheel holds this change's C++"
    assert pull.check(TRAINING) is None
    [job] = smoke_jobs(service, repo)
    assert job.queue == "smoke"
    assert service.store.reviews.latest(job.target, GRAPH, pull.head_sha).verdict == "incomplete"


@pytest.mark.parametrize(("change", "conclusion"), [(NATIVE, "action_required"), (PROSE, "skipped")])
def test_a_required_check_is_answered_on_the_pull_request_and_in_the_merge_queue(service, change, conclusion):
    repo, pull = opened(service, change, REQUIRED)
    group = pull.enqueue()
    service.settle()
    assert [run["conclusion"] for commit in (pull.head_sha, group) for run in runs(repo, commit)] == [
        conclusion
    ] * 2


def test_a_second_pull_request_of_the_same_commit_cannot_satisfy_a_required_check(service):
    repo, first = opened(service, NATIVE, REQUIRED)
    repo.commit({POLICY: None}, branch="lax")
    repo.open_pull(head=first.head_sha, base="lax")
    service.settle()
    assert [run["conclusion"] for run in runs(repo, first.head_sha)] == ["action_required"] * 2


def test_the_pull_requests_own_policy_does_not_count(service):
    _, pull = opened(service, {**NATIVE, POLICY: "smoke:\n  graph: false\n"}, REQUIRED)
    assert pull.check(GRAPH)["conclusion"] == "action_required"


def test_policy_turns_a_suite_off_for_the_command_too(service):
    _, pull = opened(service, NATIVE, {POLICY: "smoke:\n  graph: false\n"})
    pull.comment("author", "/kernelgate smoke graph")
    service.settle()
    assert pull.check(GRAPH) is None
    assert "turns the graph checks off" in pull.bot_comments()[-1]["body"]


def test_a_second_review_of_the_same_commits_tests_nothing_again(service):
    repo, pull = opened(service, NATIVE)
    pull.set_draft(True)
    pull.set_draft(False)
    service.settle()
    assert len(smoke_jobs(service, repo)) == len(runs(repo, pull.head_sha)) == 1


def test_each_push_gets_its_own_answer(service):
    repo, pull = opened(service, NATIVE)
    second = pull.push(PROSE)
    service.settle()
    third = pull.push(dict.fromkeys(NATIVE))
    service.settle()
    assert [len(runs(repo, commit)) for commit in (second, third)] == [1, 0]


@pytest.mark.parametrize(
    "repeat",
    [
        lambda pull: pull.comment("author", "/kernelgate smoke graph"),
        lambda pull: pull.rerequest(GRAPH),
        lambda pull: pull.rerequest_suite(),
    ],
    ids=["command", "re-run", "re-run all"],
)
def test_a_person_can_repeat_a_check(service, repeat):
    repo, pull = opened(service, NATIVE, fork=True)
    repeat(pull)
    service.settle()
    assert len(smoke_jobs(service, repo)) == 2
    assert [run["conclusion"] for run in runs(repo, pull.head_sha)] == ["neutral"] * 2


@pytest.mark.parametrize(
    ("user", "words", "answer"),
    [("stranger", "smoke graph", "write permission"), ("author", "smoke grpah", "`grpah` is no suite")],
)
def test_a_wrong_command_is_refused(service, user, words, answer):
    repo, pull = opened(service, PROSE)
    pull.comment(user, f"/kernelgate {words}")
    service.settle()
    assert answer in pull.bot_comments()[-1]["body"]
    assert smoke_jobs(service, repo) == []


def test_an_invalid_policy_is_never_neutral(service):
    repo, pull = opened(service, NATIVE, REQUIRED)
    repo.commit({POLICY: "smoke: [\n"})
    pull.rerequest(GRAPH)
    service.settle()
    assert pull.check(GRAPH)["conclusion"] == "action_required"
    assert "kernelgate.yml" in pull.check(GRAPH)["output"]["summary"]


def test_a_lost_answer_from_github_doubles_no_check(service):
    repo, pull = opened(service, NATIVE)
    service.github.lose_answer(f"POST /repos/{repo.full_name}/check-runs")
    pull.rerequest(GRAPH)
    service.settle()
    assert [run["status"] for run in runs(repo, pull.head_sha)] == ["completed"] * 2
