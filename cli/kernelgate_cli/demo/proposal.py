"""The change that the demo's pull request proposes: the sample's, or one from a clone."""

from dataclasses import dataclass
from pathlib import Path

from kernelgate_cli.default_base import default_base
from kernelgate_cli.demo.sample import TITLE, sample_base, sample_change
from kernelgate_cli.standin.git_store import Files, GitStore
from kernelgate_cli.standin.github import GitHub
from kernelgate_cli.standin.pull import Pull
from kernelgate_config.errors import Incomplete, KernelgateError
from kernelgate_engine.source.repository import Repository
from kernelgate_engine.source.tree import REGULAR_MODES

RELEASE_BRANCH = "release"

_NAME = "runtime"


class Sample:
    def open_on(self, github: GitHub) -> Pull:
        repo = github.create_repo(sample_base(), name=_NAME)
        repo.move(RELEASE_BRANCH, repo.tip(), "maintainer")
        return repo.open_pull(sample_change(), title=TITLE, fork=True, allows_edits=True)


@dataclass(frozen=True)
class OfClone:
    folder: Path
    base: str
    fork: str
    head: str
    title: str
    uncommitted: Files | None
    is_shallow: bool

    def open_on(self, github: GitHub) -> Pull:
        repo = github.create_repo(name=_NAME, source=self.folder)
        base, head = self._without_history(repo.git) if self.is_shallow else (self.base, self.head)
        for branch in [name for name in repo.branches if name.startswith("main/")]:
            repo.move(branch, None, "maintainer")
        repo.move("main", base, "maintainer")
        return repo.open_pull(self.uncommitted, head=head, title=self.title, fork=True, allows_edits=True)

    def _without_history(self, git: GitStore) -> tuple[str, str]:
        """New commits with the same trees, since GitHub has no commit whose parents are missing."""

        def copy(commit: str, *parents: str) -> str:
            return git.commit({}, parents, f"As {commit}", "author", git.find(commit, "tree"))

        fork = copy(self.fork)
        return fork if self.base == self.fork else copy(self.base, fork), copy(self.head, fork)


Proposal = Sample | OfClone

SAMPLE = Sample()


def of_clone(folder: Path, base: str | None, head: str | None) -> OfClone:
    with Repository(folder) as repository:
        base = base or default_base(repository, head)
        tip, commit = repository.commit(base), repository.commit(head or "HEAD")
        uncommitted = None if head or repository.is_bare else _uncommitted(repository, commit)
        fork = repository.merge_base(tip, commit)
        if fork is None:
            raise Incomplete(
                f"{base} and {head or 'HEAD'} have no common ancestor in this clone; "
                "if it is shallow, fetch more history with `git fetch --deepen=200`"
            )
        if fork == commit and not uncommitted:
            raise KernelgateError(
                f"{head or 'the work tree'} adds nothing to {base}, so there is no pull request to open; "
                "name the change with --base and --head"
            )
        title = "Uncommitted changes" if fork == commit else repository.git.log("-1", "--format=%s", commit)
        is_shallow = repository.git.rev_parse("--is-shallow-repository") == "true"
        return OfClone(folder, tip, fork, commit, title, uncommitted or None, is_shallow)


def _uncommitted(repository: Repository, commit: str) -> Files:
    tree = repository.tree(None)
    files: dict[str, bytes | None] = {}
    for path in tree.changed_since(repository.tree(commit)):
        if path not in tree:
            files[path] = None
        elif tree.entries[path].mode in REGULAR_MODES:
            files[path] = (repository.work_folder / path).read_bytes()
    return files
