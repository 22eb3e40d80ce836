"""The kernels that a change adds, alters and removes."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest

from msgspec.structs import replace

from kernelgate_engine.manifest.records import Kernel
from kernelgate_engine.manifest.registrations import Operator
from kernelgate_engine.report.records import Change
from kernelgate_engine.snapshot import Snapshot

Identity = tuple[str, str, str, int, str]


def identity(kernel: Kernel) -> Identity:
    """What stays the same when a kernel is moved, given more types, or closed at an opset."""
    return kernel.provider, kernel.domain, kernel.op, kernel.since, kernel.type_token


def differing_ops(base: Snapshot, head: Snapshot) -> set[str]:
    """The operators whose registrations differ in more than their line numbers."""
    return {
        op
        for op in head.registrations.may_differ_from(base.registrations)
        if (old := base.operator(op)) != (new := head.operator(op)) and _content(old) != _content(new)
    }


def changes_between(base: Snapshot, head: Snapshot, ops: set[str] | None = None) -> tuple[Change, ...]:
    changes = [
        change
        for op in (differing_ops(base, head) if ops is None else ops)
        for change in _changes(base.operator(op), head.operator(op))
    ]
    return tuple(sorted(changes, key=lambda change: identity(change.kernel)))


def _changes(base: Operator, head: Operator) -> Iterator[Change]:
    # One identity can stand for several kernels, under `#if` and `#else` or in DirectML's table.
    before, after = _by_identity(base), _by_identity(head)
    for key in before.keys() | after.keys():
        gone = [kernel for behaviour, kernel in before[key].items() if behaviour not in after[key]]
        come = [kernel for behaviour, kernel in after[key].items() if behaviour not in before[key]]
        for old, new in zip_longest(gone, come):
            yield Change("changed" if old and new else "added" if new else "removed", old, new)


def _by_identity(operator: Operator) -> defaultdict[Identity, dict[object, Kernel]]:
    found: defaultdict[Identity, dict[object, Kernel]] = defaultdict(dict)
    for active, kernels in ((True, operator.kernels), (False, operator.inactive)):
        for kernel in kernels:
            found[identity(kernel)][active, _behaviour(kernel)] = kernel
    return found


def _behaviour(kernel: Kernel) -> tuple[object, ...]:
    return (
        kernel.until,
        kernel.hash,
        kernel.alias_of,
        tuple([(constraint.name, constraint.types) for constraint in kernel.constraints]),
        frozenset((index.method, index.side, index.index) for index in kernel.indices),
    )


def _content(operator: Operator) -> object:
    return (
        [
            [kernel.without_lines() for kernel in kernels]
            for kernels in (operator.kernels, operator.inactive, operator.unlisted)
        ],
        [replace(row, listing=replace(row.listing, line=0)) for row in operator.undefined],
    )
