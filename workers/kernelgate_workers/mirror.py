"""A blobless copy of each repository, shared by the workers of one machine.

Credentials and the remote's address reach git through its environment, so neither is on disk or in a
process's arguments. Jobs share a mirror's lock; only repacking and removal need it alone.
"""

import base64
import configparser
import fcntl
import logging
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import git
import msgspec

from kernelgate_bot.logs import hide
from kernelgate_config.errors import Incomplete, KernelgateError
from kernelgate_config.settings import Settings
from kernelgate_engine.cache import digest
from kernelgate_engine.source.blobs import remote_lacks
from kernelgate_engine.source.repository import Repository
from kernelgate_workers.github.client import Client
from kernelgate_workers.github.records import Repo
from kernelgate_workers.jobs import Retry

MAX_PACKS = 200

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

log = logging.getLogger(__name__)


class CommitGone(Incomplete):
    """GitHub no longer has a commit or a branch: it was amended away, or deleted."""


class Mirror:
    def __init__(self, folder: Path, repository: Repository, github: Client) -> None:
        self.repository = repository
        self._folder = folder
        self._github = github

    @property
    def is_cold(self) -> bool:
        """Nothing has been fetched yet, so the next fetch takes seconds."""
        return not _packs(self._folder)

    def fetch(self, branch: str = "", commits: Sequence[str] = ()) -> str:
        """Brings a branch and commits, with their history but no blobs. Returns the branch's tip."""
        if not all(map(_COMMIT_ID.fullmatch, commits)):
            raise KernelgateError(f"not commit ids: {', '.join(commits)}")
        if any(sign in branch for sign in ":*"):
            raise CommitGone(f"there is no branch {branch!r}")
        # Refs tell the next fetch what is here. Each slot has its own, so that fetches run side by side.
        with self._free_slot() as slot:
            tip = f"refs/slots/{slot}/branch-{digest(branch)}"
            refspecs = [f"+{commit}:refs/slots/{slot}/commit-{n}" for n, commit in enumerate(commits)]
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
        if _is_damaged(self._folder):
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
    def _free_slot(self) -> Iterator[int]:
        slot = 0
        while True:
            # Only the first fetch makes others wait, since each would download the whole history.
            mode = fcntl.LOCK_EX if self.is_cold else fcntl.LOCK_EX | fcntl.LOCK_NB
            with _locked(self._folder / f"slot-{slot}", mode) as held:
                if held:
                    for left_by_a_crash in self._folder.glob(f"refs/slots/{slot}/*.lock"):
                        left_by_a_crash.unlink()
                    yield slot
                    return
            slot += 1


@contextmanager
def open_mirror(settings: Settings, github: Client, repo: Repo) -> Iterator[Mirror]:
    """`repo` must come from the API, not from a webhook: the token goes to its `clone_url`."""
    if not _REPOSITORY_NAME.fullmatch(repo.full_name):
        raise KernelgateError(f"{repo.full_name!r} is not the name of a repository")
    folder = settings.mirrors_folder / f"{repo.full_name.lower()}.git"
    folder.parent.mkdir(parents=True, exist_ok=True)
    environment = _environment(repo.clone_url, github.token)
    try:
        with _locked(_lock_of(folder), fcntl.LOCK_SH):
            _lock_of(folder).touch()
            if not folder.exists():
                _create(folder)
            if not git.repo.fun.is_git_dir(folder):  # Opening it would search the folders above.
                raise KernelgateError(f"the mirror of {repo.full_name} is not a git repository")
            with Repository(folder, environment) as repository:
                yield Mirror(folder, repository, github)
    except (git.GitError, configparser.Error, KernelgateError, Retry) as error:
        if isinstance(error, CommitGone) or not _is_damaged(folder):
            raise
        with _locked(_lock_of(folder), fcntl.LOCK_EX):
            shutil.rmtree(folder, ignore_errors=True)
        raise Retry(f"the mirror of {repo.full_name} was damaged, and will be fetched again") from error
    if len(_packs(folder)) > MAX_PACKS:
        _repack(folder)


class StoredMirror(msgspec.Struct, frozen=True):
    repository: str
    folder: Path
    bytes: int
    last_used: float


def mirrors(settings: Settings) -> list[StoredMirror]:
    found = []
    for folder in sorted(settings.mirrors_folder.glob("*/*.git")):
        with suppress(FileNotFoundError):  # Another worker is changing it.
            size = sum(file.stat().st_size for file in folder.rglob("*"))
            used = _lock_of(folder) if _lock_of(folder).exists() else folder
            found.append(
                StoredMirror(f"{folder.parent.name}/{folder.stem}", folder, size, used.stat().st_mtime)
            )
    return found


def remove_mirror(folder: Path) -> bool:
    """False if a job is using it."""
    with _locked(_lock_of(folder), fcntl.LOCK_EX | fcntl.LOCK_NB) as held:
        if held:
            shutil.rmtree(folder, ignore_errors=True)
        return held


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


def _create(folder: Path) -> None:
    """Made aside and renamed, so that a mirror is either whole or absent."""
    draft = folder.with_suffix(f".{os.urandom(6).hex()}")
    git.Git().init("--bare", "--quiet", "--template=", draft)
    (draft / "config").write_text(
        "[core]\n\trepositoryformatversion = 1\n\tbare = true\n"
        '[remote "origin"]\n\tpromisor = true\n\tpartialclonefilter = blob:none\n'
    )
    try:
        draft.rename(folder)
    except OSError:  # Another worker was first.
        shutil.rmtree(draft)


def _is_damaged(folder: Path) -> bool:
    try:
        # The remote has no address here, so git cannot hide a loss by fetching.
        git.Git().execute(["git", f"--git-dir={folder}", "fsck", "--no-dangling", "--no-progress"])
    except git.GitCommandError:
        return True
    return any(folder.glob("*.lock"))  # Left by a git that was killed; it blocks every later fetch.


def _repack(folder: Path) -> None:
    """Each fetch leaves a pack, and git looks for an object in every one."""
    with _locked(_lock_of(folder), fcntl.LOCK_EX | fcntl.LOCK_NB) as held:
        if held:
            try:
                git.Git().execute(
                    ["git", f"--git-dir={folder}", "repack", "-adnq", "--no-write-bitmap-index"]
                )
            except git.GitCommandError as error:
                log.warning(
                    "the mirror %s could not be repacked, and will be fetched again: %s", folder, error
                )
                shutil.rmtree(folder, ignore_errors=True)


def _packs(folder: Path) -> list[Path]:
    return list(folder.glob("objects/pack/*.pack"))


def _lock_of(folder: Path) -> Path:
    return folder.with_suffix(".lock")


@contextmanager
def _locked(path: Path, mode: int) -> Iterator[bool]:
    """The kernel frees the lock when its holder dies. False if `mode` does not wait, and it is taken."""
    with path.open("a") as file:
        try:
            fcntl.flock(file, mode)
            held = True
        except BlockingIOError:
            held = False
        yield held
