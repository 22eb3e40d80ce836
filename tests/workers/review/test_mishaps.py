"""Races, outages and damage, through the server, a worker and the stand-in."""

from contextlib import ExitStack

import pytest

from tests.support.pull_requests import (
    UNARY,
    conclusion,
    policy,
    pushed,
    review_states,
    reviewed,
    runtime,
    summary,
    unary,
)
from tests.support.service import wait_for


def test_ten_quick_pushes_cost_one_review(service):
    pull = reviewed(service, runtime(service), unary(Neg="T"))
    with service.github.hold(f"{pull.repo.full_name}.git/") as gate:
        heads = [pull.push(unary(Neg="T0"))]
        gate.wait()
        heads += [pull.push(unary(Neg=f"T{n}")) for n in range(1, 10)]
        service.github.hooks.drain()
    service.settle()
    assert [len(pull.repo.check_runs(head)) for head in heads] == [0] * 9 + [1]
    assert ["`T9`" in comment["body"] for comment in pull.review_comments()] == [True]
    stored = [each for each in service.store.reviews.recent(20) if each.head_sha in heads]
    assert [each.head_sha for each in stored] == heads[-1:]


def test_a_result_for_an_old_head_is_not_posted_even_if_the_next_webhook_is_lost(service):
    repo = runtime(service)
    with service.github.hold(f"{repo.full_name}.git/") as gate:
        pull = repo.open_pull(unary(Neg="T1"))
        gate.wait()
        old = pull.head_sha
        with service.github.hooks.dropped():
            pull.push(unary(Neg="T"))
            service.github.hooks.drain()
    service.settle()
    assert (conclusion(pull), pull.reviews()) == ("success", [])
    assert "Passed" in summary(pull)
    assert [run["conclusion"] for run in repo.check_runs(old)] == ["cancelled"]


@pytest.mark.parametrize(("before", "left"), [(".git/", ["cancelled"]), ("/commits/", [])])
def test_a_head_that_is_amended_away_before_the_fetch(service, before, left):
    repo = runtime(service)
    with service.github.hold(repo.full_name + before) as gate:
        pull = repo.open_pull(unary(Neg="T"))
        gate.wait()
        old = pull.head_sha
        pull.push(unary(Neg="T1"), amend=True)
    service.settle()
    assert conclusion(pull) == "failure"
    assert [run["conclusion"] for run in repo.check_runs(old)] == left


@pytest.mark.parametrize("webhook", ["in time", "late"])
def test_a_check_that_was_created_unanswered_on_a_head_that_is_then_gone(service, webhook):
    repo, hooks = runtime(service), service.github.hooks
    service.github.lose_answer(f"POST /repos/{repo.full_name}/check-runs")
    with service.github.hold(f"POST /repos/{repo.full_name}/check-runs") as creation:
        pull = repo.open_pull(unary(Neg="T"))
        creation.wait()
        stack = ExitStack()
        reading = stack.enter_context(service.github.hold(f"GET /repos/{repo.full_name}/pulls/1$"))
        if webhook == "late":
            held = stack.enter_context(hooks.paused())
    with stack:
        reading.wait()
        [run] = repo.check_runs(pull.head_sha)
        pull.push(unary(Neg="T1"), amend=True)
        if webhook == "late":
            held.reverse()
    service.settle()
    assert (repo.checks.runs[run["id"]]["conclusion"], conclusion(pull)) == ("cancelled", "failure")


def test_a_check_whose_creation_goes_through_after_the_review_is_ended(service):
    pull = reviewed(service, runtime(service), unary(Neg="T"))
    late = {"name": "kernelgate", "status": "in_progress", "external_id": "1:"}
    pull.repo.checks.create(pull.head_sha, late)
    service.settle()
    assert sorted(run["conclusion"] for run in pull.repo.check_runs(pull.head_sha))[0] == "cancelled"
    assert conclusion(pull) == "success"


def test_a_webhook_that_is_ahead_of_the_api_is_waited_for(service):
    pull = reviewed(service, runtime(service), unary(Neg="T"))
    read, before = f"GET /repos/{pull.repo.full_name}/pulls/1$", len(pull.repo.requests())
    with ExitStack() as gates:
        with service.github.hold(read) as first:
            second = gates.enter_context(service.github.hold(read))
            pull.emit("synchronize", "author", before=pull.head_sha, after="1" * 40)
            first.wait()
        second.wait()
        assert len(pull.repo.requests()) == before + 1, "the replaced head is not fetched again"
        with service.github.hooks.dropped():
            pull.push(unary(Neg="T1"))
    service.settle()
    assert conclusion(pull) == "failure"


def test_closing_during_a_review_leaves_no_check_pending(service):
    repo = runtime(service)
    with service.github.hold(f"{repo.full_name}.git/") as gate:
        pull = repo.open_pull(unary(Neg="T1"))
        gate.wait()
        assert pull.check()["status"] == "in_progress"
        pull.close()
    service.settle()
    assert (conclusion(pull), pull.comments()) == ("cancelled", [])


def test_a_review_that_is_given_up_ends_its_check_and_can_be_rerun(service):
    repo = runtime(service)
    service.github.fail(f"PATCH /repos/{repo.full_name}/check-runs", status=422, message="Odd")
    pull = repo.open_pull(unary(Neg="T"))
    service.settle(dead_ok=True)
    assert [run["conclusion"] for run in repo.check_runs(pull.head_sha)] == ["action_required"]
    assert "GitHub answered 422 Odd" in pull.check()["output"]["summary"]
    pull.rerequest()
    service.settle()
    assert conclusion(pull) == "success"


