import re
from collections.abc import Iterator

from kernelgate_config.profiles import MXNET, ONNX_RUNTIME
from kernelgate_engine.changes import identity
from kernelgate_engine.cpp.program import COMPILED, INCLUDED
from kernelgate_engine.manifest.records import Kernel, Place, Registrar, Unread
from kernelgate_engine.report.records import Cause, Change, Finding
from kernelgate_engine.report.wording import listed, provider_name, schema_names, type_names
from kernelgate_engine.rules.framework import Comparison, Rule
from kernelgate_engine.rules.framework.coverage import Loss, loss
from kernelgate_engine.rules.framework.matching import (
    are_twin_domains,
    matched_schemas,
    schema_doubt,
    takes_a_valid_node,
)
from kernelgate_engine.schemas.records import Schema

Losses = list[tuple[Schema, Loss]]


def compare(comparison: Comparison) -> Iterator[Finding | Unread]:
    if comparison.head.profile.dialect == MXNET.dialect:
        from kernelgate_engine.rules.mxnet.removals import removals

        yield from removals(comparison, rule)
        return
    yield from _no_longer_called(comparison)
    for change in comparison.changes:
        if (old := change.old) and not comparison.may_hide(old.provider, old.op):
            if doubt := schema_doubt(comparison.base, old):
                yield doubt
            else:
                yield from _judge(comparison, change, old)


def _no_longer_called(comparison: Comparison) -> Iterator[Finding]:
    head = comparison.head
    called = {(each.path, each.function) for each in comparison.base.manifest.registrars if each.is_called}
    for each in head.manifest.registrars:
        if each.is_called or (each.path, each.function) not in called or _may_be_called(comparison, each):
            continue
        line = head.tree.text(each.path).partition(f"{each.function}(")[0].count("\n") + 1
        message = (
            f"Nothing calls `{each.function}` any more, so its kernels are not registered. "
            "Call it again, or remove it if the loss is meant."
        )
        yield rule.at(Place(each.path, line), message, key=f"{each.path} {each.function}")


def _may_be_called(comparison: Comparison, registrar: Registrar) -> bool:
    """The change may have moved the call out of the reader's sight, or made it through a pointer."""
    use = re.compile(rf"^(?!\s*(?://|/?\*|[\w:]*Status\b|void\b|static\b)).*\b{registrar.function}\b", re.M)
    tree = comparison.head.tree
    sources = [
        path for path in comparison.changed_paths if path in tree and path.endswith(COMPILED + INCLUDED)
    ]
    return any(use.search(tree.text(path)) for path in sources)


def _judge(comparison: Comparison, change: Change, old: Kernel) -> Iterator[Finding]:
    after = comparison.head.operator(old.op)
    was_built = old in comparison.base.operator(old.op).kernels
    if losses := _losses(comparison, old, after.registered):
        # Separate lists for two constraints claim every pair, although few kernels implement them all.
        is_sure = any(each.whole_version or each.types for _, each in losses)
        place = _place(comparison, change, old, losses)
        yield rule.about(
            old,
            f"{provider_name(old.provider)} no longer runs {_lost(losses)}. Such models fall back to "
            "another provider, or fail to load. Keep a kernel for them, unless the loss is meant.",
            place=place,
            severity="error" if was_built and is_sure and not old.training else "warning",
            at_base=place is None,
            cause=None if place else _provider_removal(comparison, old),
        )
    elif was_built and (losses := _losses(comparison, old, after.kernels)):
        gated = change.new or next(each for each in after.inactive if each.provider == old.provider)
        yield rule.about(
            old,
            f"{provider_name(old.provider)} now runs {_lost(losses)} only in builds with "
            f"`{gated.condition}`.",
            place=Place(gated.path, gated.line),
            severity="warning",
        )


def _losses(comparison: Comparison, old: Kernel, kernels: list[Kernel]) -> Losses:
    heirs = [each for each in kernels if _may_inherit(comparison, old, each)]
    now = {schema.since: schema for schema in matched_schemas(comparison.head, old)}
    return [
        (schema, lost)
        for schema in matched_schemas(comparison.base, old)
        if takes_a_valid_node(old, schema)
        and (lost := loss(old, schema, heirs, now.get(schema.since, schema)))
    ]


def _may_inherit(comparison: Comparison, old: Kernel, kernel: Kernel) -> bool:
    """A kernel may move to the other layout. One that was there all along is no replacement."""
    if kernel.provider != old.provider or kernel.domain == old.domain:
        return kernel.provider == old.provider
    before = comparison.base.operator(old.op).registered
    return are_twin_domains(old.domain, kernel.domain) and identity(kernel) not in map(identity, before)


def _lost(losses: Losses) -> str:
    schemas_by_types: dict[str, list[Schema]] = {}
    for schema, lost in losses:
        types = [f"{type_names(sorted(types))} for `{name}`" for name, types in lost.types.items()]
        what = "" if lost.whole_version else f" with {listed(types) or 'some combinations of types'}"
        schemas_by_types.setdefault(what, []).append(schema)
    return listed(schema_names(schemas) + what for what, schemas in schemas_by_types.items())


def _place(comparison: Comparison, change: Change, old: Kernel, losses: Losses) -> Place | None:
    """At the head, if something of the kernel is left there."""
    if new := change.new:
        narrowed = (
            each.place for each in new.constraints if any(each.name in lost.types for _, lost in losses)
        )
        in_range = new.range_place or Place(new.path, new.line)
        return next(narrowed, in_range) if new.until == old.until else in_range
    unlisted = comparison.head.operator(old.op).unlisted
    same = (each for each in unlisted if identity(each) == identity(old))
    return next((Place(each.path, each.line) for each in same), None)


def _provider_removal(comparison: Comparison, old: Kernel) -> Cause | None:
    if old.provider in comparison.head.providers:
        return None
    name = provider_name(old.provider)
    return Cause(None, f"{name} has no kernel left, so models that ran there fall back or fail to load.")


rule = Rule(
    id="support-removed",
    summary="An operator, opset or type that a provider served is no longer served.",
    breaks="""
        Models that ran on that provider fall back to another, or fail to load. The rule compares what valid
        nodes can run, so splitting a range, merging typed kernels and moving a file remove nothing. Losing a
        training kernel or an inactive one, or putting a kernel behind a flag, is a warning.
        In MXNet it reports an operator, an alias or a backend that is gone.
        """,
    example="""
        The kernel was moved to the new opset instead of copied, so models of opsets 13 to 18 lose it:

        ```diff
        -ONNX_CPU_OPERATOR_KERNEL(Size, 13, ...);
        +ONNX_CPU_OPERATOR_KERNEL(Size, 19, ...);
        ```
        """,
    fix="""
        Keep the old registration with a closed range, or put the type back. If the loss is meant, a
        maintainer comments `/kernelgate accept REASON`, or the policy waives it.
        """,
    dialects=(ONNX_RUNTIME.dialect, MXNET.dialect),
    compare=compare,
)
