"""The expected files of a tree, as they should be."""

from collections.abc import Iterable

from kernelgate_config.errors import Incomplete
from kernelgate_config.profiles import ONNX_RUNTIME
from kernelgate_engine.expected import table, table_build
from kernelgate_engine.expected.builds import with_own_flags
from kernelgate_engine.expected.hashes import ExpectedHashes, is_hash_file, keeps_hashes
from kernelgate_engine.expected.lock import is_lock_file, lock_paths, regenerated_lock
from kernelgate_engine.policy import POLICY_PATHS
from kernelgate_engine.report.wording import counted
from kernelgate_engine.snapshot import Snapshot
from kernelgate_engine.source.tree import Tree

_SHOWN_UNREAD = 10


def is_expected_file(path: str) -> bool:
    return path == table.PATH or is_hash_file(path) or is_lock_file(path)


def has_expected_files(tree: Tree) -> bool:
    return table.PATH in tree or keeps_hashes(tree) or bool(lock_paths(tree))


def regenerated(snapshot: Snapshot) -> dict[str, bytes | None]:
    """The files that are out of date, with their new content or None to remove one. Nothing is written."""
    snapshot = with_own_flags(snapshot)
    snapshot.require_kernels()
    files: dict[str, bytes | None] = {}
    if lock_paths(snapshot.tree):
        files |= _lock(snapshot)
    if keeps_hashes(snapshot.tree):
        hashes = ExpectedHashes(snapshot)
        _require_read(snapshot, hashes.providers)
        files |= hashes.regenerated()
    if kernel_table := _kept_table(snapshot):
        build = kernel_table.build()
        _require_read(build, kernel_table.providers)
        files[table.PATH] = kernel_table.regenerated(build)
    return _differing(files, snapshot.tree)


def first_files(snapshot: Snapshot) -> dict[str, bytes | None]:
    """A lock, and a policy unless the tree has one."""
    from kernelgate_config.policy.starter import starter_policy

    snapshot.require_kernels()
    has_policy = any(path in snapshot.tree for path in POLICY_PATHS)
    policy = {} if has_policy else {POLICY_PATHS[0]: starter_policy().encode()}
    return _differing({**policy, **_lock(snapshot)}, snapshot.tree)


def _differing(files: dict[str, bytes | None], tree: Tree) -> dict[str, bytes | None]:
    return {
        path: new for path, new in sorted(files.items()) if new != (tree.read(path) if path in tree else None)
    }


def _lock(snapshot: Snapshot) -> dict[str, bytes | None]:
    _require_read(snapshot, None)
    return regenerated_lock(snapshot)


def _kept_table(snapshot: Snapshot) -> table.KernelTable | None:
    tree = snapshot.tree
    if (
        snapshot.profile.dialect != ONNX_RUNTIME.dialect
        or snapshot.policy.rules.get("kernel-doc-outdated") == "off"
    ):
        return None
    if table.PATH not in tree and table_build.generated_introduction(tree) is None:
        return None
    kernel_table = table.KernelTable(snapshot)
    return None if kernel_table.has_old_form else kernel_table


def _require_read(snapshot: Snapshot, providers: Iterable[str] | None) -> None:
    """Of these providers, or of all. A file written without what is unread would silently lose its rows."""
    unread = [
        f"  {each.path}:{each.line}: {each.reason}"
        for each in snapshot.unread
        if providers is None or any(snapshot.may_register(each, provider, each.op) for provider in providers)
    ]
    if unread:
        problem = f"no file was written, since {counted(len(unread), 'registration')} could not be read:"
        more = ["  `kernelgate manifest` lists the rest."] if len(unread) > _SHOWN_UNREAD else []
        raise Incomplete("\n".join([problem, *unread[:_SHOWN_UNREAD], *more]))
