"""A git clone, opened for reading: bare, shallow and blobless ones too."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from kernelgate_config.errors import KernelgateError
from kernelgate_engine.source.blobs import GitBlobs
from kernelgate_engine.source.commands import GitCommands
from kernelgate_engine.source.tree import Entry, Tree
from kernelgate_engine.source.work_tree import STATUS, read_work_tree

if TYPE_CHECKING:
    from git import Git

_LIST = ("ls-tree", "-z", "-r", "--full-tree")
_DIFFER = ("diff-tree", "-z", "-r", "--no-renames", "--ignore-submodules=none")


class Repository:
    """One for each task, in `with`: its pipes to git cannot be shared by threads or a fork.

    `environment` is passed to git, and carries the credentials for fetching blobs.
    """

    def __init__(self, folder: Path | str, environment: Mapping[str, str] | None = None) -> None:
        self._folder = _clone_around(Path(folder))
        self.commands = GitCommands(self._folder, environment or {})
        self.blobs = GitBlobs(self.commands)
        self._commits: set[str] = set()
        self._trees: dict[str, Tree] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.commands.stop()
        self.blobs.stop()

    @property
    def git(self) -> Git:
        return self.commands.gitpython

    @property
    def work_folder(self) -> Path:
        if self.is_bare:
            raise KernelgateError(f"{self._folder} is a bare repository, with no work tree to use")
        return self._folder

    @cached_property
    def is_bare(self) -> bool:
        return self.commands.output("rev-parse", "--is-inside-work-tree").strip() != "true"

    def find_commit(self, revision: str) -> str | None:
        if "\0" in revision:
            return None
        options = ("--verify", "--quiet", "--end-of-options")
        found = self.commands.output("rev-parse", *options, f"{revision}^{{commit}}", may_fail=True).strip()
        return found if found.isalnum() else None  # A range gives two lines.

    def commit(self, revision: str) -> str:
        if revision in self._commits:
            return revision
        if found := self.find_commit(revision):
            self._commits.add(found)
            return found
        # If git refuses the whole clone, that is the better message.
        self.commands.output("rev-parse", "--git-dir")
        raise KernelgateError(f"unknown revision {revision!r}; check the name, or fetch it first")

    def merge_base(self, first: str, second: str) -> str | None:
        """Of two commit ids. None if they are unrelated, or the clone is too shallow to tell."""
        # git would walk the whole history for a commit that is dated before its parent.
        if first in self.commands.output("rev-parse", f"{second}^@", may_fail=True).split():
            return first
        found = self.commands.output("merge-base", "--end-of-options", first, second, may_fail=True)
        return found.strip() or None

    def start_listing(self, revision: str | None) -> None:
        """Sets git to what `tree` will ask of it, and does not wait."""
        if revision is None:
            self.commands.start(*STATUS)
        elif not self._trees:
            self.commands.start(*_LIST, self.commit(revision))

    def tree(self, revision: str | None) -> Tree:
        """The files of a revision or, for None, of the work tree with its uncommitted changes."""
        if revision is None:
            folder = self.work_folder
            committed = self.tree(head) if (head := self.find_commit("HEAD")) else Tree({}, self.blobs)
            return read_work_tree(self._fields(*STATUS), folder, committed)
        commit = self.commit(revision)
        if commit not in self._trees:
            self._trees[commit] = Tree(self._entries(commit), self.blobs, commit)
        return self._trees[commit]

    def merged(self, ancestor: Tree, ours: Tree, theirs: Tree) -> Tree | None:
        """The three-way merge, made without writing to the clone. None if git would report a conflict."""
        their_changes = theirs.changed_since(ancestor)
        our_changes = set(ours.changed_since(ancestor))
        contested = [
            path
            for path in their_changes
            if path in our_changes and ours.entries.get(path) != theirs.entries.get(path)
        ]
        # A work tree may have CRLF where git would commit LF.
        sides = [_with_plain_line_ends(side, contested) for side in (ours, ancestor, theirs)]
        merged = {path: self.merge_file(path, sides) for path in contested}
        if None in merged.values():
            return None
        return ours.with_files_of(theirs, their_changes).with_files(merged)

    def merge_file(self, path: str, sides: Iterable[Tree]) -> bytes | None:
        import tempfile

        with tempfile.TemporaryDirectory() as folder:
            files: list[Path] = []
            for side in sides:
                [(_, content)] = side.read_each([path])
                if not isinstance(content, bytes):
                    return None
                files.append(Path(folder, str(len(files))))
                files[-1].write_bytes(content)
            status, _, _ = self.git.merge_file(*files, with_extended_output=True, with_exceptions=False)
            return None if status else files[0].read_bytes()

    def _entries(self, commit: str) -> dict[str, Entry]:
        if not self._trees:
            rows = [row.split("\t", 1) for row in self._fields(*_LIST, commit)]
            return {path: Entry(head[:6], head[head.rfind(" ") + 1 :]) for head, path in rows}
        # A second revision differs from the first in a few files, so only those are listed.
        known, tree = next(iter(self._trees.items()))
        entries = dict(tree.entries)
        fields = self._fields(*_DIFFER, known, commit)
        for head, path in zip(fields, fields, strict=True):
            _, mode, _, object_id, status = head.split(" ")
            if status == "D":
                del entries[path]
            else:
                entries[path] = Entry(mode, object_id)
        return entries

    def _fields(self, *arguments: str) -> Iterator[str]:
        return iter(self.commands.output(*arguments).split("\0")[:-1])


def _clone_around(folder: Path) -> Path:
    """The top of its work tree, or the bare clone itself."""
    try:
        start = folder.expanduser().resolve(strict=True)
        for each in (start, *start.parents):
            is_bare = each.name != ".git" and all(
                (each / name).exists() for name in ("HEAD", "objects", "refs")
            )
            if is_bare or (each / ".git/HEAD").exists() or (each / ".git").is_file():
                return each
    except (FileNotFoundError, RuntimeError):
        raise KernelgateError(f"{folder} does not exist") from None
    except OSError as error:
        raise KernelgateError(f"cannot open {folder}: {error.strerror}") from None
    raise KernelgateError(f"{folder} is not in a git repository; name a clone with --repo")


def _with_plain_line_ends(tree: Tree, paths: list[str]) -> Tree:
    read = [(path, content) for path, content in tree.read_each(paths) if isinstance(content, bytes)]
    return tree.with_files({path: content.replace(b"\r\n", b"\n") for path, content in read})
