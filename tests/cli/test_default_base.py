import pytest

from kernelgate_cli.default_base import default_base
from kernelgate_engine.source.repository import Repository
from tests.support.clone import Clone


@pytest.fixture
def clone(tmp_path):
    """`main` has a policy, and its parent has none."""
    clone = Clone(tmp_path)
    clone.commit({"a": "a"})
    clone.commit({".github/kernelgate.yml": ""})
    return clone


@pytest.mark.parametrize(
    ("branches", "base"),
    [
        ({}, "main"),
        ({"origin/master": "main^"}, "origin/master"),
        ({"origin/main": "main^", "upstream/main": "main^"}, "upstream/main"),
        ({"origin/main": "main", "upstream/main": "main"}, "upstream/main"),
        ({"origin/main": "main", "upstream/main": "main^"}, "origin/main"),
    ],
)
def test_the_base_is_upstreams_unless_only_the_fork_has_a_policy(clone, branches, base):
    for name, commit in branches.items():
        clone.git("update-ref", f"refs/remotes/{name}", commit)
    with Repository(clone.folder) as repository:
        assert default_base(repository) == base


def test_a_merged_commit_is_compared_with_its_parent(clone):
    with Repository(clone.folder) as repository:
        assert repository.commit(default_base(repository, "main")) == clone.git("rev-parse", "main^")


def test_a_remotes_default_branch_is_taken_whatever_its_name(clone):
    for name in ("develop", "main"):
        clone.git("update-ref", f"refs/remotes/origin/{name}", "main")
    clone.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/develop")
    with Repository(clone.folder) as repository:
        assert default_base(repository) == "origin/develop"
