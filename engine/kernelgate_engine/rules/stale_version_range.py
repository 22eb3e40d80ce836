from collections.abc import Iterator

from kernelgate_engine.changes import identity
from kernelgate_engine.manifest.records import Kernel
from kernelgate_engine.report.records import Cause, Finding
from kernelgate_engine.report.wording import kernel_name, listed, opsets, schema_names
from kernelgate_engine.rules.framework import Rule, Scope
from kernelgate_engine.rules.framework.matching import are_akin, matched_schemas, rivals
from kernelgate_engine.schemas.records import Schema

# Its table has no way to close a range.
_DIRECTML = "DmlExecutionProvider"


def find(scope: Scope) -> Iterator[Finding]:
    for operator in scope.operators():
        for kernels in rivals(operator.registered):
            for kernel in kernels:
                if kernel.until is None and matched_schemas(scope.snapshot, kernel):
                    yield from _judge(scope, kernel, kernels)


def _judge(scope: Scope, kernel: Kernel, kernels: list[Kernel]) -> Iterator[Finding]:
    later = [each for each in kernels if each.since > kernel.since and are_akin(kernel, each)]
    newer = [
        schema
        for schema in scope.snapshot.schemas.versions(kernel.domain, kernel.op)
        if schema.since > kernel.since and not schema.deprecated
    ]
    # From the next kernel on, what is missing is that kernel's to answer for.
    unserved = [schema for schema in newer if not later or schema.since < later[0].since]
    if unserved and not scope.snapshot.may_hide(kernel.provider, kernel.op):
        yield from _left_behind(scope, kernel, unserved)
    if later and kernel.provider != _DIRECTML:
        successor = later[0]
        yield rule.about(
            kernel,
            f"{kernel_name(kernel)} is still open, although {opsets(successor.since, successor.until)} "
            f"supersedes it. Close it at {successor.since - 1}.",
            place=kernel.range_place,
            parts=("superseded",),
        )


def _left_behind(scope: Scope, kernel: Kernel, unserved: list[Schema]) -> Iterator[Finding]:
    pin, cause = scope.snapshot.schemas.pin, None
    if scope.other and _only_onnx_moved(scope, kernel, unserved[0]):
        if pin.text == scope.other.schemas.pin.text or pin.place is None:
            return  # It is the same ONNX. Only the guess at its opset has moved.
        cause = Cause(
            pin.place,
            "This version of ONNX has newer schemas than these open ranges take, so their nodes in models of "
            "the new opset match no kernel there. Close each range, and register the new version.",
        )
    versions = listed(schema.since for schema in unserved)
    fix = (
        "Add a row for"
        if kernel.provider == _DIRECTML
        else f"Close it at {unserved[0].since - 1}, and register"
    )
    yield rule.about(
        kernel,
        f"{kernel_name(kernel)} takes only version {kernel.since}, so nodes of {schema_names(unserved)} "
        f"match no kernel there. {fix} {versions}.",
        place=kernel.range_place,
        cause=cause,
    )


def _only_onnx_moved(scope: Scope, kernel: Kernel, schema: Schema) -> bool:
    assert scope.other
    newest = scope.other.schemas.pin.opsets.get(schema.domain)
    was_open = any(
        each.until is None and identity(each) == identity(kernel)
        for each in scope.other.operator(kernel.op).registered
    )
    return was_open and newest is not None and schema.since > newest


rule = Rule(
    id="stale-version-range",
    summary="An open range has been left behind by a newer schema, or superseded by a later kernel.",
    breaks="""
        `11+` takes only nodes whose schema dates from opset 11. Once the operator changes again, newer nodes
        fall back to the CPU or fail to load, while the documentation still says `11+`. DirectML writes every
        row open, so there only a schema with no row is reported. A change of the ONNX version gets one
        summary of all that it leaves behind.
        """,
    example="""
        Gemm changed again in opset 13, so models of opset 13 and later do not use this kernel:

        ```cpp
        ONNX_OPERATOR_KERNEL_EX(Gemm, kOnnxDomain, 11, kJsExecutionProvider, ...);
        ```
        """,
    fix="""
        Close the range with the `VERSIONED` macro, in the definition and in the table. Then register the
        newer version, if the kernel implements it.
        """,
    severity="warning",
    find=find,
)
