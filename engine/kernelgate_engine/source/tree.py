"""The files of one revision, or of a work tree."""

from __future__ import annotations

import hashlib
from bisect import bisect_left, bisect_right
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from operator import itemgetter
from typing import Protocol

import msgspec

from kernelgate_config.errors import Incomplete

MAX_FILE_BYTES = 16 << 20

ABSENT = "its content is not in this clone, and could not be fetched"

REGULAR_MODES = ("100644", "100755")
SYMLINK_MODE = "120000"
SUBMODULE_MODE = "160000"


class Unreadable(Incomplete):
    def __init__(self, path: str, reason: str) -> None:
        super().__init__(f"{path}: {reason}")
        self.path = path
        self.reason = reason


class Entry(msgspec.Struct, frozen=True, gc=False):
    mode: str
    object_id: str


class BlobStore(Protocol):
    def fetch_blobs(self, blob_ids: Iterable[str]) -> None: ...

    def blobs(self, blob_ids: list[str], limit: int) -> Iterator[bytes | str]:
        """The content of each blob in turn, or the reason why it cannot be had."""


def blob_id_of(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def as_text(content: bytes) -> str:
    """Text without BOM and with plain line ends. Bytes that are not UTF-8 are replaced."""
    text = content.removeprefix(BOM_UTF8).decode(errors="replace")
    return text.replace("\r\n", "\n") if "\r" in text else text


class Tree:
    """An immutable set of files. Paths are relative to the repository and use `/`."""

    def __init__(
        self,
        entries: Mapping[str, Entry],
        store: BlobStore,
        commit: str | None = None,
        uncommitted: Mapping[str, bytes | str] | None = None,
    ) -> None:
        self.entries = entries
        self.commit = commit
        self._store = store
        self._uncommitted = uncommitted or {}

    def __contains__(self, path: str) -> bool:
        return path in self.entries

    def object_id(self, path: str) -> str | None:
        """The id of a file's blob, or of a submodule's commit."""
        entry = self.entries.get(path)
        return entry.object_id if entry else None

    def paths(self, under: str | tuple[str, ...] = "", ending: str | tuple[str, ...] = "") -> list[str]:
        """In order."""
        found: list[str] = []
        for prefix in sorted([under] if isinstance(under, str) else under):
            # Past what a shorter prefix has found.
            floor = bisect_right(self._sorted, found[-1]) if found else 0
            start = bisect_left(self._sorted, prefix, floor)
            end = bisect_right(self._sorted, prefix, start, key=itemgetter(slice(len(prefix))))
            found += [path for path in self._sorted[start:end] if path.endswith(ending)]
        return found

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self.entries)

    def changed_since(self, base: Tree) -> list[str]:
        """Paths added, removed or edited."""
        edited = [
            path
            for path, entry in self.entries.items()
            if (old := base.entries.get(path)) is not entry and old != entry
        ]
        return sorted([*edited, *(path for path in base.entries if path not in self.entries)])

    def is_at_hand(self, path: str) -> bool:
        """False if reading it failed for a reason that may pass, such as a fetch."""
        [(_, content)] = self.read_each([path])
        return not isinstance(content, Unreadable) or content.reason != ABSENT

    def prefetch(self, paths: Iterable[str]) -> None:
        """In a blobless clone, fetches these files in one batch rather than one by one."""
        self._store.fetch_blobs(filter(None, map(self._stored_id, paths)))

    def read_each(
        self, paths: list[str], limit: int = MAX_FILE_BYTES
    ) -> Iterator[tuple[str, bytes | Unreadable]]:
        blob_ids = list(map(self._stored_id, paths))
        self._store.fetch_blobs(filter(None, blob_ids))
        stored = self._store.blobs(list(filter(None, blob_ids)), limit)
        for path, blob_id in zip(paths, blob_ids, strict=True):
            content = next(stored) if blob_id else self._unstored(path, limit)
            yield path, content if isinstance(content, bytes) else Unreadable(path, content)

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        [(_, content)] = self.read_each([path], limit)
        if isinstance(content, Unreadable):
            raise content
        return content

    def text(self, path: str) -> str:
        return as_text(self.read(path))

    def with_files(self, files: Mapping[str, bytes | None]) -> Tree:
        """This tree with files replaced, added or, for None, removed."""
        contents = {path: content for path, content in files.items() if content is not None}
        entries: dict[str, Entry | None] = dict.fromkeys(files)
        entries |= {path: Entry(REGULAR_MODES[0], blob_id_of(content)) for path, content in contents.items()}
        return self.with_entries(entries, {blob_id_of(content): content for content in contents.values()})

    def with_entries(
        self, changes: Mapping[str, Entry | None], uncommitted: Mapping[str, bytes | str] | None = None
    ) -> Tree:
        """`uncommitted` holds, by id, the blobs that git does not have, or why they cannot be read."""
        entries = dict(self.entries)
        for path, entry in changes.items():
            if entry:
                entries[path] = entry
            else:
                entries.pop(path, None)
        return Tree(entries, self._store, None, {**self._uncommitted, **(uncommitted or {})})

    def with_files_of(self, other: Tree, paths: Iterable[str]) -> Tree:
        return self.with_entries({path: other.entries.get(path) for path in paths}, other._uncommitted)

    def _stored_id(self, path: str) -> str | None:
        entry = self.entries.get(path)
        is_stored = entry and entry.mode in REGULAR_MODES and entry.object_id not in self._uncommitted
        return entry.object_id if entry and is_stored else None

    def _unstored(self, path: str, limit: int) -> bytes | str:
        entry = self.entries.get(path)
        if entry is None:
            return "no such file"
        if entry.mode not in REGULAR_MODES:
            return (
                "it is a symbolic link, which is not followed" if entry.mode == SYMLINK_MODE else "not a file"
            )
        content = self._uncommitted[entry.object_id]
        return too_large(limit) if len(content) > limit else content


def too_large(limit: int) -> str:
    return f"it is over the limit of {limit / (1 << 20):g} MiB"
