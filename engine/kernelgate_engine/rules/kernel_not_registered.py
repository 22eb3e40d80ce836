from collections.abc import Iterator

from kernelgate_engine.report.records import Finding
from kernelgate_engine.report.wording import kernel_name
from kernelgate_engine.rules.framework import Rule, Scope
from kernelgate_engine.rules.framework.tables import Tables


def find(scope: Scope) -> Iterator[Finding]:
    tables = Tables(scope.snapshot)
    for operator in scope.operators():
        for kernel in operator.unlisted:
            if scope.snapshot.may_hide(kernel.provider, kernel.op):
                continue
            if comment := tables.commented_row(kernel):
                message = f"{kernel_name(kernel)} is compiled, but its row in `{comment}` is commented out."
                yield rule.about(kernel, message, severity="note")
                continue
            neighbour = tables.neighbour(kernel)
            where = f" near `{neighbour.path}:{neighbour.line}`" if neighbour else ""
            yield rule.about(
                kernel,
                f"{kernel_name(kernel)} is defined, but in no registration table, so it never runs. "
                f"Add its row and its `class` declaration{where}, or remove the definition.",
                snippet=tables.row_text(kernel, neighbour) if neighbour else "",
            )


rule = Rule(
    id="kernel-not-registered",
    summary="A kernel is defined, but is in no registration table.",
    breaks="""
        The kernel is compiled, and never runs. Its nodes fall back to another provider, so its tests still
        pass. A row that is commented out is taken as deliberate, and is only a note.
        """,
    example="""
        A wrapper macro gains a type, and the provider's table does not:

        ```cpp
        REGISTER_KERNEL_TYPED(float)
        REGISTER_KERNEL_TYPED(BFloat16)  // no BuildKernelCreateInfo<...BFloat16, Abs)> anywhere
        ```
        """,
    fix="Add the `BuildKernelCreateInfo` row that the finding shows, and declare its class above the table.",
    severity="warning",
    find=find,
)
