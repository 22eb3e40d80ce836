"""The branch that a contributor's pull request would go into."""

from itertools import chain

from kernelgate_engine.policy import POLICY_PATHS
from kernelgate_engine.source.repository import Repository

# In a contributor's clone `origin` is their own copy, whose main branch is often far behind.
_PLACES = ("refs/remotes/upstream/", "refs/remotes/origin/", "refs/heads/")
_NAMES = ("HEAD", "main", "master")


def default_base(repository: Repository, head: str | None = None) -> str:
    """The project's main branch. A `head` that is already part of it is compared with its own parent."""
    branch = _main_branch(repository)
    if head is not None or repository.is_bare:
        commit = repository.commit(head or "HEAD")
        is_merged = repository.merge_base(repository.commit(branch), commit) == commit
        if is_merged and repository.find_commit(f"{commit}^"):
            return f"{commit[:12]}^"
    return branch.removeprefix("refs/remotes/").removeprefix("refs/heads/")


def _main_branch(repository: Repository) -> str:
    wanted = [[place + name for name in _NAMES] for place in _PLACES]
    listing = repository.commands.output("for-each-ref", "--format=%(refname) %(symref)", *chain(*wanted))
    targets = {names[0]: names[-1] for names in map(str.split, listing.splitlines())}
    upstream, origin, own = (next(filter(None, map(targets.get, refs)), None) for refs in wanted)
    # A fork with a policy of its own takes pull requests itself.
    if upstream and origin and _has_policy(repository, origin) and not _has_policy(repository, upstream):
        return origin
    return upstream or origin or own or "HEAD"


def _has_policy(repository: Repository, branch: str) -> bool:
    return bool(repository.commands.output("ls-tree", "--full-tree", branch, "--", *POLICY_PATHS))
