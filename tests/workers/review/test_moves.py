"""Renames, transfers and new installations, through the server, a worker and the stand-in."""

from tests.support.pull_requests import UNARY, conclusion, pushed, reviewed, runtime, summary, unary


def accepted(service, repo):
    pull = reviewed(service, repo, unary(Neg="T1"))
    pull.comment("maintainer", "/kernelgate accept It is meant.")
    service.settle()
    return pull


def test_acceptances_follow_a_rename_and_do_not_pass_to_the_names_next_holder(service):
    repo = runtime(service)
    former, pull = repo.name, accepted(service, repo)
    service.github.rename(repo, f"{repo.full_name}-renamed")
    # The newcomer is heard of first, while the records are still under its name.
    newcomer = reviewed(service, runtime(service, name=former), unary(Neg="T1"))
    pushed(service, pull, unary(Abs="T", Neg="T1"))
    assert (conclusion(pull), conclusion(newcomer)) == ("success", "failure")
    assert "It is meant." in summary(pull)
    assert [entry.action for entry in service.store.audit.listed(repo.full_name)] == ["accept"]


def test_deliveries_from_before_a_rename_are_answered_under_the_new_name(service):
    repo = runtime(service)
    pull = accepted(service, repo)
    with service.github.hooks.paused() as held:
        pull.push(unary(Abs="T", Neg="T1"))
        pull.comment("stranger", "/kernelgate help")
        service.github.rename(repo, f"{repo.full_name}-renamed")
        pull.rerequest_suite()
        held.reverse()
    service.settle()
    assert conclusion(pull) == "success"
    assert "Start a line" in pull.bot_comments()[-1]["body"]


def test_a_write_that_meets_the_rename_is_made_again(service):
    repo = runtime(service)
    with service.github.hold(f"POST /repos/{repo.full_name}/pulls/1/reviews") as gate:
        pull = repo.open_pull(unary(Neg="T1"))
        gate.wait()
        service.github.rename(repo, f"{repo.full_name}-renamed")
    service.settle()
    assert (len(pull.comments()), len(pull.reviews())) == (1, 1)


def test_a_push_to_the_base_reaches_pull_requests_from_before_a_transfer(service):
    repo = runtime(service)
    pull = reviewed(service, repo, unary(Neg="T"))
    service.github.rename(repo, f"{repo.full_name}-transferred")
    repo.installation_id += 10_000
    repo.commit(unary(UNARY.replace("unary", "negation"), Neg="T"))
    service.settle()
    assert conclusion(pull) == "failure"
