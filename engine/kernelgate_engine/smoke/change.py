"""What a change means to the smoke checks. Light to import, since every review asks it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from kernelgate_config.errors import Incomplete
from kernelgate_config.policy import Policy
from kernelgate_config.profiles import Profile
from kernelgate_engine.cache import Cache
from kernelgate_engine.manifest.records import Kernel
from kernelgate_engine.snapshot import Snapshot
from kernelgate_engine.source.repository import Repository
from kernelgate_engine.source.tree import Tree

NATIVE_ENDINGS = (".c", ".cc", ".cpp", ".cxx", ".cu", ".cuh", ".h", ".hpp", ".inc", ".mm", ".S", ".asm")
NOT_IN_A_WHEEL = {
    "test",
    "tests",
    "samples",
    "example",
    "examples",
    "docs",
    "csharp",
    "java",
    "js",
    "objectivec",
}
PROVIDERS_THAT_RUN = ("CPUExecutionProvider", "cpu")
WORKFLOW_FOLDERS = (".github/workflows/", ".github/actions/")


@dataclass(frozen=True)
class Change:
    base: Tree
    """The merge base."""
    head: Tree
    profile: Profile
    policy: Policy
    cache: Cache

    @cached_property
    def paths(self) -> list[str]:
        return self.head.changed_since(self.base)

    @cached_property
    def native_paths(self) -> list[str]:
        """The changed C++ that a wheel is built from."""
        return [
            path
            for path in self.paths
            if path.endswith(NATIVE_ENDINGS) and NOT_IN_A_WHEEL.isdisjoint(path.split("/")[:-1])
        ]

    @cached_property
    def edited_workflows(self) -> list[str]:
        """Changed files that may decide what the artifact holds."""
        named = self.policy.smoke.workflow
        if not named:
            return [path for path in self.paths if path.startswith(WORKFLOW_FOLDERS)]
        return [path for path in self.paths if path in (named, WORKFLOW_FOLDERS[0] + named)]

    @cached_property
    def touched_kernels(self) -> list[Kernel]:
        """The head's kernels that are new or registered differently, or whose source or header is edited."""
        if not self.native_paths:
            return []
        base, head = (
            Snapshot(tree, self.policy, self.cache, self.profile) for tree in (self.base, self.head)
        )
        edited = {_unit(path) for path in self.native_paths}
        known = {(kernel.hash, kernel.until) for kernel in base.manifest.kernels}
        return [
            kernel
            for kernel in head.manifest.kernels
            if _unit(kernel.path) in edited or (kernel.hash, kernel.until) not in known
        ]


def read_change(repository: Repository, base: str, head: str | None, cache: Cache) -> Change:
    """The policy is that of `base`. A `head` of None is the work tree."""
    if head is None and repository.is_bare:
        head = "HEAD"
    target = Snapshot.of(repository, base, cache)
    ancestor = repository.merge_base(repository.commit(base), repository.commit(head or "HEAD"))
    if ancestor is None:
        raise Incomplete(
            f"{base} and {head or 'HEAD'} have no common ancestor here; if the clone is shallow, deepen it"
        )
    return Change(repository.tree(ancestor), repository.tree(head), target.profile, target.policy, cache)


def _unit(path: str) -> str:
    """One name for `pad.cc`, `pad.h` and `pad_impl.cu`."""
    return str(PurePosixPath(path).with_suffix("")).removesuffix("_impl").removesuffix("-inl")
