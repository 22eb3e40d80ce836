"""A git clone, opened for reading: bare, shallow and blobless ones too."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Self

import git

from kernelgate_config.errors import KernelgateError
from kernelgate_engine.source.blobs import GitBlobs
from kernelgate_engine.source.tree import Entry, Tree
from kernelgate_engine.source.work_tree import read_work_tree


class Repository:
    """One for each task, in `with`: GitPython returns wrong blobs when shared by threads or a fork.

    `environment` is passed to git, and carries the credentials for fetching blobs.
    """

    def __init__(self, folder: Path | str, environment: Mapping[str, str] | None = None) -> None:
        try:
            self._repo = git.Repo(folder, search_parent_directories=True, expand_vars=False)
        except git.NoSuchPathError:
            raise KernelgateError(f"{folder} does not exist") from None
        except git.InvalidGitRepositoryError:
            raise KernelgateError(f"{folder} is not in a git repository; name a clone with --repo") from None
        self.git = self._repo.git
        self.git.update_environment(GIT_TERMINAL_PROMPT="0", GIT_OPTIONAL_LOCKS="0", **(environment or {}))
        self.blobs = GitBlobs(self.git)
        self._commits: set[str] = set()
        self._trees: dict[str, Tree] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.git.clear_cache()

    @cached_property
    def work_folder(self) -> Path:
        if self._repo.working_tree_dir is None:
            raise KernelgateError(f"{self._repo.git_dir} is a bare repository, with no work tree to use")
        return Path(self._repo.working_tree_dir)

    @property
    def is_bare(self) -> bool:
        return self._repo.working_tree_dir is None

    def find_commit(self, revision: str) -> str | None:
        if "\0" in revision:
            return None
        found: str = self.git.rev_parse(
            "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}", with_exceptions=False
        )
        return found if found.isalnum() else None  # A range gives two lines.

    def commit(self, revision: str) -> str:
        if revision in self._commits:
            return revision
        if found := self.find_commit(revision):
            self._commits.add(found)
            return found
        self.git.rev_parse("--git-dir")  # If git refuses the whole clone, that is the better message.
        raise KernelgateError(f"unknown revision {revision!r}; check the name, or fetch it first")

    def merge_base(self, first: str, second: str) -> str | None:
        """Of two commit ids. None if they are unrelated, or the clone is too shallow to tell."""
        # git would walk the whole history for a commit that is dated before its parent.
        if first in self.git.rev_parse(f"{second}^@", with_exceptions=False).split():
            return first
        found: str = self.git.merge_base("--end-of-options", first, second, with_exceptions=False)
        return found or None

    def tree(self, revision: str | None) -> Tree:
        """The files of a revision or, for None, of the work tree with its uncommitted changes."""
        if revision is None:
            committed = self.tree(head) if (head := self.find_commit("HEAD")) else Tree({}, self.blobs)
            return read_work_tree(self.git, self.work_folder, committed)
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
            rows = [row.split("\t", 1) for row in self._fields("ls-tree", "-r", "--full-tree", commit)]
            return {path: Entry(head[:6], head[head.rfind(" ") + 1 :]) for head, path in rows}
        # A second revision differs from the first in a few files, so only those are listed.
        known, tree = next(iter(self._trees.items()))
        entries = dict(tree.entries)
        fields = self._fields("diff-tree", "-r", "--no-renames", "--ignore-submodules=none", known, commit)
        for head, path in zip(fields, fields, strict=True):
            _, mode, _, object_id, status = head.split(" ")
            if status == "D":
                del entries[path]
            else:
                entries[path] = Entry(mode, object_id)
        return entries

    def _fields(self, command: str, *arguments: str) -> Iterator[str]:
        try:
            output = self.git.execute(["git", command, "-z", *arguments], stdout_as_string=False)
        except git.GitCommandError as error:
            raise KernelgateError(f"git cannot read {arguments[-1]}: {str(error.stderr).strip()}") from None
        return iter(os.fsdecode(output).split("\0")[:-1])


def _with_plain_line_ends(tree: Tree, paths: list[str]) -> Tree:
    read = [(path, content) for path, content in tree.read_each(paths) if isinstance(content, bytes)]
    return tree.with_files({path: content.replace(b"\r\n", b"\n") for path, content in read})
