from collections.abc import Iterator

from kernelgate_config.profiles import MXNET, ONNX_RUNTIME
from kernelgate_engine.manifest.records import Kernel, Unread
from kernelgate_engine.report.records import Finding
from kernelgate_engine.report.wording import closest, kernel_name, listed, quoted, schema_names
from kernelgate_engine.rules.framework import Rule, Scope
from kernelgate_engine.rules.framework.matching import matched_schemas, schema_doubt
from kernelgate_engine.schemas.catalog import Catalog
from kernelgate_engine.schemas.records import RUN_TIME_DOMAINS, Schema

_LIKENESS = 0.8


def find(scope: Scope) -> Iterator[Finding | Unread]:
    snapshot = scope.snapshot
    if snapshot.profile.dialect == MXNET.dialect:
        from kernelgate_engine.rules.mxnet.names import undescribed

        yield from undescribed(scope, rule)
        return
    for kernel in scope.kernels():
        if kernel.until is not None and kernel.until < kernel.since:
            message = f"{kernel_name(kernel)} ends before it starts. Correct the range."
            yield rule.about(kernel, message, place=kernel.range_place)
        elif doubt := schema_doubt(snapshot, kernel):
            yield doubt
        elif kernel.domain not in RUN_TIME_DOMAINS:
            matched = matched_schemas(snapshot, kernel)
            yield from _judge(kernel, matched, snapshot.schemas)
            is_dormant = matched and not any(schema.active for schema in matched)
            if is_dormant and kernel in snapshot.operator(kernel.op).kernels:
                yield _never_registered(kernel, matched[0])


def _never_registered(kernel: Kernel, schema: Schema) -> Finding:
    return rule.about(
        kernel,
        f"No node can match {kernel_name(kernel)}: {schema_names([schema])} is defined, but never "
        "registered. List it in its opset's `ForEachSchema`, under no flag that the kernel lacks.",
        place=schema.place,
    )


def _judge(kernel: Kernel, matched: list[Schema], catalog: Catalog) -> Iterator[Finding]:
    opening = f"No node can match {kernel_name(kernel)}"
    if not catalog.versions(kernel.domain, kernel.op):
        if not matched or matched[0].domain != kernel.domain:
            yield rule.about(kernel, f"{opening}: {_wrong_name(kernel, catalog)}")
    elif not matched:
        yield rule.about(kernel, f"{opening}: {_wrong_version(kernel, catalog)}", place=kernel.range_place)
    elif matched[0].domain != kernel.domain:
        message = (
            f"Only a minimal build can use {kernel_name(kernel)}, since {schema_names(matched)} has no copy "
            f"in `{kernel.domain}`. Register the schema there too."
        )
        yield rule.about(kernel, message, place=kernel.range_place, severity="warning")


def _wrong_version(kernel: Kernel, catalog: Catalog) -> str:
    versions = [schema.since for schema in catalog.versions(kernel.domain, kernel.op)]
    reason = f"a node has the version of its schema, and `{kernel.op}` has only {listed(versions)}"
    newest = catalog.pin.opsets.get(kernel.domain)
    if newest is not None and kernel.since > newest:
        return f"{reason}. This tree's ONNX ends at opset {newest}, so update it first, or correct the range."
    current = catalog.at(kernel.domain, kernel.op, kernel.since)
    if current is None:
        return f"{reason}. Start the range at {versions[0]}."
    return f"{reason}. Nodes of opset {kernel.since} go to the kernel whose range holds {current.since}."


def _wrong_name(kernel: Kernel, catalog: Catalog) -> str:
    op, domain = kernel.op, kernel.domain
    if later := catalog.after_pin(domain, op):
        return f"`{op}` comes with opset {later[0].since}, which this tree's ONNX lacks. Update it first."
    if homes := [each for each in catalog.domains if catalog.versions(each, op)]:
        return (
            f"`{op}` is in {listed(quoted(homes))}, not in `{domain}`. Correct the domain, or add a schema."
        )
    if domain not in catalog.domains:
        return f"no schema has the domain `{domain}`. Correct the domain, or add a schema."
    meant = closest(op, catalog.operators(domain), _LIKENESS)
    fix = f"Did you mean `{meant}`?" if meant else "Correct the name, or add a schema."
    return f"`{domain}` has no operator `{op}`. {fix}"


rule = Rule(
    id="unknown-schema",
    summary="No schema can match a kernel: its domain, its name or its versions are wrong.",
    breaks="""
        The kernel compiles, and never runs. Its nodes fall back to another provider without a word, or the
        model fails to load. In MXNet, a misspelt name in `NNVM_REGISTER_OP` makes a second, empty operator,
        and the real one has no GPU function.
        """,
    example="""
        ReduceMin changed in opsets 13 and 18. A node in an opset 14 model therefore has version 13:

        ```cpp
        ONNX_OPERATOR_KERNEL_EX(ReduceMin, kOnnxDomain, 14, kCudaExecutionProvider, ...);
        ```
        """,
    fix="""
        Spell the name and domain as the schema does, and start the range at an opset in which the operator
        changed. A new operator of ONNX Runtime's own needs a schema too, listed in `ms_opset.h`.
        """,
    dialects=(ONNX_RUNTIME.dialect, MXNET.dialect),
    find=find,
)
