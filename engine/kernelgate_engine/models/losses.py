"""The models that a change leaves without a kernel."""

from collections.abc import Iterable, Iterator

import msgspec
from msgspec.structs import replace

from kernelgate_engine.expected.hashes import CPU, keeps_hashes
from kernelgate_engine.expected.saved_hashes import SavedHashes
from kernelgate_engine.manifest.records import Constraint, Kernel, Place
from kernelgate_engine.models.lookup import Lookup, Support
from kernelgate_engine.models.records import Model, Node
from kernelgate_engine.rules.framework import Comparison
from kernelgate_engine.rules.framework.coverage import loss
from kernelgate_engine.rules.framework.matching import allowed_types, constraint_names, matched_schemas
from kernelgate_engine.schemas.records import Schema


class Loss(msgspec.Struct, frozen=True):
    provider: str
    node: Node
    support: Support


def narrowed_kernels(change: Comparison) -> list[Kernel]:
    """Those of the base's kernels for some of whose nodes the head has none."""
    return [
        old
        for each in change.changes
        if (old := each.old) and old in change.base.operator(old.op).kernels and _is_narrowed(change, old)
    ]


def ops_with_lost_hashes(change: Comparison) -> set[str]:
    is_quiet = (
        not change.changes
        and change.base.registrations.hash_references == change.head.registrations.hash_references
    )
    if is_quiet or not keeps_hashes(change.head.tree):
        return set()
    before, after = SavedHashes(change.base), SavedHashes(change.head)
    saved = (*before.kernels, *before.replacements)
    return {old.op for each in saved if not after.kernel_for(each) and (old := before.kernel_for(each))}


def is_left_to_cpu(change: Comparison, old: Kernel) -> bool:
    """Whatever nodes its provider no longer takes, the CPU does, so no model needs to be read."""
    heirs = _heirs(change, old, old.provider) + _heirs(change, old, CPU)
    for schema in matched_schemas(change.base, old):
        # The CPU may be particular about an argument that this kernel left open.
        bound = {each.name for each in old.constraints}
        open_ones = tuple(
            Constraint(name, tuple(allowed_types(schema, name) or ()), Place(old.path, old.line))
            for name in constraint_names(schema)
            if name not in bound
        )
        if not bound.issubset(constraint_names(schema)) or _loses(
            change, replace(old, constraints=old.constraints + open_ones), schema, heirs
        ):
            return False
    return True


def _is_narrowed(change: Comparison, old: Kernel) -> bool:
    heirs = _heirs(change, old, old.provider)
    return any(_loses(change, old, schema, heirs) for schema in matched_schemas(change.base, old))


def _heirs(change: Comparison, old: Kernel, provider: str) -> list[Kernel]:
    kernels = change.head.operator(old.op).kernels
    return [new for new in kernels if (new.provider, new.domain) == (provider, old.domain)]


def _loses(change: Comparison, old: Kernel, schema: Schema, heirs: list[Kernel]) -> bool:
    return bool(loss(old, schema, heirs, change.head.schemas.at(old.domain, old.op, schema.since) or schema))


class Losses:
    def __init__(self, change: Comparison, providers: set[str]) -> None:
        """Of the CPU, and of a build with each of these providers beside it."""
        self._base, self._head = Lookup(change.base), Lookup(change.head)
        self._providers = [CPU, *sorted(providers - {CPU})]
        self._after = change.head

    def between(self, before: Model, after: Model) -> Iterator[Loss]:
        """In the first build that could run all of the base's copy, and cannot run the head's as it did."""
        for provider in self._providers:
            now = list(_with_fallback(self._head, after, provider))
            if all(support.status == "kernel" for _, support in now):
                continue
            was = list(_with_fallback(self._base, before, provider))
            if not _runs(was) or self._has_another_home(after, provider):
                continue
            worked_round = {(node.op, support.status) for node, support in was}
            losses = [
                Loss(provider, node, support)
                for node, support in now
                if support.status == "none"
                or (
                    before == after
                    and support.status in ("cast", "function")
                    and (node.op, support.status) not in worked_round
                )
            ]
            if losses:
                yield from losses
                return

    def _has_another_home(self, model: Model, provider: str) -> bool:
        """A provider that is gone has no build left to break, so any other will do."""
        return not self._after.has_provider(provider) and any(
            _runs(_with_fallback(self._head, model, other)) for other in sorted(self._after.providers)
        )


def _runs(nodes: Iterable[tuple[Node, Support]]) -> bool:
    return all(support.status not in ("none", "unknown") for _, support in nodes)


def _with_fallback(lookup: Lookup, model: Model, provider: str) -> Iterator[tuple[Node, Support]]:
    """A node that a provider does not take goes to the CPU."""
    if provider == CPU:
        yield from lookup.each_node(model, CPU)
        return
    for (node, own), (_, cpu) in zip(
        lookup.each_node(model, provider), lookup.each_node(model, CPU), strict=True
    ):
        yield node, own if own.status in ("kernel", "unknown") or cpu.status == "none" else cpu
