from collections.abc import Iterator

from kernelgate_config.profiles import MXNET, ONNX_RUNTIME
from kernelgate_engine.changes import identity
from kernelgate_engine.manifest.records import Kernel, Place, Unread
from kernelgate_engine.report.records import Change, Finding
from kernelgate_engine.report.wording import listed, provider_name, schema_names, type_names
from kernelgate_engine.rules.framework import Comparison, Rule
from kernelgate_engine.rules.framework.coverage import Loss, loss
from kernelgate_engine.rules.framework.matching import (
    allowed_types,
    are_twin_domains,
    matched_schemas,
    schema_doubt,
    takes_a_valid_node,
)
from kernelgate_engine.rules.framework.summaries import span_many_operators, summarised
from kernelgate_engine.rules.framework.uncalled import newly_uncalled
from kernelgate_engine.schemas.records import Schema

Losses = list[tuple[Schema, Loss]]

_ADVICE = (
    "Such models fall back to another provider, or fail to load. "
    "Keep a kernel for them, unless the loss is meant."
)


def compare(comparison: Comparison) -> Iterator[Finding | Unread]:
    if comparison.head.profile.dialect == MXNET.dialect:
        from kernelgate_engine.rules.mxnet.removals import removals

        yield from removals(comparison, rule)
        return
    yield from _no_longer_called(comparison)
    findings: list[tuple[Finding, str]] = []
    for change in comparison.changes:
        if (old := change.old) and not comparison.may_hide(old.provider, old.op):
            if doubt := schema_doubt(comparison.base, old):
                yield doubt
            else:
                findings += _judge(comparison, change, old)
    yield from summarised(
        findings,
        lambda alike: not comparison.head.has_provider(alike[0].provider) or span_many_operators(alike),
    )
    yield from _no_longer_valid(comparison)


def _no_longer_called(comparison: Comparison) -> Iterator[Finding]:
    for each in newly_uncalled(comparison):
        if each.is_loss:
            message = (
                f"Nothing calls `{each.function}`, so its kernels are no longer registered. "
                "Call it, or remove it if the loss is meant."
            )
            yield rule.at(each.place, message, key=f"{each.place.path} {each.function}")


def _no_longer_valid(comparison: Comparison) -> Iterator[Finding]:
    """One of the runtime's own schemas drops a type that a kernel ran, and still lists."""
    _, head = comparison.scopes()
    for kernel in head.kernels():
        for schema in matched_schemas(comparison.head, kernel):
            if schema.place and (types := _dropped_by_schema(comparison, kernel, schema)):
                was_built = kernel in comparison.head.operator(kernel.op).kernels
                yield rule.about(
                    kernel,
                    f"{schema_names([schema])} no longer allows {type_names(types)}, which "
                    f"{provider_name(kernel.provider)} ran, so such models fail to load. Keep the type in "
                    "the schema, unless the loss is meant.",
                    place=schema.place,
                    severity="error" if was_built and not kernel.training else "warning",
                )


def _dropped_by_schema(comparison: Comparison, kernel: Kernel, schema: Schema) -> list[str]:
    was = comparison.base.schemas.at(schema.domain, schema.op, schema.since)
    if was is None or was.since != schema.since:
        return []
    ran = {
        (constraint.name, each)
        for old in comparison.base.operator(kernel.op).registered
        if identity(old) == identity(kernel) and takes_a_valid_node(old, was)
        for constraint in old.constraints
        for each in (allowed_types(was, constraint.name) or frozenset()).intersection(constraint.types)
    }
    return sorted(
        {
            each
            for constraint in kernel.constraints
            if not constraint.from_blanket_list and (allowed := allowed_types(schema, constraint.name))
            for each in constraint.types
            if (constraint.name, each) in ran and each not in allowed
        }
    )


def _judge(comparison: Comparison, change: Change, old: Kernel) -> Iterator[tuple[Finding, str]]:
    """Each finding comes with what a summary of many like it would say."""
    after, name = comparison.head.operator(old.op), provider_name(old.provider)
    was_built = old in comparison.base.operator(old.op).kernels
    if losses := _losses(comparison, old, after.registered):
        # Separate lists for two constraints claim every pair, although few kernels implement them all.
        is_sure = any(each.whole_version or each.types for _, each in losses)
        place = _place(comparison, change, old, losses)
        finding = rule.about(
            old,
            f"{name} no longer runs {_lost(losses)}. {_ADVICE}",
            place=place,
            severity="error" if was_built and is_sure and not old.training else "warning",
            at_base=place is None,
        )
        yield finding, _summary(comparison, old, losses)
    elif was_built and (losses := _losses(comparison, old, after.kernels)):
        gated = change.new or next(each for each in after.inactive if each.provider == old.provider)
        builds = f"only in builds with `{gated.condition}`."
        message = f"{name} now runs {_lost(losses)} {builds}"
        finding = rule.about(old, message, place=Place(gated.path, gated.line), severity="warning")
        yield finding, f"{name} now has kernels of these operators {builds}"


def _summary(comparison: Comparison, old: Kernel, losses: Losses) -> str:
    name = provider_name(old.provider)
    if not comparison.head.has_provider(old.provider):
        return f"{name} has no kernel left, so models that ran there fall back or fail to load."
    if types := sorted({each for _, lost in losses for types in lost.types.values() for each in types}):
        return f"{name} no longer runs these operators with {type_names(types)}. {_ADVICE}"
    return f"{name} no longer runs these operators, in some or all of their versions. {_ADVICE}"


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


rule = Rule(
    id="support-removed",
    summary="An operator, opset or type that a provider served is no longer served.",
    breaks="""
        Models that ran on that provider fall back to another, or fail to load. The rule compares what valid
        nodes can run, so splitting a range, merging typed kernels and moving a file remove nothing. Losing a
        training kernel or an inactive one, or putting a kernel behind a flag, is a warning.
        Taking a type that a kernel runs out of one of ONNX Runtime's own schemas removes it too.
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
