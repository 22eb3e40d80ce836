"""From opening to closing, through the server, a worker and the stand-in."""

from kernelgate_bot.store.records import Target
from tests.support.pull_requests import (
    POLICY,
    UNARY,
    api_requests,
    conclusion,
    policy,
    pushed,
    resolved,
    review_states,
    reviewed,
    runtime,
    summary,
    unary,
)
from tests.support.service import sample_base, sample_change

ROI_ALIGN = "onnxruntime/core/providers/cpu/object_detection/roialign.cc"


def test_a_fault_is_blocked_then_released_then_blocked_again(service):
    pull = reviewed(service, runtime(service), unary(Abs="T", Neg="T1"), fork=True)
    assert conclusion(pull) == "failure"
    assert [(note["path"], note["start_line"]) for note in pull.check()["annotations"]] == [(UNARY, 2)]
    assert review_states(pull) == ["CHANGES_REQUESTED"]
    [comment] = pull.review_comments()
    assert (comment["path"], comment["line"]) == (UNARY, 2)
    assert f"```suggestion\n{unary(Neg='T')[UNARY]}```" in comment["body"]
    assert "| CUDA | Neg | adds opset 13+ for float |" in summary(pull)

    pushed(service, pull, unary(Abs="T", Neg="T"))
    assert (conclusion(pull), review_states(pull), resolved(pull)) == ("success", ["DISMISSED"], [True])
    assert "Passed" in summary(pull)

    pushed(service, pull, unary(Abs="T", Neg="T1"), amend=True)
    assert (conclusion(pull), resolved(pull)) == ("failure", [False])
    assert review_states(pull) == ["DISMISSED", "CHANGES_REQUESTED"]
    assert len(pull.comments()) == 1


def test_a_push_that_changes_no_finding_costs_eight_requests_with_the_graph_check(service):
    pull = service.sample_repo().open_pull(sample_change())
    service.settle()
    before = len(api_requests(pull.repo))
    pull.push({"README.md": "No finding changes."})
    service.settle()
    assert len(api_requests(pull.repo)) - before == 8


def test_a_push_that_changes_no_finding_costs_five_requests(service):
    pull = reviewed(service, runtime(service), unary(Neg="T1"))
    before = len(api_requests(pull.repo))
    pushed(service, pull, unary(lead="// The fault moves down a line.\n", Neg="T1"))
    assert [each.method for each in api_requests(pull.repo)[before:]] == [
        "GET",
        "GET",
        "GET",
        "POST",
        "PATCH",
    ]
    assert f"{pull.head_sha}/{UNARY}#L2" in summary(pull)
    assert (len(pull.reviews()), len(pull.review_comments())) == (1, 1)

    writes = pull.repo.writes()
    opening = [each for each in service.github.hooks.deliveries if each.event == "pull_request"][-2]
    service.github.hooks.send("pull_request", opening.payload)
    service.settle()
    assert pull.repo.writes() == writes


def test_a_change_to_nothing_of_ours_gets_a_green_check_and_no_more(service):
    pull = reviewed(service, runtime(service), {"README.md": "Other words.\n"})
    assert (conclusion(pull), pull.check()["output"]["title"]) == ("success", "No kernel changes")
    assert all("/check-runs" in each.path for each in pull.repo.writes())


def test_a_draft_gets_the_check_and_its_comments_wait(service):
    pull = reviewed(service, runtime(service), unary(Neg="T1"), draft=True)
    assert (conclusion(pull), pull.comments(), pull.reviews()) == ("failure", [], [])
    pull.set_draft(False)
    service.settle()
    assert (len(pull.comments()), len(pull.review_comments())) == (1, 1)


def test_closed_is_left_alone_and_reopened_is_reviewed(service):
    with service.github.hooks.paused():
        pull = runtime(service).open_pull(unary(Neg="T1"))
        pull.close()
    service.settle()
    assert pull.repo.writes() == []
    assert service.store.pulls.on_base(pull.repo.full_name, "main") == []
    pull.reopen()
    service.settle()
    assert conclusion(pull) == "failure"


def test_retargeting_brings_the_other_branchs_policy(service):
    repo = runtime(service)
    repo.commit(policy("rules: {invalid-type-constraint: warning}"), branch="release")
    pull = reviewed(service, repo, unary(Neg="T1"))
    assert conclusion(pull) == "failure"
    pull.retarget("release")
    service.settle()
    assert (conclusion(pull), review_states(pull), resolved(pull)) == ("success", ["DISMISSED"], [False])
    assert pull.review_comments()[0]["body"].count("**Warning**") == 1


def test_a_second_pull_request_of_the_same_commit_cannot_unblock_the_first(service):
    repo = runtime(service)
    repo.commit(policy("rules: {invalid-type-constraint: note}"), branch="lax")
    first = reviewed(service, repo, unary(Neg="T1"))
    second = reviewed(service, repo, None, head=first.head_sha, base="lax")
    assert conclusion(first) == "action_required"
    assert f"#{first.number}" in second.check()["output"]["summary"]
    first.close()
    service.settle()
    assert conclusion(second) == "success"


def test_the_rerun_buttons_review_again_and_restore_a_deleted_summary(service):
    pull = reviewed(service, runtime(service), unary(Neg="T1"), fork=True)
    for runs, press in enumerate((pull.rerequest, pull.rerequest_suite), 2):
        pull.delete_comment(pull.bot_comments()[0]["id"])
        press()
        service.settle()
        assert [run["conclusion"] for run in pull.repo.check_runs(pull.head_sha)] == ["failure"] * runs
        assert "Neg" in summary(pull)
    assert (len(pull.reviews()), len(pull.review_comments())) == (1, 1)


