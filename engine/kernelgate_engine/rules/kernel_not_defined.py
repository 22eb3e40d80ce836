import re
from collections.abc import Iterator

from kernelgate_engine.changes import identity
from kernelgate_engine.manifest.records import Kernel, Place, UndefinedRow
from kernelgate_engine.manifest.registrations import Operator
from kernelgate_engine.report.records import Finding
from kernelgate_engine.report.wording import kernel_name, listed, provider_name, quoted
from kernelgate_engine.rules.framework import Rule, Scope
from kernelgate_engine.rules.framework.mismatches import difference
from kernelgate_engine.rules.framework.summaries import summarised

_FLAG = re.compile(r"\b(?!defined\b)[A-Za-z_]\w*")


def find(scope: Scope) -> Iterator[Finding]:
    snapshot = scope.snapshot
    yield from summarised(
        _undefined(row, operator)
        for operator in scope.operators()
        for row in operator.undefined
        if not snapshot.may_hide(row.provider, row.op)
    )
    for kernel in scope.kernels():
        if not snapshot.may_hide(kernel.provider, kernel.op):
            yield from _narrower_than_its_row(kernel, snapshot.operator(kernel.op))


def _undefined(row: UndefinedRow, operator: Operator) -> tuple[Finding, str]:
    build = "the provider" if row.listing.active else f"a build with `{row.listing.condition}`"
    message = f"The table lists {kernel_name(row)}, which nothing defines, so {build} fails to link."
    summary = (
        f"The tables of {provider_name(row.provider)} list kernels of these operators that nothing defines, "
        "so it fails to link. Define them, or remove their rows."
    )
    return rule.about(row, f"{message} {_fix(row, operator)}"), summary


def _fix(row: UndefinedRow, operator: Operator) -> str:
    def distance(kernel: Kernel) -> tuple[bool, bool, int]:
        return (
            kernel.provider != row.provider,
            kernel.type_token != row.type_token,
            abs(kernel.since - row.since),
        )

    for kernel in sorted(operator.unlisted, key=distance):
        if found := difference(kernel, row):
            where = f"`{kernel.path}:{kernel.line}`"
            return f"Define it, or make the row agree with the definition at {where}, which has {found[0]}."
    return "Define it, or remove the row."


def _narrower_than_its_row(kernel: Kernel, operator: Operator) -> Iterator[Finding]:
    """A warning, since the build may tie the flags together, as it ties `USE_CUDA` to CUDA's table."""
    flags = set(_FLAG.findall(kernel.condition)).difference(
        *(_FLAG.findall(row.condition) for row in kernel.listings)
    )
    if kernel.training or any("/contrib_ops/" in row.path for row in kernel.listings):
        flags.discard("DISABLE_CONTRIB_OPS")  # Such a build has neither of these tables.
    if flags and kernel.listings and not any(_is_other_arm(kernel, each) for each in operator.registered):
        row = kernel.listings[0]
        yield rule.about(
            kernel,
            f"The definition of {kernel_name(kernel)} depends on {listed(quoted(sorted(flags)))}, and its "
            "row does not, so a build that leaves the definition out fails to link. Put the row and its "
            "`class` declaration under the same `#if`.",
            place=Place(row.path, row.line),
            severity="warning",
            parts=tuple(sorted(flags)),
        )


def _is_other_arm(kernel: Kernel, other: Kernel) -> bool:
    return other is not kernel and (identity(other), other.until) == (identity(kernel), kernel.until)


rule = Rule(
    id="kernel-not-defined",
    summary="A registration table lists a kernel that is defined nowhere.",
    breaks="""
        The provider fails to link or, as a shared library, to load. If no CI job builds that provider or
        flag, its users are the first to know. A definition behind a flag that its row lacks is a warning.
        """,
    example="""
        The definition was closed at 18, and the row still names the open class:

        ```cpp
        ONNX_OPERATOR_VERSIONED_KERNEL_EX(Identity, kOnnxDomain, 14, 18, kCannExecutionProvider, ...);
        BuildKernelCreateInfo<ONNX_OPERATOR_KERNEL_CLASS_NAME(
            kCannExecutionProvider, kOnnxDomain, 14, Identity)>,
        ```
        """,
    fix="Give the row, and its `class` declaration, the definition's domain, versions and type.",
    find=find,
)
