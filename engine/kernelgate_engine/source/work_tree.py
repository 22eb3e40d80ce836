"""A work tree as the last commit plus what git reports as changed."""

import os
from pathlib import Path

import git

from kernelgate_engine.source.tree import (
    REGULAR_MODES,
    SYMLINK_MODE,
    Entry,
    Tree,
    blob_id_of,
    too_large,
)

# Above the limit for source, since a changed model is read too.
MAX_UNCOMMITTED_BYTES = 256 << 20


def read_work_tree(command: git.Git, folder: Path, committed: Tree) -> Tree:
    status = command.status(
        "--porcelain",
        "-z",
        "--untracked-files=all",
        "--no-renames",
        "--ignore-submodules=all",
        stdout_as_string=False,
    )
    entries: dict[str, Entry | None] = {}
    contents: dict[str, bytes | str] = {}
    for row in os.fsdecode(status).split("\0")[:-1]:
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
