import json

import pytest

from kernelgate_engine.source.tree import Entry
from tests.support.service import sample_base, sample_change

HASHES = "onnxruntime/test/testdata/kernel_def_hashes/onnx.cpu.json"
BACKPORT = "/kernelgate backport rel/1.0"
LINES = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def pull(service, unreviewed):
    """In a repository with no kernels, whose release branch has gone its own way."""
    pull = unreviewed({"a.txt": LINES, "gone.txt": "Old.\n"}, title="Mend it")
    pull.repo.commit({"a.txt": LINES.replace("line 1\n", "release\n")}, branch="rel/1.0")
    return pull


@pytest.fixture
def merge(service):
    def push_and_merge(pull, files, method="squash"):
        with service.github.hooks.paused() as held:
            pull.push(files)
            pull.repo.commit({"later.txt": "Only on main.\n"})
            pull.merge(method)
            del held[:-1]

    return push_and_merge


@pytest.mark.parametrize("method", ["squash", "rebase", "merge"])
def test_the_whole_change_and_nothing_else_is_carried_over(pull, merge, say, method):
    repo = pull.repo
    script = Entry("100755", repo.git.text("hash-object", "-w", "--stdin", feed=b"\xff"))
    merge(pull, {"a.txt": LINES.replace("line 18", "mended"), "gone.txt": None, "run": script}, method)
    assert "is #2" in say(pull, "maintainer", "/kernelgate backport `REL/1.0`")
    new = repo.pulls[2]
    assert (new.title, new.base, len(new.diff.commits)) == ("[rel/1.0] Mend it", "rel/1.0", 1)
    assert repo.files(new.head_sha) == ["a.txt", "notes.txt", "run"]
    assert {b"release", b"mended"} <= set(repo.read(new.head_sha, "a.txt").splitlines())
    assert repo.git.text("ls-tree", new.head_sha, "run").startswith("100755")


def test_it_waits_for_the_merge_and_opens_one_pull_request(service, pull, merge, say):
    assert "not merged yet" in say(pull, "maintainer", BACKPORT)
    assert len(pull.repo.pulls) == 1
    for request in ("git/refs", "pulls$"):
        service.github.lose_answer(f"POST .*{pull.repo.name}/{request}")
    merge(pull, {})
    service.settle()
    assert "is #2" in pull.bot_comments()[-1]["body"]
    assert "is #2" in say(pull, "maintainer", BACKPORT)
    assert len(pull.repo.pulls) == 2


def test_conflicts_are_named(pull, merge, say):
    pull.repo.commit({"gone.txt": None, "folder": "A file here.\n"}, branch="rel/1.0")
    merge(pull, {"a.txt": LINES.replace("line 1\n", "main\n"), "gone.txt": "New.\n", "folder/b.txt": "b"})
    answer = say(pull, "maintainer", BACKPORT)
    assert "`a.txt`, `folder` and `gone.txt`" in answer
    assert "git cherry-pick" in answer
    assert len(pull.repo.pulls) == 1


def test_each_refusal_says_why(pull, say):
    assert "Did you mean `rel/1.0`?" in say(pull, "maintainer", "/kernelgate backport rel/1.1")
    assert "no branch `--upload-pack=x`" in say(pull, "maintainer", "/kernelgate backport --upload-pack=x")
    assert "Name the branch" in say(pull, "maintainer", "/kernelgate backport")
    pull.close()
    assert "without being merged" in say(pull, "maintainer", BACKPORT)


def test_a_change_that_the_branch_has_opens_nothing(pull, merge, say):
    pull.repo.commit({"notes.txt": "A note.\n"}, branch="rel/1.0")
    merge(pull, {})
    assert "already has this change" in say(pull, "maintainer", BACKPORT)


def test_a_change_to_a_workflow_is_left_to_a_person(pull, merge, say):
    merge(pull, {".github/workflows/ci.yml": "on: push\n"})
    assert "may not create the backport's branch" in say(pull, "maintainer", BACKPORT)


def test_the_branchs_own_expected_files_are_regenerated(reviewed, merge, say):
    change = {path: text.replace(b'"T",', b'"T1",') for path, text in sample_change().items()}
    pull = reviewed({**change, HASHES: "[]\n"})
    pull.repo.commit({HASHES: '[["Stale ai.onnx CPUExecutionProvider", 8]]\n'}, branch="rel/1.0")
    merge(pull, {})
    assert "expected files were regenerated" in say(pull, "maintainer", BACKPORT)
    new = pull.repo.pulls[2]
    assert len(json.loads(pull.repo.read(new.head_sha, HASHES))) == len(json.loads(sample_base()[HASHES])) + 1
    assert new.check()["conclusion"] == "success"
