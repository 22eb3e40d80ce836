"""The lines of a pull request's diff, which are the only ones that GitHub lets a review comment on."""

import re
from collections.abc import Collection
from typing import Literal, NamedTuple

import git

from kernelgate_engine.source.blobs import remote_lacks
from kernelgate_engine.source.repository import Repository

_HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class DiffLine(NamedTuple):
    path: str
    side: Literal["LEFT", "RIGHT"]
    line: int


def lines_in_diff(
    repository: Repository, fork: str, head: str, wanted: Collection[DiffLine]
) -> set[DiffLine]:
    """Those of `wanted` that the diff shows. It comes from git, as the API lists only 3,000 files."""
    old, new = repository.tree(fork), repository.tree(head)
    paths = {each.path for each in wanted if old.object_id(each.path) != new.object_id(each.path)}
    origins = _origins(repository, fork, head) if any(p not in old or p not in new for p in paths) else {}
    paths -= set(origins.values())
    old.prefetch(origins.get(path, path) for path in paths)
    new.prefetch(paths)
    shown: dict[tuple[str, str], list[range]] = {}
    for path in paths:
        patch = _diff(repository, "--unified=3", fork, head, "--", path, origins.get(path, path))
        hunks = _HUNK.findall(patch)
        shown[path, "LEFT"] = [_lines(*hunk[:2]) for hunk in hunks]
        shown[path, "RIGHT"] = [_lines(*hunk[2:]) for hunk in hunks]
    return {each for each in wanted if any(each.line in lines for lines in shown.get(each[:2], []))}


def _origins(repository: Repository, fork: str, head: str) -> dict[str, str]:
    """The old path of each renamed file. GitHub shows only the edited lines of one."""
    try:
        fields = _diff(repository, "--name-status", "-z", "--diff-filter=R", fork, head).split(b"\0")
    except git.GitCommandError as error:
        if remote_lacks(error.stderr):  # It takes every added and removed file, and one is not to be had.
            return {}
        raise
    names = [field.decode(errors="surrogateescape") for field in fields]
    return dict(zip(names[2::3], names[1::3], strict=True))


def _diff(repository: Repository, *arguments: str) -> bytes:
    command = ["git", "--literal-pathspecs", "diff-tree", "-r", "--find-renames", *arguments]
    output: bytes = repository.git.execute(command, stdout_as_string=False)
    return output


def _lines(start: bytes, count: bytes) -> range:
    return range(int(start), int(start) + int(count or 1))
