from collections.abc import Iterator
from itertools import combinations

from kernelgate_config.profiles import MXNET, ONNX_RUNTIME
from kernelgate_engine.manifest.records import Kernel, Place
from kernelgate_engine.report.records import Finding
from kernelgate_engine.report.wording import kernel_name, opsets
from kernelgate_engine.rules.framework import Rule, Scope
from kernelgate_engine.rules.framework.matching import last_version, rivals, types_overlap

# In these, a kernel replaces the ordinary one rather than joining it.
_OTHER_BUILDS = {f"defined({flag})" for flag in ONNX_RUNTIME.self_registering.values()}


def find(scope: Scope) -> Iterator[Finding]:
    if scope.snapshot.profile.dialect == MXNET.dialect:
        from kernelgate_engine.rules.mxnet.names import conflicts

        yield from conflicts(scope, rule)
        return
    for operator in scope.operators():
        built = {id(kernel) for kernel in operator.kernels}
        for kernels in rivals(operator.registered):
            for kernel in kernels:
                yield from _repeated_rows(kernel)
            for first, second in combinations(kernels, 2):
                if (
                    second.since <= min(last_version(first), last_version(second))
                    and ({id(first), id(second)} <= built or _in_one_build(first.condition, second.condition))
                    and types_overlap(first, second)
                ):
                    yield _overlap(scope, first, second)


def _in_one_build(first: str, second: str) -> bool:
    """One condition implies the other. Any others may be the two arms of an `#if`."""
    ours, theirs = (set(filter(None, each.split(" && "))) for each in (first, second))
    return (ours <= theirs or theirs <= ours) and _OTHER_BUILDS.isdisjoint(ours ^ theirs)


def _repeated_rows(kernel: Kernel) -> Iterator[Finding]:
    for position, row in enumerate(kernel.listings):
        for earlier in kernel.listings[:position]:
            if (row.active and earlier.active) or _in_one_build(row.condition, earlier.condition):
                yield rule.about(
                    kernel,
                    f"{kernel_name(kernel)} is already listed at `{earlier.path}:{earlier.line}`. "
                    f"{_consequence(kernel, kernel)} Remove one row.",
                    place=Place(row.path, row.line),
                    parts=(f"row {position}",),
                )
                break


def _overlap(scope: Scope, first: Kernel, second: Kernel) -> Finding:
    is_successor = first.since < second.since
    subject, other = (first, second) if is_successor else (second, first)
    # The finding stays with one kernel from commit to commit, but points at the one that a change brings.
    shown, named = (
        (other, subject) if _is_old(scope, subject) and not _is_old(scope, other) else (subject, other)
    )
    shared = opsets(second.since, min(last_version(first), last_version(second)))
    fix = (
        f"End the earlier range at {second.since - 1}."
        if is_successor
        else "Remove one, or narrow its types."
    )
    return rule.about(
        subject,
        f"{kernel_name(shown)} and the {opsets(named.since, named.until)} kernel at "
        f"`{named.path}:{named.line}` both take opset {shared} for the same types. "
        f"{_consequence(first, second)} {fix}",
        place=(is_successor and shown.range_place) or Place(shown.path, shown.line),
        parts=(f"{other.since} {other.type_token}",),
    )


def _is_old(scope: Scope, kernel: Kernel) -> bool:
    def gist(each: Kernel) -> object:
        return each.path, each.until, each.type_token, each.hash

    return scope.other is not None and gist(kernel) in map(gist, scope.other.operator(kernel.op).registered)


def _consequence(first: Kernel, second: Kernel) -> str:
    """`KernelDef::IsConflict` lets kernels through that set a memory type, or differ in their aliases."""
    ours, theirs = ({(use.method, use.side, use.index) for use in each.indices} for each in (first, second))
    if ours != theirs or any("MemoryType" in method for method, _, _ in ours):
        return "The registry may accept both, and then their order decides which one runs."
    return "The registry refuses the second, so the provider fails to start."


rule = Rule(
    id="kernel-conflict",
    summary="Two kernels take the same nodes, or one is listed twice.",
    breaks="""
        The registry refuses the second kernel, and no session can use the provider. It overlooks the conflict
        if the kernels set a memory type, and then the order of registration decides which one runs.
        In MXNet, a name that is both an operator and an alias aborts the library as it loads.
        """,
    example="""
        A range includes its end, so both of these take opset 13:

        ```cpp
        ONNX_CPU_OPERATOR_VERSIONED_KERNEL(Tile, 6, 13, ...);
        ONNX_CPU_OPERATOR_KERNEL(Tile, 13, ...);
        ```
        """,
    fix="End the earlier range below the later one, keep their types apart, or remove the repeated row.",
    dialects=(ONNX_RUNTIME.dialect, MXNET.dialect),
    find=find,
)
