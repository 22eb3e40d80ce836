"""A blobless copy of each repository, shared by the workers of one machine.

Credentials and the remote's address reach git through its environment, so neither is on disk or in a
process's arguments.
"""

import base64
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import git

from kernelgate_bot.logs import hide
from kernelgate_config.errors import Incomplete, KernelgateError
from kernelgate_config.settings import Settings
from kernelgate_engine.cache import digest
from kernelgate_engine.source.blobs import remote_lacks
from kernelgate_engine.source.repository import Repository
from kernelgate_workers.github.client import Client
from kernelgate_workers.github.records import Repo
from kernelgate_workers.jobs import Retry
from kernelgate_workers.mirror_folder import MirrorFolder

_REPOSITORY_NAME = re.compile(r"\w[\w.-]*/[\w.-]+", re.ASCII)
_COMMIT_ID = re.compile(r"[0-9a-f]{40}")
_SETTINGS = {
    "credential.helper": "",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "protocol.version": "2",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "60",
}


class CommitGone(Incomplete):
    """GitHub no longer has a commit or a branch: it was amended away, or deleted."""


class Mirror:
    def __init__(self, folder: MirrorFolder, repository: Repository, github: Client) -> None:
        self.repository = repository
        self._folder = folder
        self._github = github

    @property
    def is_cold(self) -> bool:
        """Nothing has been fetched yet, so the next fetch takes seconds."""
        return not self._folder.packs

    def fetch(self, branch: str = "", commits: Sequence[str] = ()) -> str:
        """Brings a branch and commits, with their history but no blobs. Returns the branch's tip."""
        if not all(map(_COMMIT_ID.fullmatch, commits)):
            raise KernelgateError(f"not commit ids: {', '.join(commits)}")
        if any(sign in branch for sign in ":*"):
            raise CommitGone(f"there is no branch {branch!r}")
        # Refs tell the next fetch what is here. Each slot has its own, so that fetches run side by side.
        with self._folder.free_slot() as slot:
            tip = f"{slot}/branch-{digest(branch)}"
            refspecs = [f"+{commit}:{slot}/commit-{n}" for n, commit in enumerate(commits)]
            self._fetch([f"+refs/heads/{branch}:{tip}", *refspecs] if branch else refspecs)
            return self.repository.commit(tip) if branch else ""

    def require_blobs(self) -> None:
        """Call after reading, so that a fault of the network or the disk is not taken for a result."""
        if self.repository.blobs.remote_failed:
            self._github.forget_token()
            raise Retry("files could not be fetched from GitHub")
        if self.repository.blobs.missed:
            self.require_sound()

    def require_sound(self) -> None:
        if self._folder.is_damaged():
            raise Retry("files could not be read from the mirror")

    def _fetch(self, refspecs: list[str]) -> None:
        options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--filter=blob:none"]
        try:
            self.repository.git.fetch(*options, "--", "origin", *refspecs)
        except git.GitCommandError as error:
            if remote_lacks(error.stderr):
                raise CommitGone("a commit or a branch is no longer on GitHub") from error
            if "could not read Username" in error.stderr or "Authentication failed" in error.stderr:
                self._github.forget_token()
            raise


@contextmanager
def open_mirror(settings: Settings, github: Client, repo: Repo) -> Iterator[Mirror]:
    """`repo` must come from the API, not from a webhook: the token goes to its `clone_url`."""
    if not _REPOSITORY_NAME.fullmatch(repo.full_name):
        raise KernelgateError(f"{repo.full_name!r} is not the name of a repository")
    folder = MirrorFolder(settings.mirrors_folder / f"{repo.full_name.lower()}.git")
    environment = _environment(repo.clone_url, github.token)
    try:
        with folder.in_use():
            if not git.repo.fun.is_git_dir(folder.path):  # Opening it would search the folders above.
                raise KernelgateError(f"the mirror of {repo.full_name} is not a git repository")
            with Repository(folder.path, environment) as repository:
                yield Mirror(folder, repository, github)
    except (git.GitError, KernelgateError, Retry) as error:
        if isinstance(error, CommitGone) or not folder.is_damaged():
            raise
        folder.remove(wait=True)
        raise Retry(f"the mirror of {repo.full_name} was damaged, and will be fetched again") from error
    folder.repack_if_due()


def _environment(url: str, token: str) -> dict[str, str]:
    credentials = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    hide(credentials)
    settings = {
        **_SETTINGS,
        "remote.origin.url": url,
        f"http.{url}.extraHeader": f"Authorization: Basic {credentials}",
    }
    environment = {"GIT_CONFIG_COUNT": str(len(settings))}
    for n, (key, value) in enumerate(settings.items()):
        environment |= {f"GIT_CONFIG_KEY_{n}": key, f"GIT_CONFIG_VALUE_{n}": value}
    return environment
