"""A work tree as the last commit plus what git reports as changed."""

import os
from collections.abc import Iterable
from pathlib import Path

from kernelgate_engine.source.tree import (
    REGULAR_MODES,
    SYMLINK_MODE,
    Entry,
    Tree,
    blob_id_of,
    too_large,
)

STATUS = ("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all")

# Above the limit for source, since a changed model is read too.
MAX_UNCOMMITTED_BYTES = 256 << 20


def read_work_tree(status: Iterable[str], folder: Path, committed: Tree) -> Tree:
    """`status` is the output of `STATUS`."""
    entries: dict[str, Entry | None] = {}
    contents: dict[str, bytes | str] = {}
    for row in status:
        path = row[3:]
        file = folder / path
        if file.is_symlink():
            entries[path] = Entry(SYMLINK_MODE, blob_id_of(bytes(file.readlink())))
        elif file.is_file() and file.resolve().is_relative_to(folder.resolve()):
            content = _content(file)
            blob_id = blob_id_of(content if isinstance(content, bytes) else os.fsencode(path + content))
            entries[path] = Entry(REGULAR_MODES[0], blob_id)
            contents[blob_id] = content
        else:
            entries[path] = None
    return committed.with_entries(entries, contents)


def _content(file: Path) -> bytes | str:
    try:
        fits = file.stat().st_size <= MAX_UNCOMMITTED_BYTES
        return file.read_bytes() if fits else too_large(MAX_UNCOMMITTED_BYTES)
    except OSError as error:
        return f"it cannot be read: {error.strerror}"
