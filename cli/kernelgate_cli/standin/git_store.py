"""The bare repository behind one of the stand-in's."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from kernelgate_cli.standin.refusal import Refused
from kernelgate_engine.source.tree import Entry

Files = Mapping[str, str | bytes | Entry | None]
"""By path: the content, an object that git has, or None to remove the file."""


class FileChange(NamedTuple):
    status: str
    old_path: str
    path: str
    blobs: tuple[str, str]


class Hunk(NamedTuple):
    old: range
    new: range


_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_SCRATCH = "refs/scratch/last"
_CONFIG = """[core]
repositoryformatversion = 0
bare = true
[uploadpack]
allowFilter = true
allowAnySHA1InWant = true
hideRefs = refs/scratch
[pack]
window = 0
compression = 1
"""


class GitStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.gone: set[str] = set()
        """Commits that were amended away, and can no longer be fetched."""
        self._promisor_url = ""
        for part in ("objects/info", "objects/pack", "refs"):
            (folder / part).mkdir(parents=True)
        (folder / "HEAD").write_text("ref: refs/heads/main\n")
        (folder / "config").write_text(_CONFIG)

    def borrow(self, clone: Path) -> None:
        """Uses a clone's objects where they lie, and takes its branches unless it is shallow."""

        def ask(*arguments: str) -> str:
            return os.fsdecode(_git("-C", str(clone), *arguments).stdout).rstrip("\n")

        source = (clone / ask("rev-parse", "--git-common-dir")).resolve()
        (self.folder / "objects/info/alternates").write_bytes(os.fsencode(source / "objects") + b"\n")
        if promisors := ask("config", "--get-regexp", r"^remote\..*\.promisor$", "true"):
            self._promisor_url = ask("remote", "get-url", promisors.split()[0].partition(".")[2][:-9])
        # GitHub is never shallow, and git 2.39 fetches without end from a shallow, blobless remote.
        if ask("rev-parse", "--is-shallow-repository") == "true":
            return
        branches = ask("for-each-ref", "--format=%(objectname) %(refname)%0a", "refs/heads")
        (self.folder / "packed-refs").write_bytes(os.fsencode(branches.replace("\n\n", "\n") + "\n").lstrip())

    def obtain(self, object_ids: Iterable[str]) -> None:
        """What a borrowed blobless clone lacks comes from that clone's remote."""
        if not self._promisor_url:
            return
        found = self.text("cat-file", "--batch-check", feed="\n".join(object_ids).encode())
        if missing := re.findall(r"^(?!0{40})(\w+) missing$", found, re.MULTILINE):
            settings = (
                f"remote.source.url={self._promisor_url}",
                "remote.source.promisor=true",
                "remote.source.partialclonefilter=blob:none",
                "fetch.negotiationAlgorithm=noop",
                "maintenance.auto=false",
            )
            options = [word for setting in settings for word in ("-c", setting)]
            self.run(*options, "fetch", "--no-tags", "--stdin", "source", feed="\n".join(missing).encode())

    def run(
        self, *arguments: str, feed: bytes = b"", **environment: str
    ) -> subprocess.CompletedProcess[bytes]:
        return _git(f"--git-dir={self.folder}", "--literal-pathspecs", *arguments, feed=feed, **environment)

    def text(self, *arguments: str, feed: bytes = b"", **environment: str) -> str:
        done = self.run(*arguments, feed=feed, **environment)
        if done.returncode:
            raise Refused(422, done.stderr.decode(errors="replace").partition("\n")[0])
        return done.stdout.decode(errors="replace").rstrip("\n")

    def find(self, revision: str, kind: str = "commit") -> str | None:
        done = self.run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{{kind}}}")
        found = done.stdout.decode().strip()
        return found if found and found not in self.gone else None

    def branches(self) -> dict[str, str]:
        rows = self.text("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
        return dict(row.split(" ") for row in rows.split("\n") if row)

    def read(self, revision: str, path: str) -> bytes | None:
        done = self.run("cat-file", "blob", f"{revision}:{path}")
        return None if done.returncode else done.stdout

    def paths(self, revision: str) -> list[str]:
        return self.text("ls-tree", "-rz", "--name-only", revision).split("\0")[:-1]

    def merge_base(self, first: str, second: str) -> str:
        return self.text("merge-base", first, second)

    def is_ancestor(self, older: str, newer: str) -> bool:
        return not self.run("merge-base", "--is-ancestor", older, newer).returncode

    def commits(self, base: str, head: str) -> list[str]:
        return self.text("rev-list", "--reverse", "--topo-order", head, f"^{base}").split()

    def commit(
        self, files: Files, parents: Sequence[str], message: str, author: str, tree: str | None = None
    ) -> str:
        """`files` go on top of `tree`, or else of the first parent's."""
        email = f"{author}@users.noreply.invalid"
        stream = [
            f"reset {_SCRATCH}\ncommit {_SCRATCH}\nmark :1\n".encode(),
            f"committer {author} <{email}> {int(time.time())} +0000\n".encode(),
            _data(message.encode()),
            *(f"{'merge' if n else 'from'} {parent}\n".encode() for n, parent in enumerate(parents)),
            f'M 040000 {tree} ""\n'.encode() if tree else b"",
            *(_file_command(path, content) for path, content in files.items()),
            b"\nget-mark :1\n",
        ]
        return self.text("fast-import", "--quiet", "--force", feed=b"".join(stream))

    def applied(self, old: str, new: str, onto: str) -> str:
        """The tree of `onto` with the change from `old` to `new`."""
        if onto == old:
            return self.text("rev-parse", f"{new}^{{tree}}")
        self.changes(old, new)
        patch = self.run("diff-tree", "--patch", "--binary", "--full-index", old, new).stdout
        with tempfile.TemporaryDirectory() as folder:
            index = f"{folder}/index"
            self.text("read-tree", onto, GIT_INDEX_FILE=index)
            if patch and self.run("apply", "--cached", "--3way", feed=patch, GIT_INDEX_FILE=index).returncode:
                raise Refused(405, "Pull Request is not mergeable")
            return self.text("write-tree", "--missing-ok", GIT_INDEX_FILE=index)

    def changes(self, old: str, new: str) -> list[FileChange]:
        plain = self._changes(old, new, "--no-renames")
        self.obtain(blob for change in plain for blob in change.blobs)
        if {"A", "D"} <= {change.status for change in plain}:
            # Telling renames takes the contents, which a borrowed clone may lack.
            return self._changes(old, new, "--find-renames") or plain
        return plain

    def patch(self, old: str, new: str, change: FileChange, context: int = 3) -> str:
        done = self.run("diff-tree", "-M", f"-U{context}", old, new, "--", change.old_path, change.path)
        _, start, rest = done.stdout.decode(errors="replace").partition("\n@@")
        return (start + rest).strip("\n")

    def line_counts(self, old: str, new: str) -> tuple[int, int]:
        summary = self.run("diff-tree", "-M", "--shortstat", old, new, LC_ALL="C").stdout.decode()
        counts = {sign: int(count) for count, sign in re.findall(r"(\d+) \w+\((.)\)", summary)}
        return counts.get("+", 0), counts.get("-", 0)

    def _changes(self, old: str, new: str, renames: str) -> list[FileChange]:
        done = self.run("diff-tree", "-r", "-z", renames, old, new)
        fields = iter([] if done.returncode else os.fsdecode(done.stdout).split("\0")[:-1])
        changes = []
        for head in fields:
            _, _, before, after, status = head.split()
            path = next(fields)
            changes.append(
                FileChange(status[0], path, next(fields) if status[0] == "R" else path, (before, after))
            )
        return changes


def hunks(patch: str) -> list[Hunk]:
    def lines(start: str, count: str) -> range:
        # An empty side is named by the line before it.
        first = int(start) + (count == "0")
        return range(first, first + int(count or 1))

    return [Hunk(lines(*found[:2]), lines(*found[2:])) for found in _HUNK.findall(patch)]


def _git(*arguments: str, feed: bytes = b"", **extra: str) -> subprocess.CompletedProcess[bytes]:
    # Inside a git hook, these variables would point every command at the user's clone.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return subprocess.run(["git", *arguments], input=feed, capture_output=True, env=environment | extra)


def _data(content: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(content), content)


def _file_command(path: str, content: str | bytes | Entry | None) -> bytes:
    quoted = b'"%b"' % re.sub(rb'(["\\])', rb"\\\1", os.fsencode(path)).replace(b"\n", b"\\n")
    if content is None:
        return b"D %b\n" % quoted
    if isinstance(content, Entry):
        return b"M %b %b %b\n" % (content.mode.encode(), content.object_id.encode(), quoted)
    return b"M 100644 inline %b\n%b" % (
        quoted,
        _data(content.encode() if isinstance(content, str) else content),
    )