def test_a_pull_request_cannot_choose_its_policy_and_is_told_of_an_invalid_one(service):
    lax = policy("rules: {invalid-type-constraint: note}")
    pull = reviewed(service, runtime(service), {**lax, **unary(Neg="T1")})
    assert conclusion(pull) == "failure"
    pushed(service, pull, {**policy("pull-request: {}"), **unary(Neg="T")})
    assert conclusion(pull) == "action_required"
    assert POLICY in summary(pull)
    assert "pull-requests" in summary(pull)
    assert (review_states(pull), resolved(pull)) == (["CHANGES_REQUESTED"], [False])


def test_an_invalid_policy_on_the_base_is_no_pass_and_its_repair_reviews_again(service):
    repo = runtime(service, "rules: [")
    pull = reviewed(service, repo, {"README.md": "Other words.\n"})
    assert (conclusion(pull), pull.comments()) == ("action_required", [])
    assert POLICY in pull.check()["output"]["summary"]
    repo.commit(policy())
    service.settle()
    assert conclusion(pull) == "success"


def test_a_repository_with_no_kernels_is_told_so_in_the_check_alone(service):
    pull = reviewed(service, service.github.create_repo(), {"a.txt": "x"})
    assert (conclusion(pull), pull.comments()) == ("action_required", [])
    assert "ONNX Runtime" in pull.check()["output"]["summary"]


def test_a_pull_request_may_bring_the_first_kernels(service):
    pull = reviewed(service, service.github.create_repo(policy()), sample_base())
    assert conclusion(pull) == "success"
    assert "RoiAlign" in summary(pull)


def test_outdated_hashes_fail_with_a_button_and_no_inline_comments(service):
    source = sample_base()[ROI_ALIGN].decode()
    repo = runtime(service, "rules: {hash-changed: 'off', support-removed: 'off'}")
    pull = reviewed(service, repo, {ROI_ALIGN: source.replace("<int64_t>()), ", "<int32_t>()), ")})
    assert conclusion(pull) == "failure"
    assert [action["identifier"] for action in pull.check()["actions"]] == ["update-hashes"]
    assert "`10225383741733918632` → `" in summary(pull)
    assert "/kernelgate update-hashes" in summary(pull)
    assert not any("hashes-outdated" in comment["body"] for comment in pull.review_comments())


def test_an_acceptance_survives_pushes_and_the_merge_queue_but_covers_nothing_new(service):
    pull = reviewed(service, runtime(service), unary(Neg="T1"))
    assert [run["conclusion"] for run in queued(service, pull)] == ["failure"]
    pull.comment("maintainer", "/kernelgate accept ask @everyone <img src=x>")
    service.settle()
    pushed(service, pull, unary(Abs="T", Neg="T1"))
    assert (conclusion(pull), review_states(pull), resolved(pull)) == ("success", ["DISMISSED"], [True])
    assert "**Accepted by maintainer:** `invalid-type-constraint` for CUDA Neg" in summary(pull)
    assert "@everyone" not in summary(pull)
    assert "<img" not in summary(pull)
    assert [run["conclusion"] for run in queued(service, pull)] == ["success"]
    pushed(service, pull, unary(Abs="T1", Neg="T1"))
    assert (conclusion(pull), resolved(pull)) == ("failure", [True, False])


def test_an_acceptance_for_one_branch_is_not_carried_to_another(service):
    repo = runtime(service)
    repo.commit({}, branch="experiment")
    pull = reviewed(service, repo, unary(Neg="T1"), base="experiment")
    pull.comment("maintainer", "/kernelgate accept Only an experiment.")
    service.settle()
    assert conclusion(pull) == "success"
    pull.retarget("main")
    service.settle()
    assert (conclusion(pull), review_states(pull)) == ("failure", ["DISMISSED", "CHANGES_REQUESTED"])
    assert service.store.audit.listed(repo.full_name)[0].action == "withdraw acceptances"


def queued(service, pull):
    group = pull.enqueue()
    service.settle()
    return pull.repo.check_runs(group)


def test_a_kernel_that_lands_on_the_base_requeues_the_pull_requests_that_change_kernels(service):
    repo = runtime(service)
    kernels, prose = reviewed(service, repo, unary(Neg="T")), reviewed(service, repo, {"README.md": "x"})

    def reviews_of(pull):
        target = Target(repo.installation_id, repo.full_name, pull.number)
        return sum(job.target == target for job in service.store.jobs.listed(kind="review"))

    repo.commit({ROI_ALIGN: b"// A comment moves every line.\n" + sample_base()[ROI_ALIGN]})
    service.settle()
    assert (reviews_of(kernels), reviews_of(prose)) == (1, 1)

    tip = repo.commit(unary(UNARY.replace("unary", "negation"), Neg="T"))
    service.settle()
    assert (reviews_of(kernels), reviews_of(prose)) == (2, 1)
    assert conclusion(kernels) == "failure"
    assert "kernel-conflict" in summary(kernels)
    assert "only in the merge" in summary(kernels)
    assert service.store.manifests.commit_of(repo.full_name) == tip


def test_an_account_that_is_not_allowed_costs_no_request(service):
    pull = reviewed(service, runtime(service, owner="someone-else"), unary(Neg="T1"))
    assert pull.repo.requests() == []
