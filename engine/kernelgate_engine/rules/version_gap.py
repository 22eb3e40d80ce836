from collections.abc import Iterator

from kernelgate_engine.manifest.records import Kernel
from kernelgate_engine.report.records import Finding
from kernelgate_engine.report.wording import kernel_name, opsets, schema_names
from kernelgate_engine.rules.framework import Rule, Scope
from kernelgate_engine.rules.framework.matching import are_akin, rivals, takes_a_valid_node
from kernelgate_engine.snapshot import Snapshot


def find(scope: Scope) -> Iterator[Finding]:
    for operator in scope.operators():
        for kernels in rivals(operator.registered):
            for kernel in kernels:
                if successor := _after_gap(kernel, kernels):
                    yield from _judge(scope.snapshot, kernel, successor)


def _after_gap(kernel: Kernel, kernels: list[Kernel]) -> Kernel | None:
    if kernel.until is None or kernel.until < kernel.since:
        return None
    # An open range in between is `stale-version-range`'s to report.
    onward = (each for each in kernels if each.until is None or each.until > kernel.until)
    successor = next((each for each in onward if are_akin(kernel, each)), None)
    return successor if successor and successor.since > kernel.until + 1 else None


def _judge(snapshot: Snapshot, kernel: Kernel, successor: Kernel) -> Iterator[Finding]:
    assert kernel.until is not None
    gap = range(kernel.until + 1, successor.since)
    # A row with no definition shows that the gap is not meant, and has a finding of its own.
    is_listed = any(
        (row.provider, row.domain, row.type_token) == (kernel.provider, kernel.domain, kernel.type_token)
        and row.since in gap
        for row in snapshot.operator(kernel.op).undefined
    )
    if is_listed or snapshot.may_hide(kernel.provider, kernel.op):
        return
    missed = [
        schema
        for schema in snapshot.schemas.versions(kernel.domain, kernel.op)
        if schema.since in gap and takes_a_valid_node(kernel, schema)
    ]
    opening = f"{kernel_name(kernel)} is followed by {opsets(successor.since, successor.until)}"
    if missed:
        consequence = (
            f"so nodes of {schema_names(missed)} match no kernel there. Register {opsets(gap[0], gap[-1])}."
        )
    else:
        consequence = (
            f"which leaves out {opsets(gap[0], gap[-1])}. No node is lost, but the documentation shows "
            f"a hole. End the range at {gap[-1]}."
        )
    yield rule.about(
        kernel,
        f"{opening}, {consequence}",
        place=kernel.range_place,
        severity="error" if missed else "warning",
        parts=tuple(str(schema.since) for schema in missed),
    )


rule = Rule(
    id="version-gap",
    summary="Consecutive ranges of one kernel are not adjacent.",
    breaks="""
        If the operator has a schema version inside the gap, models of those opsets fall back to another
        provider or fail to load, although older and newer ones run. That is an error. A gap with no schema
        version in it only misleads the reader, and is a warning.
        """,
    example="""
        Nothing takes Squeeze-11:

        ```cpp
        ONNX_CPU_OPERATOR_VERSIONED_KERNEL(Squeeze, 1, 10, ...);
        ONNX_CPU_OPERATOR_KERNEL(Squeeze, 13, ...);
        ```
        """,
    fix="End each range one below the start of the next, or register the versions in between.",
    find=find,
)
