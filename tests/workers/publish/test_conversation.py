"""Inline comments and the request for changes, through the server, a worker and the stand-in."""

import re

from tests.support.pull_requests import (
    UNARY,
    conclusion,
    pushed,
    resolved,
    review_states,
    reviewed,
    runtime,
    summary,
    unary,
)


def commented_ops(pull):
    return [re.search(r"CUDA (\w+)", comment["body"])[1] for comment in pull.review_comments()]


def test_inline_comments_are_capped_and_the_summary_has_the_rest(service):
    repo = runtime(service, "pull-requests: {max-inline-comments: 2}")
    pull = reviewed(service, repo, unary(Abs="T1", Neg="T1", Exp="T1"))
    assert commented_ops(pull) == ["Abs", "Neg"]
    assert summary(pull).count("**Error**") == 3
    pushed(service, pull, unary(Abs="T", Neg="T1", Exp="T1"))
    assert (commented_ops(pull), resolved(pull)) == (["Abs", "Neg", "Exp"], [True, False, False])
    assert review_states(pull) == ["CHANGES_REQUESTED", "COMMENTED"]


def test_a_fault_outside_the_diff_is_in_the_summary_and_fails_no_other_comment(service):
    lead = '#define NAME "T"\n' + "\n" * 20
    files = unary(lead=lead, Abs="T")
    far = UNARY.replace("unary", "far")
    table = UNARY.replace(".cc", "_table.cc")
    pull = reviewed(service, runtime(service, files=files), {table: None, **unary(far, Neg="T1")})
    assert f"{UNARY}:22" in summary(pull)
    assert [comment["path"] for comment in pull.review_comments() if comment["path"] == UNARY] == []
    assert "Neg" in commented_ops(pull)


def test_removed_support_is_commented_on_the_removed_line(service):
    pull = reviewed(service, runtime(service, files=unary(Abs="T", Neg="T")), unary(Abs="T"))
    [comment] = pull.review_comments()
    assert (comment["path"], comment["side"], comment["line"]) == (UNARY, "LEFT", 2)
    assert "support-removed" in comment["body"]


def test_a_fault_that_changes_edits_its_comment(service):
    pull = reviewed(service, runtime(service), unary(Neg="T1"))
    pushed(service, pull, unary(Neg="T2"))
    [comment] = pull.review_comments()
    assert "`T2`" in comment["body"]
    assert "```suggestion" not in comment["body"], "the comment is outdated, so it has no line to replace"


def test_what_a_person_resolved_or_dismissed_stays_so_until_there_is_a_new_error(service):
    pull = reviewed(service, runtime(service), unary(Neg="T1"))
    pull.dismiss(pull.reviews()[0]["id"], "maintainer")
    pull.resolvers[pull.threads()[0]["id"]] = "maintainer"
    pull.rerequest()
    service.settle()
    assert (conclusion(pull), review_states(pull), resolved(pull)) == ("failure", ["DISMISSED"], [True])
    pushed(service, pull, unary(Neg="T1", Abs="T1"))
    assert (review_states(pull), resolved(pull)) == (["DISMISSED", "CHANGES_REQUESTED"], [True, False])


def test_policy_can_keep_the_review_to_comments(service):
    pull = reviewed(service, runtime(service, "pull-requests: {request-changes: false}"), unary(Neg="T1"))
    assert (conclusion(pull), review_states(pull)) == ("failure", ["COMMENTED"])


def test_a_copied_marker_is_not_taken_for_the_apps(service):
    with service.github.hooks.paused():
        pull = runtime(service).open_pull(unary(Neg="T1"))
        copy = pull.comment("stranger", "<!-- kernelgate: summary -->\nPassed")
        for n in range(100):
            pull.comment("stranger", f"Comment {n} pushes the summary onto the second page.")
    service.settle()
    pull.rerequest()
    service.settle()
    assert pull.comments()[0] == copy
    assert "Failed" in summary(pull)


def test_names_stay_text(service):
    path = "onnxruntime/core/providers/cuda/a b](x) @maintainer <b>`|.cc"
    repo = runtime(service)
    repo.commit({}, branch="--upload-pack=@maintainer")
    pull = reviewed(service, repo, unary(path, Neg="@maintainer<b>"), base="--upload-pack=@maintainer")
    assert [comment["path"] for comment in pull.review_comments()] == [path]
    assert "a%20b%5D%28x%29%20%40maintainer" in summary(pull)
    for each in (*pull.comments(), *pull.reviews(), *pull.review_comments()):
        outside_code = re.sub(r"(`+)(?!`).+?(?<!`)\1(?!`)", "", each["body"], flags=re.DOTALL)
        assert not re.search(r"@\w|<b>", outside_code)


def test_when_github_refuses_the_inline_comments_changes_are_still_requested(service):
    repo = runtime(service)
    service.github.fail(f"POST /repos/{repo.full_name}/pulls/1/reviews", status=422)
    pull = reviewed(service, repo, unary(Neg="T1"))
    assert (review_states(pull), pull.review_comments()) == (["CHANGES_REQUESTED"], [])


def test_a_locked_conversation_leaves_the_check_standing(service):
    repo = runtime(service)
    service.github.fail(f"POST /repos/{repo.full_name}/issues/1/comments", status=403, message="Locked")
    pull = reviewed(service, repo, unary(Neg="T1"))
    assert (conclusion(pull), pull.comments()) == ("failure", [])
    pushed(service, pull, {"README.md": "Unlocked.\n"})
    assert (len(pull.comments()), len(pull.review_comments())) == (1, 1)


def test_the_request_for_changes_is_withdrawn_though_the_summary_cannot_be_edited(service):
    pull = reviewed(service, runtime(service), unary(Neg="T1"))
    service.github.fail(f"PATCH /repos/{pull.repo.full_name}/issues/comments", status=403, message="Locked")
    pushed(service, pull, unary(Neg="T"))
    assert "**Error**" in summary(pull)
    assert (conclusion(pull), review_states(pull)) == ("success", ["DISMISSED"])


def test_a_review_that_came_too_quickly_is_posted_later_with_its_comments(service):
    repo = runtime(service)
    path = f"POST /repos/{repo.full_name}/pulls/1/reviews"
    service.github.fail(path, status=422, message="was submitted too quickly", headers={"retry-after": "1"})
    pull = reviewed(service, repo, unary(Neg="T1"))
    assert (review_states(pull), commented_ops(pull)) == (["CHANGES_REQUESTED"], ["Neg"])
