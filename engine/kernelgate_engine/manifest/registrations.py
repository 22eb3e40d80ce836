"""A manifest by operator name. Each part is joined when it is first asked for, since a review needs few."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from functools import cached_property
from itertools import chain
from operator import attrgetter

import msgspec

from kernelgate_engine.manifest.records import (
    HashReference,
    Kernel,
    Manifest,
    Registrar,
    UndefinedRow,
    Unread,
)

_ORDER = attrgetter("provider", "domain", "op", "since", "type_token", "path", "line")


class Operator(msgspec.Struct, frozen=True):
    """The part of a manifest that bears one operator name, across providers and domains."""

    kernels: list[Kernel] = []
    inactive: list[Kernel] = []
    unlisted: list[Kernel] = []
    undefined: list[UndefinedRow] = []

    @property
    def registered(self) -> list[Kernel]:
        return self.kernels + self.inactive

    @property
    def is_empty(self) -> bool:
        return not (self.kernels or self.inactive or self.unlisted or self.undefined)


def by_operator(manifest: Manifest) -> dict[str, Operator]:
    found: defaultdict[str, Operator] = defaultdict(Operator)
    for kernel in manifest.kernels:
        found[kernel.op].kernels.append(kernel)
    for kernel in manifest.inactive:
        found[kernel.op].inactive.append(kernel)
    for kernel in manifest.unlisted:
        found[kernel.op].unlisted.append(kernel)
    for row in manifest.undefined:
        found[row.op].undefined.append(row)
    return dict(found)


class Group:
    """Definitions and rows that are joined together."""

    def __init__(self, inputs: object, gist: object, join: Callable[[], dict[str, Operator]]) -> None:
        """Equal `inputs` give equal results. An equal `gist` gives them but for their line numbers."""
        self.inputs = inputs
        self.gist = gist
        self._join = join

    @cached_property
    def operators(self) -> dict[str, Operator]:
        return self._join()


class Registrations:
    def __init__(
        self,
        groups: Mapping[str, list[Group]],
        claimed: Set[tuple[str, str]],
        hash_references: tuple[HashReference, ...],
        unread: tuple[Unread, ...],
        registrars: tuple[Registrar, ...],
    ) -> None:
        """`groups` has, by operator name, those that may hold its kernels."""
        self._groups = groups
        self.claimed = claimed
        """The domain and operator of every definition, listed or not."""
        self.hash_references = hash_references
        self.unread = unread
        self.registrars = registrars
        self._joined: dict[str, Operator] = {}

    @classmethod
    def of(cls, manifest: Manifest) -> Registrations:
        claimed = {(k.domain, k.op) for k in (*manifest.kernels, *manifest.inactive, *manifest.unlisted)}
        groups = {op: [Group(each, each, {op: each}.copy)] for op, each in by_operator(manifest).items()}
        return cls(groups, claimed, manifest.hash_references, manifest.unread, manifest.registrars)

    def operator(self, op: str) -> Operator:
        if op not in self._joined:
            parts = [group.operators[op] for group in self._groups.get(op, ()) if op in group.operators]
            self._joined[op] = _together(parts)
        return self._joined[op]

    def each_operator(self, ops: Iterable[str] | None = None) -> Iterator[tuple[str, Operator]]:
        """Those of `ops`, or of all, that the tree has."""
        for op in sorted(self._groups if ops is None else ops):
            if not (operator := self.operator(op)).is_empty:
                yield op, operator

    def kernels_mentioning(self, text: str) -> Iterator[Kernel]:
        """At least all those in a table that hold this string, such as a path or a provider's name."""
        wanted = text.encode()
        for op, groups in self._groups.items():
            if any(wanted in msgspec.msgpack.encode(group.inputs) for group in groups):
                yield from self.operator(op).registered

    def may_differ_from(self, other: Registrations) -> set[str]:
        """The names of the operators that may differ in more than line numbers."""
        ours, theirs = (
            {op: [group.gist for group in groups] for op, groups in side._groups.items()}
            for side in (self, other)
        )
        return {op for op in ours.keys() | theirs.keys() if ours.get(op) != theirs.get(op)}

    @cached_property
    def manifest(self) -> Manifest:
        groups = dict.fromkeys(chain.from_iterable(self._groups.values()))
        whole = _together([each for group in groups for each in group.operators.values()])
        kernels = tuple(whole.kernels), tuple(whole.inactive), tuple(whole.unlisted)
        return Manifest(*kernels, tuple(whole.undefined), self.hash_references, self.unread, self.registrars)


def _together(parts: list[Operator]) -> Operator:
    return Operator(
        sorted(chain.from_iterable([each.kernels for each in parts]), key=_ORDER),
        sorted(chain.from_iterable([each.inactive for each in parts]), key=_ORDER),
        sorted(chain.from_iterable([each.unlisted for each in parts]), key=_ORDER),
        [row for each in parts for row in each.undefined],
    )