def test_every_write_may_succeed_and_lose_its_answer(service):
    repo = runtime(service)
    writes = ("POST {}/check-runs", "PATCH {}/check-runs", "POST {}/issues", "POST {}/pulls", "PUT {}/pulls")
    for write in writes:
        service.github.lose_answer(write.format(f"/repos/{repo.full_name}"))
    pull = reviewed(service, repo, unary(Neg="T1"))
    assert [len(repo.annotations(run["id"])) for run in repo.check_runs(pull.head_sha)] == [1]
    assert (len(pull.comments()), len(pull.reviews()), len(pull.review_comments())) == (1, 1, 1)
    pushed(service, pull, unary(Neg="T"))
    assert (review_states(pull), pull.threads()[0]["isResolved"]) == (["DISMISSED"], True)


def test_an_outage_of_git_and_a_revoked_token_pass(service):
    pull = reviewed(service, runtime(service), unary(Neg="T"))
    service.github.expire_tokens()
    service.github.fail(f"POST /{pull.repo.full_name}.git/", times=2)
    pushed(service, pull, unary(Neg="T1"))
    assert [run["conclusion"] for run in pull.repo.check_runs(pull.head_sha)] == ["failure"]


def test_a_fault_past_the_3000th_file_is_found(service):
    filler = {f"docs/{n // 100}/{n}.md": f"{n}\n" for n in range(3000)}
    pull = reviewed(service, runtime(service), {**filler, **unary(Neg="T1")})
    assert conclusion(pull) == "failure"
    assert [note["path"] for note in pull.check()["annotations"]] == [UNARY]
    assert not any(each.path.endswith("/files") for each in pull.repo.requests())


def overwrite(file, content):
    file.unlink()
    file.write_bytes(content)


def scramble_packs(folder):
    for pack in folder.glob("objects/pack/*.pack"):
        content = pack.read_bytes()
        overwrite(pack, content[:40] + bytes(len(content) - 60) + content[-20:])


DAMAGE = {
    "scrambled packs": scramble_packs,
    "lost packs": lambda folder: [pack.unlink() for pack in folder.glob("objects/pack/*.pack")],
    "lost HEAD": lambda folder: (folder / "HEAD").unlink(),
    "broken config": lambda folder: overwrite(folder / "config", b"[core"),
    "empty refs": lambda folder: [overwrite(ref, b"") for ref in folder.glob("refs/slots/*/*")],
}


def test_a_damaged_mirror_is_fetched_again(service):
    pull = reviewed(service, runtime(service), unary(Neg="T"))
    for name, damage in DAMAGE.items():
        damage(service.home / "mirrors" / f"{pull.repo.full_name}.git")
        pushed(service, pull, unary(lead=f"// {name}\n", Neg="T1"))
        assert [run["conclusion"] for run in pull.repo.check_runs(pull.head_sha)] == ["failure"], name


def test_a_pass_that_overtakes_a_block_on_the_same_commit_is_taken_back(service):
    repo = runtime(service)
    repo.commit(policy("rules: {invalid-type-constraint: note}"), branch="lax")
    lax = reviewed(service, repo, {"README.md": "Warms the mirror.\n"}, base="lax")
    head = repo.git.commit(unary(Neg="T1"), [repo.tip()], "Change", "author")
    with service.github.hold(f"POST /repos/{repo.full_name}/check-runs") as passing:
        lax.set_head(head)
        passing.wait()
        strict = repo.open_pull(head=head)
        wait_for(strict.reviews)
    service.settle()
    assert [run["conclusion"] for run in repo.check_runs(head)] == ["failure", "success", "action_required"]


def test_a_review_that_was_given_up_is_not_covered_by_a_pass_on_the_same_commit(service):
    repo = runtime(service)
    repo.commit({}, branch="other")
    service.github.fail(f"PATCH /repos/{repo.full_name}/check-runs", status=422)
    first = repo.open_pull(unary(Neg="T"))
    service.settle(dead_ok=True)
    reviewed(service, repo, None, head=first.head_sha, base="other")
    assert conclusion(first) == "action_required"


def test_a_merge_group_is_given_advice_that_works_there(service):
    repo = runtime(service)
    pull = reviewed(service, repo, unary(Neg="T"))
    service.github.fail(f"POST /repos/{repo.full_name}/check-runs", status=422)
    group = pull.enqueue()
    service.settle(dead_ok=True)
    [run] = repo.check_runs(group)
    assert run["conclusion"] == "action_required"
    assert "merge queue again" in run["output"]["summary"]
    assert "Re-run" not in run["output"]["summary"]


def test_a_running_check_of_another_deployment_is_left_alone(service):
    pull = reviewed(service, runtime(service), unary(Neg="T"))
    theirs = {"name": "kernelgate", "status": "in_progress", "external_id": "1:"}
    run = pull.repo.checks.create(pull.head_sha, theirs, app="kernelgate-staging")
    service.settle()
    assert run["status"] == "in_progress"


def test_a_merge_group_that_git_does_not_have_yet_is_waited_for(service):
    pull = reviewed(service, runtime(service), unary(Neg="T"))
    git, fetch = pull.repo.git, f"GET /{pull.repo.full_name}.git/"
    with ExitStack() as gates:
        with service.github.hold(fetch) as first:
            second = gates.enter_context(service.github.hold(fetch))
            group = pull.enqueue()
            first.wait()
            git.gone.add(group)
        second.wait()
        git.gone.clear()
    service.settle()
    assert [run["conclusion"] for run in pull.repo.check_runs(group)] == ["success"]
