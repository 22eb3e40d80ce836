"""Blob contents from git, fetched in batches where the clone is blobless."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import IO

import git

from kernelgate_engine.source.tree import ABSENT, too_large

_SKIP_BYTES = 1 << 20


class GitBlobs:
    def __init__(self, command: git.Git) -> None:
        self._git = command
        self._unlisted_commits: list[str] = []
        self._absent: set[str] = set()
        self._refused: set[str] = set()
        self.remote_failed = False
        """A fetch failed for a reason that may pass, so what was read since is not to be trusted."""
        self.missed = False
        """git could not produce a blob that the clone should hold."""

    def expect_reads_from(self, commit: str) -> None:
        self._unlisted_commits.append(commit)

    def fetch_blobs(self, blob_ids: Iterable[str]) -> None:
        if self._promisor is None:
            return
        if self._unlisted_commits:
            self._list_absent()
        self._fetch(sorted(self._absent.intersection(blob_ids) - self._refused))

    def blobs(self, blob_ids: list[str], limit: int) -> Iterator[bytes | str]:
        present = [blob_id for blob_id in blob_ids if blob_id not in self._absent]
        contents = (
            self._stream(present, limit) if len(present) > 1 else (self._one(i, limit) for i in present)
        )
        # Judged by `present`, since a fetch between two steps of this generator changes what is absent.
        available = set(present)
        for blob_id in blob_ids:
            yield next(contents) if blob_id in available else ABSENT

    @cached_property
    def _promisor(self) -> str | None:
        """The remote that a blobless clone fetches from."""
        keys: str = self._git.config("--get-regexp", r"^remote\..*\.promisor$", "true", with_exceptions=False)
        return keys.split()[0].removeprefix("remote.").removesuffix(".promisor") if keys else None

    def _list_absent(self) -> None:
        trees = [f"{commit}^{{tree}}" for commit in self._unlisted_commits]
        listing: str = self._git.rev_list("--objects", "--missing=print", "--quiet", *trees)
        self._absent.update(line[1:] for line in listing.splitlines() if line.startswith("?"))
        self._unlisted_commits.clear()

    def _fetch(self, blob_ids: list[str]) -> None:
        if not blob_ids:
            return
        with _as_input(blob_ids) as wanted:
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
        if not status:
            self._absent.difference_update(blob_ids)
        elif any(sign in error for sign in _REMOTE_IS_DOWN):
            self.remote_failed = True
            self._refused.update(blob_ids)
        elif len(blob_ids) > 1:
            # One blob that the remote lacks fails the whole batch.
            self._fetch(blob_ids[: len(blob_ids) // 2])
            self._fetch(blob_ids[len(blob_ids) // 2 :])
        else:
            self._refused.update(blob_ids)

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
        for _ in blob_ids:
            header = process.stdout.readline().split()
            if len(header) < 3:
                yield self._miss()
            elif (size := int(header[2])) <= limit:
                content = process.stdout.read(size)
                yield content if process.stdout.read(1) else self._miss()
            else:
                for start in range(0, size + 1, _SKIP_BYTES):
                    process.stdout.read(min(_SKIP_BYTES, size + 1 - start))
                yield too_large(limit)

    def _miss(self) -> str:
        self.missed = True
        return ABSENT


_REMOTE_IS_DOWN = (
    "unable to access",
    "could not read Username",
    "Authentication failed",
    "Could not read from",
    "RPC failed",
    "No space left",
)


@contextmanager
def _as_input(lines: list[str]) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as file:
        file.write("".join(f"{line}\n" for line in lines).encode())
        file.seek(0)
        yield file
