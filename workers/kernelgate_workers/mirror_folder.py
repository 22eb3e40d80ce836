"""A mirror on disk. Jobs share its lock; only repacking and removal need it alone."""

import fcntl
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import git

from kernelgate_config.settings import Settings

MAX_PACKS = 200

_IF_FREE = fcntl.LOCK_EX | fcntl.LOCK_NB

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MirrorFolder:
    path: Path

    @property
    def packs(self) -> int:
        return len(list(self.path.glob("objects/pack/*.pack")))

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.path.rglob("*"))

    @property
    def last_used(self) -> float:
        return (self._lock if self._lock.exists() else self.path).stat().st_mtime

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Creates it if it is absent."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with _locked(self._lock, fcntl.LOCK_SH):
            self._lock.touch()
            if not self.path.exists():
                self._create()
            yield

    @contextmanager
    def free_slot(self) -> Iterator[str]:
        """A prefix for refs that no other fetch writes to meanwhile."""
        slot = 0
        while True:
            # Only the first fetch makes others wait, since each would download the whole history.
            with _locked(self.path / f"slot-{slot}", _IF_FREE if self.packs else fcntl.LOCK_EX) as held:
                if held:
                    for left_by_a_crash in self.path.glob(f"refs/slots/{slot}/*.lock"):
                        left_by_a_crash.unlink()
                    yield f"refs/slots/{slot}"
                    return
            slot += 1

    def is_damaged(self) -> bool:
        try:
            # The remote has no address here, so git cannot hide a loss by fetching.
            self._git("fsck", "--no-dangling", "--no-progress")
        except git.GitCommandError:
            return True
        return any(self.path.glob("*.lock"))  # Left by a git that was killed; it blocks every later fetch.

    def repack_if_due(self) -> None:
        """Each fetch leaves a pack, and git looks for an object in every one."""
        if self.packs <= MAX_PACKS:
            return
        with _locked(self._lock, _IF_FREE) as held:
            try:
                if held:
                    self._git("repack", "-adnq", "--no-write-bitmap-index")
            except git.GitCommandError as error:
                log.warning("%s could not be repacked, and will be fetched again: %s", self.path, error)
                shutil.rmtree(self.path, ignore_errors=True)

    def remove(self, wait: bool = False) -> bool:
        """False if a job is using it."""
        with _locked(self._lock, fcntl.LOCK_EX if wait else _IF_FREE) as held:
            if held:
                shutil.rmtree(self.path, ignore_errors=True)
            return held

    @property
    def _lock(self) -> Path:
        return self.path.with_suffix(".lock")

    def _git(self, *arguments: str) -> None:
        git.Git().execute(["git", f"--git-dir={self.path}", *arguments])

    def _create(self) -> None:
        """Made aside and renamed, so that a mirror is either whole or absent."""
        draft = self.path.with_suffix(f".{os.urandom(6).hex()}")
        git.Git().init("--bare", "--quiet", "--template=", draft)
        (draft / "config").write_text(
            "[core]\n\trepositoryformatversion = 1\n\tbare = true\n"
            '[remote "origin"]\n\tpromisor = true\n\tpartialclonefilter = blob:none\n'
        )
        try:
            draft.rename(self.path)
        except OSError:  # Another worker was first.
            shutil.rmtree(draft)


def mirror_folders(settings: Settings) -> list[MirrorFolder]:
    return [MirrorFolder(path) for path in sorted(settings.mirrors_folder.glob("*/*.git"))]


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
