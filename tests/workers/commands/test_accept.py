from tests.support.service import sample_base, wait_for

GATHER = "onnxruntime/core/providers/cpu/tensor/gather.cc"
MATMUL = "onnxruntime/core/providers/cuda/math/matmul.cc"
ACCEPT = "/kernelgate accept It is *meant*, says @someone."


def misnamed(path):
    return {path: sample_base()[path].replace(b'"T"', b'"Wrong"')}


def test_it_lasts_through_pushes_but_covers_nothing_new_and_no_outdated_file(service, reviewed, say):
    pull = reviewed()
    assert "Give a reason" in say(pull, "maintainer", "/kernelgate accept")
    answer = say(pull, "maintainer", ACCEPT)
    assert "Accepted 1 blocking finding" in answer
    assert "Outdated expected files cannot be accepted" in answer
    assert pull.check()["conclusion"] == "failure"

    say(pull, "maintainer", "/kernelgate update-hashes")
    check = pull.check()
    assert check["conclusion"] == "success"
    assert "Accepted by maintainer" in check["output"]["summary"]
    assert "@someone" not in check["output"]["summary"]
    accepted = [each for each in service.store.audit.listed(pull.repo.full_name) if each.action == "accept"]
    assert [(each.actor, each.detail) for each in accepted] == [
        ("maintainer", "It is *meant*, says @someone.")
    ]
    assert "nothing to accept" in say(pull, "maintainer", ACCEPT)

    pull.push(misnamed(MATMUL))
    service.settle()
    assert pull.check()["conclusion"] == "failure"


def test_it_does_not_cover_a_push_that_slips_in_before_it_is_carried_out(service, reviewed):
    pull = reviewed(misnamed(MATMUL))
    seen = pull.head_sha
    with service.github.hold(f"{pull.repo.name}.git/git-upload-pack") as gate:
        pull.push(misnamed(GATHER))
        gate.wait()
        comment = pull.comment("maintainer", ACCEPT)
        wait_for(lambda: pull.reactions(comment))
    service.settle()
    assert f"of {seen[:10]}" in pull.bot_comments()[-1]["body"]
    assert pull.check()["conclusion"] == "failure"
    paths = {annotation["path"] for annotation in pull.check()["annotations"]}
    assert GATHER in paths
    assert MATMUL not in paths


def test_an_author_accepts_only_if_the_base_branch_allows_it_now(reviewed, say):
    allowing = {".github/kernelgate.yml": "commands:\n  authors-accept: true\n"}
    pull = reviewed({**misnamed(MATMUL), **allowing}, author="maintainer")
    assert "cannot accept their own" in say(pull, "maintainer", ACCEPT)
    assert pull.check()["conclusion"] == "failure"
    pull.repo.commit(allowing)
    say(pull, "maintainer", ACCEPT)
    assert pull.check()["conclusion"] == "success"


def test_an_incomplete_verdict_can_be_accepted(reviewed, say):
    pull = reviewed({MATMUL: sample_base()[MATMUL].replace(b'"T"', b"NameAtRunTime()")})
    assert pull.check()["conclusion"] == "action_required"
    assert "unread place" in say(pull, "maintainer", ACCEPT)
    assert pull.check()["conclusion"] == "success"


def test_nothing_is_accepted_before_a_review(unreviewed, say):
    assert "no review yet" in say(unreviewed(), "maintainer", ACCEPT)


def test_an_account_that_github_no_longer_knows_has_no_permission(service, reviewed, say):
    pull = reviewed()
    service.github.fail(
        "/collaborators/maintainer/permission", status=404, message="maintainer is not a user"
    )
    assert "you need write permission" in say(pull, "maintainer", "/kernelgate accept It is fine.")
