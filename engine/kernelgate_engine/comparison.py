"""Narrows a review to the operators on which its two sides can differ."""

from collections.abc import Iterable

from kernelgate_config.profiles import ONNX_RUNTIME
from kernelgate_engine.changes import changes_between, differing_ops
from kernelgate_engine.manifest.records import Unread
from kernelgate_engine.rules.framework import Comparison
from kernelgate_engine.snapshot import Snapshot


def compare(base: Snapshot, head: Snapshot) -> Comparison:
    changed_paths = frozenset(head.tree.changed_since(base.tree))
    ops = differing_ops(base, head)
    changes = changes_between(base, head, ops)
    # A change to a kernel also touches what is unread of the same operator, wherever that stands.
    altered = {(change.kernel.provider, change.kernel.op) for change in changes}
    unread = tuple(
        each
        for each in head.unread
        if is_touched(each, base.unread, changed_paths) or (each.provider, each.op) in altered
    )
    return Comparison(base, head, changed_paths, _scope(base, head, ops), changes, unread)


def is_touched(unread: Unread, known: Iterable[Unread], changed_paths: frozenset[str]) -> bool:
    return unread.path in changed_paths or _gist(unread) not in map(_gist, known)


def _scope(base: Snapshot, head: Snapshot, ops: set[str]) -> frozenset[str] | None:
    # What is unread decides which absences count, for any operator.
    if {*map(_gist, base.unread)} != {*map(_gist, head.unread)}:
        return None
    if head.profile.dialect == ONNX_RUNTIME.dialect:
        ops = ops | {op for _, op in head.schemas.changed_since(base.schemas)}
    return frozenset(ops)


def _gist(unread: Unread) -> tuple[str, ...]:
    return unread.path, unread.reason, unread.provider, unread.op
