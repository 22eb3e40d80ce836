import re

from tests.support.clone import Clone
from tests.support.service import sample_base, sample_change

HASHES = "onnxruntime/test/testdata/kernel_def_hashes/onnx.cpu.json"
UPDATE = "/kernelgate update-hashes"


def sound_change():
    return {path: text.replace(b'"T",', b'"T1",') for path, text in sample_change().items()}


def changed_by_head(pull):
    return [change.path for change in pull.repo.git.changes(f"{pull.head_sha}^", pull.head_sha)]


def test_two_commands_at_once_make_one_commit_that_passes(service, reviewed):
    pull = reviewed(sound_change(), fork=True, allows_edits=True)
    first = pull.head_sha
    assert pull.check()["conclusion"] == "failure"
    pull.comment("author", UPDATE)
    pull.comment("maintainer", UPDATE)
    service.settle()
    assert pull.diff.commits == [first, pull.head_sha]
    assert changed_by_head(pull) == [HASHES]
    assert (pull.check()["conclusion"], pull.check()["actions"]) == ("success", [])
    committed, needless = (comment["body"] for comment in pull.bot_comments()[1:])
    assert f"Committed {pull.head_sha}" in committed
    assert "already up to date" in needless


def test_the_button_commits_once_though_the_answer_is_lost_and_the_press_is_replayed(service, reviewed):
    pull = reviewed(sound_change())
    service.github.lose_answer("POST /graphql")
    pull.press("update-hashes")
    service.settle()
    [press] = [d for d in service.store.deliveries.listed(limit=20) if d.action == "requested_action"]
    service.store.deliveries.replay(press.id)
    service.settle()
    assert len(pull.diff.commits) == 2
    assert pull.head_sha in pull.bot_comments()[-1]["body"]
    assert pull.check()["conclusion"] == "success"


def test_nothing_is_committed_on_a_head_that_moved(service, reviewed):
    pull = reviewed(sound_change())
    with service.github.hold("POST /graphql") as gate:
        pull.press("update-hashes")
        gate.wait()
        pushed = pull.push({"README.md": "Meanwhile.\n"})
    service.settle()
    assert pull.head_sha == pushed

    with service.github.hooks.paused():
        pull.press("update-hashes")
        pushed = pull.push({"README.md": "Before the press arrives.\n"})
    service.settle()
    assert pull.head_sha == pushed
    assert ["has moved" in comment["body"] for comment in pull.bot_comments()[1:]] == [True, True]


def test_a_fork_gets_a_patch_that_makes_it_pass(service, reviewed, say, tmp_path):
    pull = reviewed(sound_change(), fork=True)
    answer = say(pull, "author", UPDATE)
    assert "kernelgate update" in answer
    assert len(pull.diff.commits) == 1

    clone = Clone(tmp_path)
    clone.write({**sample_base(), "fix.patch": re.search(r"```diff\n(.*)```", answer, re.DOTALL)[1]})
    clone.git("apply", "fix.patch")
    pull.push({HASHES: (tmp_path / HASHES).read_bytes()})
    service.settle()
    assert pull.check()["conclusion"] == "success"


def test_a_protected_branch_is_left_alone_and_line_ends_are_never_patched_away(reviewed, say):
    pull = reviewed(sound_change(), {HASHES: sample_base()[HASHES].replace(b"\n", b"\r\n")})
    pull.repo.protected.add(pull.branch)
    answer = say(pull, "maintainer", UPDATE)
    assert "cannot push" in answer
    assert "There is no patch" in answer
    assert len(pull.diff.commits) == 1


def test_opening_a_pull_request_from_a_branch_gives_a_reader_no_way_to_push_to_it(service, say):
    repo = service.sample_repo()
    tip = repo.commit(sound_change(), branch="release")
    pull = repo.open_pull(head=tip, branch="release", author="stranger")
    answer = say(pull, "stranger", UPDATE)
    assert "needs write permission" in answer
    assert "```diff" in answer
    assert repo.tip("release") == tip
    assert "Committed" in say(pull, "maintainer", UPDATE)


def test_not_even_a_writer_has_it_commit_to_the_default_branch(service, say):
    repo = service.sample_repo()
    repo.move("old", repo.tip(), "maintainer")
    tip = repo.commit(sound_change())
    pull = repo.open_pull(head=tip, base="old", branch="main", author="stranger")
    assert "never commits" in say(pull, "maintainer", UPDATE)
    assert repo.tip() == tip


def test_nothing_is_written_while_a_registration_is_unread(reviewed, say):
    change = {path: text.replace(b'"T",', b"NameAtRunTime(),") for path, text in sample_change().items()}
    pull = reviewed(change)
    answer = say(pull, "author", UPDATE)
    assert "could not be read" in answer
    assert "roialign.cc" in answer
    assert len(pull.diff.commits) == 1
