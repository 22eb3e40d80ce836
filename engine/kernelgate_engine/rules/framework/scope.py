"""What a rule is given to look at."""

from collections.abc import Iterator
from typing import Self

import msgspec

from kernelgate_engine.manifest.records import Kernel, Unread
from kernelgate_engine.manifest.registrations import Operator
from kernelgate_engine.report.records import Change
from kernelgate_engine.snapshot import Snapshot


class Scope(msgspec.Struct, frozen=True):
    """One revision, and the part of it in which findings can differ from the other side of a review."""

    snapshot: Snapshot
    ops: frozenset[str] | None = None
    """None for every operator."""
    other: Snapshot | None = None
    changed_paths: frozenset[str] | None = None

    def includes(self, op: str) -> bool:
        return self.ops is None or op in self.ops

    def touches(self, *prefixes: str) -> bool:
        return self.changed_paths is None or any(path.startswith(prefixes) for path in self.changed_paths)

    def widened(self) -> Self:
        return msgspec.structs.replace(self, ops=None)

    def operators(self) -> Iterator[Operator]:
        return (operator for _, operator in self.snapshot.registrations.each_operator(self.ops))

    def kernels(self) -> Iterator[Kernel]:
        """Those in a table, active or not."""
        return (kernel for operator in self.operators() for kernel in operator.registered)


class Comparison(msgspec.Struct, frozen=True):
    base: Snapshot
    head: Snapshot
    changed_paths: frozenset[str]
    ops: frozenset[str] | None
    changes: tuple[Change, ...]
    unread: tuple[Unread, ...]
    """What could not be read at the head, where the change touches it."""
    isolated: bool = True
    """Models may be parsed only in the sandbox."""

    def may_hide(self, provider: str, op: str) -> bool:
        """A kernel that the head seems to have lost may be in what could not be read."""
        return any(self.head.may_register(unread, provider, op) for unread in self.unread)

    def scopes(self) -> tuple[Scope, Scope]:
        return (
            Scope(self.base, self.ops, self.head, self.changed_paths),
            Scope(self.head, self.ops, self.base, self.changed_paths),
        )
