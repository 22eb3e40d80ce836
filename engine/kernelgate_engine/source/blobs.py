"""Blob contents from git, fetched in batches where the clone is blobless."""

import re
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import cycle
from typing import IO

from kernelgate_engine.source.commands import GitCommands, Process, end
from kernelgate_engine.source.tree import ABSENT, too_large

_SKIP_BYTES = 1 << 20
_BLOBS_WORTH_TWO_PROCESSES = 500
# Twice this many ids fit in the smallest pipe, so asking never waits for a git that waits to be read.
_ASKED_AT_ONCE = 30


class GitBlobs:
    def __init__(self, commands: GitCommands) -> None:
        self._git = commands
        self._idle: list[Process] = []
        self._looked_for: set[str] = set()
        self._absent: set[str] = set()
        self.remote_failed = False
        """A fetch failed for a reason that may pass, so what was read since is not to be trusted."""
        self.missed = False
        """git could not produce a blob that the clone should hold."""

    def fetch_blobs(self, blob_ids: Iterable[str]) -> None:
        if self._promisor is not None and (new := set(blob_ids) - self._looked_for):
            self._looked_for |= new
            self._fetch(new - self._present(new))

    def blobs(self, blob_ids: list[str], limit: int) -> Iterator[bytes | str]:
        present = [blob_id for blob_id in blob_ids if blob_id not in self._absent]
        lanes = 2 if len(present) > _BLOBS_WORTH_TWO_PROCESSES else 1
        contents = map(next, cycle([self._stream(present[lane::lanes], limit) for lane in range(lanes)]))
        for blob_id in blob_ids:
            yield ABSENT if blob_id in self._absent else next(contents)

    def stop(self) -> None:
        while self._idle:
            end(self._idle.pop())

    @cached_property
    def _promisor(self) -> str | None:
        """The remote that a blobless clone fetches from."""
        keys = self._git.output("config", "--get-regexp", r"^remote\..*\.promisor$", "true", may_fail=True)
        return keys.split()[0].removeprefix("remote.").removesuffix(".promisor") if keys else None

    def _present(self, blob_ids: Iterable[str]) -> set[str]:
        """With `--missing`, git looks without fetching. `cat-file` would fetch each absent blob by itself."""
        options = ("--objects", "--no-object-names", "--missing=print", "--ignore-missing", "--stdin")
        return set(self._git.output("rev-list", *options, given=_lines(blob_ids)).split())

    def _fetch(self, blob_ids: set[str]) -> None:
        # One blob that the remote lacks fails the whole batch, and is named.
        while blob_ids and (error := self._error_of_fetching(blob_ids)) is not None:
            if remote_lacks(error):
                self._absent |= blob_ids.intersection(re.findall(r"\w+", error)) or blob_ids
            else:
                self.remote_failed = True
                self._absent |= blob_ids
            blob_ids = blob_ids - self._absent

    def _error_of_fetching(self, blob_ids: set[str]) -> str | None:
        import tempfile

        with tempfile.TemporaryFile() as wanted:
            wanted.write(_lines(sorted(blob_ids)).encode())
            wanted.seek(0)
            status, _, error = self._git.gitpython(c=["fetch.negotiationAlgorithm=noop", "gc.auto=0"]).fetch(
                "--no-tags",
                "--no-write-fetch-head",
                "--no-auto-maintenance",
                "--recurse-submodules=no",
                "--filter=blob:none",
                "--stdin",
                "--",
                self._promisor,
                istream=wanted,
                with_extended_output=True,
                with_exceptions=False,
            )
        return str(error) if status else None

    def _stream(self, blob_ids: list[str], limit: int) -> Iterator[bytes | str]:
        """Asks ahead, so that git inflates the next blobs while the caller works on this one."""
        if not self._idle:
            self._idle.append(self._git.open("cat-file", "--batch", errors=subprocess.DEVNULL))
        process = self._idle.pop()
        assert process.stdin and process.stdout
        asked = 0
        try:
            for index in range(len(blob_ids)):
                if index % _ASKED_AT_ONCE == 0:
                    next_ids = blob_ids[asked : index + 2 * _ASKED_AT_ONCE]
                    asked += len(next_ids)
                    with suppress(OSError):
                        process.stdin.write(_lines(next_ids).encode())
                        process.stdin.flush()
                content = self._next_blob(process.stdout, limit)
                if index + 1 < len(blob_ids):
                    yield content
        except BaseException:
            end(process)
            raise
        # Before the last, since the caller does not come back after it.
        if content is ABSENT:
            end(process)  # It may have died.
        else:
            self._idle.append(process)
        yield content

    def _next_blob(self, output: IO[bytes], limit: int) -> bytes | str:
        header = output.readline().split()
        if len(header) < 3:
            return self._miss()
        if (size := int(header[2])) <= limit:
            content = output.read(size)
            return content if output.read(1) else self._miss()
        for start in range(0, size + 1, _SKIP_BYTES):
            output.read(min(_SKIP_BYTES, size + 1 - start))
        return too_large(limit)

    def _miss(self) -> str:
        self.missed = True
        return ABSENT


def remote_lacks(error: str) -> bool:
    """Whether git's error says that the remote has no such thing. Any other may pass."""
    signs = ("not our ref", "unadvertised object", "couldn't find remote ref", "no such remote ref")
    return any(sign in error for sign in signs)


def _lines(lines: Iterable[str]) -> str:
    return "".join([f"{line}\n" for line in lines])
