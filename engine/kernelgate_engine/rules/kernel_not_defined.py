from collections.abc import Iterator

from kernelgate_engine.manifest.records import UndefinedRow
from kernelgate_engine.report.records import Finding
from kernelgate_engine.report.wording import kernel_name, listed, opsets
from kernelgate_engine.rules.framework import Rule, Scope
from kernelgate_engine.snapshot import Operator


def find(scope: Scope) -> Iterator[Finding]:
    for operator in scope.operators():
        for row in operator.undefined:
            if not scope.snapshot.may_hide(row.provider, row.op):
                build = "the provider" if row.listing.active else f"a build with `{row.listing.condition}`"
                yield rule.about(
                    row,
                    f"The table lists {kernel_name(row)}, which nothing defines, so {build} fails to link. "
                    f"{_fix(row, operator)}",
                )


def _fix(row: UndefinedRow, operator: Operator) -> str:
    spare = [
        kernel
        for kernel in operator.unlisted
        if (kernel.provider, kernel.domain, kernel.type_token) == (row.provider, row.domain, row.type_token)
    ]
    if not spare:
        return "Define it, or remove the row."
    ranges = listed(opsets(kernel.since, kernel.until) for kernel in spare)
    return f"`{spare[0].path}` defines {ranges}, which no table lists. Make the two agree."


rule = Rule(
    id="kernel-not-defined",
    summary="A registration table lists a kernel that is defined nowhere.",
    breaks="""
        The provider fails to link or, as a shared library, to load. If no CI job builds that provider or
        flag, its users are the first to know.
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
