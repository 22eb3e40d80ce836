"""Models from a disk or from a revision. The host copies their bytes, and only a guest parses them."""

import posixpath
import tempfile
from collections.abc import Callable
from pathlib import Path, PureWindowsPath

from kernelgate_config.errors import Incomplete
from kernelgate_engine.smoke.graph.bench import MAX_MODEL_BYTES
from kernelgate_engine.smoke.graph.records import Prepared
from kernelgate_engine.smoke.guest import Guest, GuestFailure
from kernelgate_engine.source.tree import Tree, Unreadable, too_large

MAX_EXTERNAL_FILES = 2000

Read = Callable[[str, int], bytes]
"""Reads a file in the model's folder, of at most so many bytes."""


def from_disk(author: Guest, shelf: Path, model: Path) -> Prepared:
    model = model.resolve()

    def read(name: str, limit: int) -> bytes:
        file = (model.parent / name).resolve()
        if not file.is_relative_to(model.parent):
            raise Unreadable(name, "it is a link to a file outside the model's folder")
        if not file.is_file():
            raise Unreadable(name, "no such file")
        if file.stat().st_size > limit:
            raise Unreadable(name, too_large(MAX_MODEL_BYTES))
        return file.read_bytes()

    return _prepared(author, shelf, model.name, read)


def from_tree(author: Guest, shelf: Path, tree: Tree, path: str) -> Prepared:
    folder, name = posixpath.split(path)
    return _prepared(author, shelf, name, lambda file, limit: tree.read(posixpath.join(folder, file), limit))


def _prepared(author: Guest, shelf: Path, name: str, read: Read) -> Prepared:
    """`shelf` is a folder that the author can read and not write."""
    with tempfile.TemporaryDirectory(dir=shelf) as copy:
        file = Path(copy, name)
        try:
            room = MAX_MODEL_BYTES - _shelve(shelf, file, read(name, MAX_MODEL_BYTES))
            locations = author.call("external_files", returns=list[str], file=file)
            if len(locations) > MAX_EXTERNAL_FILES:
                raise Incomplete(f"its external data is in more than {MAX_EXTERNAL_FILES} files")
            for location in map(_inside_folder, locations):
                room -= _shelve(shelf, Path(copy, location), read(location, room))
            return author.call("model_case", returns=Prepared, file=file)
        except (Incomplete, GuestFailure, OSError) as error:
            return Prepared(refusal=str(error))


def _inside_folder(location: str) -> str:
    # Windows' rules are the wider ones: both slashes, and drives.
    path = PureWindowsPath(location)
    if path.anchor or ".." in path.parts or "\0" in location:
        raise Incomplete(f"its external data `{location[:200]}` points outside the model's folder")
    return posixpath.normpath(location)


def _shelve(shelf: Path, file: Path, content: bytes) -> int:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    # The guest may be another user.
    for path in (file, *file.parents):
        if path.is_relative_to(shelf):
            path.chmod(0o755)
    return len(content)
