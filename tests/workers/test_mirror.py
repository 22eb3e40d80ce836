import subprocess
from contextlib import contextmanager

import pytest

from kernelgate_config.errors import KernelgateError
from kernelgate_config.settings import Settings
from kernelgate_workers import mirror_folder
from kernelgate_workers.jobs import Retry
from kernelgate_workers.mirror import CommitGone, open_mirror
from kernelgate_workers.mirror_folder import MirrorFolder, mirror_folders
from tests.support.installation import client_of


@pytest.fixture
def repo(github, tmp_path, monkeypatch):
    monkeypatch.setenv("KERNELGATE_HOME", str(tmp_path))
    return github.create_repo({"a.cc": "first\n", "b.cc": "second\n", "large.bin": "never read"})


@pytest.fixture
def opened(github, repo):
    client = client_of(github, repo)

    @contextmanager
    def open_it():
        with open_mirror(Settings(), client, client.repository()) as mirror:
            yield mirror

    return open_it


def read(mirror, *paths):
    contents = dict(mirror.repository.tree(mirror.fetch("main")).read_each(list(paths)))
    mirror.require_blobs()
    return contents


def folder():
    [stored] = mirror_folders(Settings())
    return stored.path


def test_it_holds_only_the_blobs_that_were_read_and_no_credentials(github, opened):
    with opened() as mirror:
        assert read(mirror, "a.cc", "b.cc") == {"a.cc": b"first\n", "b.cc": b"second\n"}
    listing = ["git", "cat-file", "--batch-all-objects", "--batch-check=%(objecttype)"]
    assert subprocess.check_output(listing, cwd=folder()).split().count(b"blob") == 2
    config = (folder() / "config").read_text()
    assert github.url not in config
    assert "Authorization" not in config


@pytest.mark.parametrize("branch", ["--upload-pack=false", "-f", "é/$x;y"])
def test_a_branch_name_is_never_an_option(repo, opened, branch):
    tip = repo.commit({"a.cc": "other\n"}, branch=branch)
    with opened() as mirror:
        assert mirror.fetch(branch) == tip


def test_what_github_does_not_have_is_told_from_an_outage(opened):
    with opened() as mirror:
        for branch, commits in (("absent", []), ("main:x", []), ("main", ["1" * 40])):
            with pytest.raises(CommitGone):
                mirror.fetch(branch, commits)
        with pytest.raises(KernelgateError, match="not commit ids"):
            mirror.fetch("main", ["--all"])


@pytest.mark.parametrize(
    ("fault", "request_line"),
    [("fail", "GET .*info/refs"), ("fail", "POST .*upload-pack"), ("lose_answer", "POST .*upload-pack")],
)
def test_an_outage_while_reading_is_retried_and_is_no_result(github, opened, fault, request_line):
    with pytest.raises(Retry, match="could not be fetched"), opened() as mirror:
        tree = mirror.repository.tree(mirror.fetch("main"))
        getattr(github, fault)(request_line, times=None)
        list(tree.read_each(["a.cc", "b.cc"]))
        mirror.require_blobs()


def test_many_fetches_are_repacked(repo, opened, monkeypatch):
    monkeypatch.setattr(mirror_folder, "MAX_PACKS", 3)
    for n in range(2):
        repo.commit({"a.cc": f"{n}\n"})
        with opened() as mirror:
            read(mirror, "a.cc")
    assert len(list(folder().glob("objects/pack/*.pack"))) == 1
    with opened() as mirror:
        assert read(mirror, "a.cc", "b.cc") == {"a.cc": b"1\n", "b.cc": b"second\n"}


def test_a_mirror_in_use_is_not_removed(opened):
    with opened() as mirror:
        mirror.fetch("main")
        assert not MirrorFolder(folder()).remove()
    assert MirrorFolder(folder()).remove()
    assert not mirror_folders(Settings())
