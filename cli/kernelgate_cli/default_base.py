"""The branch that a contributor's pull request would go into."""

from kernelgate_engine.source.repository import Repository

# In a fork's clone `origin` is the fork, whose main branch is often far behind.
_CANDIDATES = tuple(
    [
        f"refs/remotes/{remote}/{name}"
        for remote in ("upstream", "origin")
        for name in ("HEAD", "main", "master")
    ]
    + ["refs/heads/main", "refs/heads/master"]
)


def default_base(repository: Repository, head: str | None = None) -> str:
    """The project's main branch. A `head` that is already part of it is compared with its own parent."""
    listing: str = repository.git.for_each_ref("--format=%(refname)", *_CANDIDATES)
    present = listing.splitlines()
    branch = next((name for name in _CANDIDATES if name in present), "HEAD")
    if head is not None or repository.is_bare:
        commit = repository.commit(head or "HEAD")
        is_merged = repository.merge_base(repository.commit(branch), commit) == commit
        if is_merged and repository.find_commit(f"{commit}^"):
            return f"{commit[:12]}^"
    return branch.removeprefix("refs/remotes/").removeprefix("refs/heads/")
