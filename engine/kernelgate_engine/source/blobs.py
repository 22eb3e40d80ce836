"""Blob contents from git, fetched in batches where the clone is blobless."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import cycle
from typing import IO

import git

from kernelgate_engine.source.tree import ABSENT, too_large

_SKIP_BYTES = _PIPE_BYTES = 1 << 20
_BLOBS_WORTH_TWO_PROCESSES = 500


class GitBlobs:
    def __init__(self, command: git.Git) -> None:
        self._git = command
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
        contents: Iterator[bytes | str]
        if len(present) > 1:
            lanes = 2 if len(present) > _BLOBS_WORTH_TWO_PROCESSES else 1
            streams = [self._stream(present[lane::lanes], limit) for lane in range(lanes)]
            contents = map(next, cycle(streams))
        else:
            contents = (self._one(each, limit) for each in present)
        for blob_id in blob_ids:
            yield ABSENT if blob_id in self._absent else next(contents)

    @cached_property
    def _promisor(self) -> str | None:
        """The remote that a blobless clone fetches from."""
        keys: str = self._git.config("--get-regexp", r"^remote\..*\.promisor$", "true", with_exceptions=False)
        return keys.split()[0].removeprefix("remote.").removesuffix(".promisor") if keys else None

    def _present(self, blob_ids: Iterable[str]) -> set[str]:
        """With `--missing`, git looks without fetching. `cat-file` would fetch each absent blob by itself."""
        with _as_input(blob_ids) as wanted:
            options = ("--objects", "--no-object-names", "--missing=print", "--ignore-missing", "--stdin")
            listing: str = self._git.rev_list(*options, istream=wanted)
        return set(listing.split())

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
        with _as_input(sorted(blob_ids)) as wanted:
            status, _, error = self._git(c=["fetch.negotiationAlgorithm=noop", "gc.auto=0"]).fetch(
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

    def _one(self, blob_id: str, limit: int) -> bytes | str:
        try:
            _, _, size, stream = self._git.stream_object_data(blob_id)
        except ValueError:
            self._git.clear_cache()
            return self._miss()
        if size <= limit:
            return stream.read()
        while stream.read(_SKIP_BYTES):
            pass
        return too_large(limit)

    def _stream(self, blob_ids: list[str], limit: int) -> Iterator[bytes | str]:
        """Asks for all at once, so that git inflates the next blob while the caller works on this one."""
        with _as_input(blob_ids) as wanted:
            process = self._git.cat_file("--batch", "--buffer", istream=wanted, as_process=True)
        output = process.stdout
        _widen(output)
        for _ in blob_ids:
            header = output.readline().split()
            if len(header) < 3:
                yield self._miss()
            elif (size := int(header[2])) <= limit:
                content = output.read(size)
                yield content if output.read(1) else self._miss()
            else:
                for start in range(0, size + 1, _SKIP_BYTES):
                    output.read(min(_SKIP_BYTES, size + 1 - start))
                yield too_large(limit)

    def _miss(self) -> str:
        self.missed = True
        return ABSENT


def remote_lacks(error: str) -> bool:
    """Whether git's error says that the remote has no such thing. Any other may pass."""
    signs = ("not our ref", "unadvertised object", "couldn't find remote ref", "no such remote ref")
    return any(sign in error for sign in signs)


def _widen(pipe: IO[bytes]) -> None:
    """Where the system allows it, lets git run ahead of its reader, which saves a fifth of the time."""
    with suppress(ImportError, AttributeError, OSError):
        import fcntl

        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


@contextmanager
def _as_input(lines: Iterable[str]) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as file:
        file.write("".join(f"{line}\n" for line in lines).encode())
        file.seek(0)
        yield file
