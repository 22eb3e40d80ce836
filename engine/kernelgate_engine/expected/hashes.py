"""ONNX Runtime's expected hashes, held against the kernels."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import zip_longest

import msgspec

from kernelgate_engine.changes import identity
from kernelgate_engine.expected.hash_file import Entry, HashFile, Row, parse_hash_file
from kernelgate_engine.expected.saved_text import read_saved
from kernelgate_engine.manifest.records import Kernel
from kernelgate_engine.snapshot import Snapshot
from kernelgate_engine.source.tree import Tree

CPU = "CPUExecutionProvider"
FOLDER = "onnxruntime/test/testdata/kernel_def_hashes/"

_TEST = "onnxruntime/test/providers/kernel_def_hash_test.cc"
_BUILDER = "onnxruntime/core/framework/kernel_def_builder.cc"
_ONNX, _ML, _OPTIONAL, _CONTRIB, _NCHWC, _TRAINING = _USUAL_FILES = tuple(
    f"{FOLDER}{name}.cpu.json"
    for name in ("onnx", "onnx.ml", "onnx.optional_type_ops", "contrib", "contrib.nchwc", "training_ops")
)


def keeps_hashes(tree: Tree) -> bool:
    return _TEST in tree or any(path in tree for path in _USUAL_FILES)


def are_retired(base: Tree, head: Tree) -> bool:
    """The change removes hashing from the runtime itself, as ONNX Runtime did in 2022-09."""
    if keeps_hashes(head):
        return False
    before, after = (_BUILDER in tree and "CalculateHash" in tree.text(_BUILDER) for tree in (base, head))
    return before and not after


def is_hash_file(path: str) -> bool:
    return path.startswith(FOLDER) and path.endswith(".json")


def entry_of(kernel: Kernel) -> Entry:
    return Entry(f"{kernel.op} {kernel.domain} {kernel.provider}", kernel.hash)


class Difference(msgspec.Struct, frozen=True):
    """A kernel that has no entry, an entry that has no kernel, or one that should take the other's place."""

    file: HashFile
    stale: Row | None
    kernel: Kernel | None


class ExpectedHashes:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        paths = snapshot.tree.paths(FOLDER, ".json")
        snapshot.tree.prefetch(paths)
        self.files = {path: parse_hash_file(read_saved(snapshot.tree, path)) for path in paths}
        self.entries = {row.entry: file for file in self.files.values() for row in file.rows}
        self.providers = {CPU, *(entry.provider for entry in self.entries)}

    def file(self, path: str) -> HashFile:
        return self.files.get(path) or parse_hash_file(read_saved(self._snapshot.tree, path))

    def differences(
        self, ops: frozenset[str] | None = None, other: Snapshot | None = None
    ) -> list[Difference]:
        """`other` is a revision in which a stale entry may still have its kernel."""
        rows: defaultdict[str, list[tuple[HashFile, Row]]] = defaultdict(list)
        for file in self.files.values():
            for row in file.rows:
                rows[row.entry.op].append((file, row))
        chosen = rows.keys() | self._snapshot.operators.keys() if ops is None else ops
        return [difference for op in sorted(chosen) for difference in self._of_operator(op, rows[op], other)]

    def regenerated(self) -> dict[str, bytes]:
        by_path: dict[str, list[Difference]] = {path: [] for path, file in self.files.items() if file.damage}
        for difference in self.differences():
            by_path.setdefault(difference.file.saved.path, []).append(difference)
        return {
            path: self.file(path).edited(
                {
                    each.stale: entry_of(each.kernel) if each.kernel else None
                    for each in differences
                    if each.stale
                },
                [entry_of(each.kernel) for each in differences if each.kernel and not each.stale],
            )
            for path, differences in by_path.items()
        }

    def _of_operator(
        self, op: str, rows: list[tuple[HashFile, Row]], other: Snapshot | None
    ) -> Iterator[Difference]:
        operator = self._snapshot.operator(op)
        missing = {
            entry_of(kernel): kernel for kernel in operator.kernels if kernel.provider in self.providers
        }
        inactive = set(map(entry_of, operator.inactive))
        stale = []
        for file, row in rows:
            # A file for another build, such as ARM's, names kernels that this build leaves out.
            is_foreign = file.saved.path not in _USUAL_FILES and row.entry in inactive
            if not missing.pop(row.entry, None) and not is_foreign:
                stale.append((file, row))
        unpaired: defaultdict[tuple[str, str], tuple[list[Row], list[Kernel]]] = defaultdict(lambda: ([], []))
        for file, row in stale:
            if heir := self._heir(row.entry, missing, other):
                yield Difference(file, row, missing.pop(heir))
            else:
                unpaired[file.saved.path, row.entry.name][0].append(row)
        for entry, kernel in missing.items():
            unpaired[self._home(kernel), entry.name][1].append(kernel)
        for (path, _), (old, new) in unpaired.items():
            yield from (Difference(self.file(path), *pair) for pair in zip_longest(old, new))

    def _heir(self, stale: Entry, missing: dict[Entry, Kernel], other: Snapshot | None) -> Entry | None:
        references = self._snapshot.registrations.hash_references
        targets = {each.hash for each in references if each.replaces == stale.hash}
        earlier = other.operator(stale.op).kernels if other else []
        owners = {identity(kernel) for kernel in earlier if kernel.hash == stale.hash}
        heirs = (
            entry for entry, kernel in missing.items() if entry.hash in targets or identity(kernel) in owners
        )
        return next(heirs, None)

    def _home(self, kernel: Kernel) -> str:
        """Each file belongs to a build option, so a kernel goes with those that the same option enables."""
        if known := self._homes.get(_enabler(kernel)):
            return known
        if kernel.provider != CPU:
            return next(
                file.saved.path for each, file in self.entries.items() if each.provider == kernel.provider
            )
        if kernel.training:
            return _TRAINING
        if kernel.domain == "com.microsoft.nchwc":
            return _NCHWC
        if any("contrib_ops" in row.path.split("/") for row in kernel.listings):
            return _CONTRIB
        if kernel.domain == "ai.onnx.ml":
            return _ML
        return _OPTIONAL if "DISABLE_OPTIONAL_TYPE" in kernel.condition else _ONNX

    @cached_property
    def _homes(self) -> dict[object, str]:
        paths: defaultdict[object, list[str]] = defaultdict(list)
        for kernel in self._snapshot.manifest.kernels:
            if kernel.provider in self.providers and (file := self.entries.get(entry_of(kernel))):
                paths[_enabler(kernel)].append(file.saved.path)
        return {enabler: max(sorted(set(found)), key=found.count) for enabler, found in paths.items()}


def _enabler(kernel: Kernel) -> object:
    folders = tuple(posixpath.dirname(row.path) for row in kernel.listings)
    return kernel.provider, kernel.domain, kernel.condition, folders
