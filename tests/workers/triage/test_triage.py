"""What policy switches on, through the server, a worker and the stand-in."""

from tests.support.pull_requests import UNARY, pushed, review_states, reviewed, runtime, unary

AREAS = """
pull-requests:
  areas:
    - {paths: ["docs/**"], labels: [documentation, "area: c/c++"]}
    - {providers: [cuda], labels: [gpu], reviewers: [Author, nobody, maintainer], teams: [kernels]}
    - {domains: [com.microsoft], labels: [contrib]}
"""


def test_the_status_label_follows_ci_reviews_and_pushes(service):
    repo = runtime(service, "pull-requests: {status-labels: true}")
    pull = reviewed(service, repo, {"README.md": "x"}, title="[wip] Wipe a buffer")
    pull.label("bug")

    def waits_for():
        service.settle()
        [label] = [name for name in pull.labels() if name != "bug"]
        return label

    assert waits_for() == "pr-work-in-progress"
    repo.set_status(pull.head_sha, "ci/linux", "pending")
    pull.edit("Wipe a buffer")
    assert waits_for() == "pr-awaiting-testing"
    repo.add_check_run(pull.head_sha, "windows", "failure")
    assert waits_for() == "pr-work-in-progress"
    repo.add_check_run(pull.head_sha, "windows", "success")
    repo.set_status(pull.head_sha, "ci/linux", "success")
    pull.review("stranger", "APPROVED")
    assert waits_for() == "pr-awaiting-review"
    pull.review("maintainer", "CHANGES_REQUESTED", "Please say why.")
    assert waits_for() == "pr-awaiting-response"
    pull.push({"README.md": "Because."})
    assert waits_for() == "pr-awaiting-review"
    pull.review("maintainer", "APPROVED")
    pull.review("maintainer", "COMMENTED", "Thanks.")
    assert waits_for() == "pr-awaiting-merge"
    pull.set_draft(True)
    assert waits_for() == "pr-work-in-progress"
    pull.close()
    service.settle()
    assert pull.labels() == ["bug"]


def test_with_the_default_policy_ci_and_reviews_cost_no_request(service):
    pull = reviewed(service, runtime(service), unary(Neg="T"))
    pull.review("maintainer", "APPROVED")
    pushed(service, pull, unary(Abs="T", Neg="T"))
    requests = pull.repo.requests()
    pull.repo.set_status(pull.head_sha, "ci/linux", "failure")
    pull.repo.add_check_run(pull.head_sha, "windows", "failure")
    pull.edit("Another title")
    service.settle()
    assert pull.repo.requests() == requests
    assert (pull.labels(), len(pull.comments()), review_states(pull)) == ([], 1, ["APPROVED"])


def test_areas_give_labels_and_reviewers_once(service):
    repo = runtime(service, AREAS)
    repo.permissions["nobody"] = "none"
    pull = reviewed(service, repo, {**unary(Neg="T"), "docs/a/b.md": "x"}, draft=True)
    assert sorted(pull.labels()) == ["area: c/c++", "documentation", "gpu"]
    assert pull.requested_reviewers() == []
    pull.set_draft(False)
    service.settle()
    assert (pull.requested_reviewers(), pull.requested_teams()) == (["maintainer"], ["kernels"])
    pull.unlabel("gpu")
    pull.review("maintainer", "COMMENTED", "Seen.")
    pushed(service, pull, {"docs/a/b.md": None})
    assert (pull.labels(), pull.requested_reviewers()) == ([], [])


def test_the_greeting_is_one_comment_that_gains_the_ci_jobs(service):
    pull = reviewed(service, runtime(service, "pull-requests: {greeting: true}"), {"README.md": "x"})
    assert "/kernelgate update-hashes" in pull.comments()[0]["body"]
    pull.repo.add_workflow_run(pull.head_sha, "CI", jobs={"linux-gpu": None})
    service.settle()
    pushed(service, pull, {"README.md": "y"})
    [greeting] = pull.comments()
    assert "linux-gpu" in greeting["body"]


def test_an_approval_is_dismissed_only_when_the_pull_requests_kernels_change(service):
    repo = runtime(service, "pull-requests: {dismiss-approvals: true}")
    pull = reviewed(service, repo, unary(Neg="T"))
    approved = pull.head_sha
    pull.review("maintainer", "APPROVED")
    moved = unary(lead="// Moved down.\n", Neg="T")
    tip = repo.commit(unary(UNARY.replace("unary", "others"), Exp="T"))
    pull.set_head(repo.git.commit(moved, [tip], "Rebased", "author"))
    service.settle()
    assert review_states(pull) == ["APPROVED"]

    pushed(service, pull, unary(Abs="T", Neg="T"))
    assert review_states(pull) == ["DISMISSED"]
    pull.review("maintainer", "APPROVED", commit=approved)
    pull.review("stranger", "APPROVED")
    service.settle()
    assert review_states(pull) == ["DISMISSED", "DISMISSED", "APPROVED"]
