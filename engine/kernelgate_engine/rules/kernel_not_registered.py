from collections.abc import Iterator

from kernelgate_engine.changes import identity
from kernelgate_engine.manifest.records import Kernel
from kernelgate_engine.manifest.registrations import Operator
from kernelgate_engine.report.records import Finding
from kernelgate_engine.report.wording import kernel_name, provider_name
from kernelgate_engine.rules.framework import Comparison, Rule, Scope
from kernelgate_engine.rules.framework.mismatches import difference
from kernelgate_engine.rules.framework.summaries import summarised
from kernelgate_engine.rules.framework.tables import Tables
from kernelgate_engine.rules.framework.uncalled import newly_uncalled


def find(scope: Scope) -> Iterator[Finding]:
    tables = Tables(scope.snapshot)
    dropped = []
    for operator in scope.operators():
        for kernel in operator.unlisted:
            if scope.snapshot.may_hide(kernel.provider, kernel.op):
                continue
            finding = _finding(kernel, operator, tables)
            if scope.other and identity(kernel) in map(identity, scope.other.operator(kernel.op).registered):
                dropped.append((finding, _summary(kernel)))
            else:
                yield finding
    yield from summarised(dropped)


def _summary(kernel: Kernel) -> str:
    return (
        f"Kernels of these operators are still defined for {provider_name(kernel.provider)}, but have lost "
        "their rows, so they never run. Restore the rows, or remove the definitions."
    )


def _finding(kernel: Kernel, operator: Operator, tables: Tables) -> Finding:
    if comment := tables.commented_row(kernel):
        message = f"{kernel_name(kernel)} is compiled, but its row in `{comment}` is commented out."
        return rule.about(kernel, message, severity="note")
    opening = f"{kernel_name(kernel)} is defined, but in no registration table, so it never runs."
    for row in operator.undefined:
        if row.since == kernel.since and (found := difference(kernel, row)):
            where = f"`{row.listing.path}:{row.listing.line}`"
            return rule.about(kernel, f"{opening} The row at {where} has {found[1]}. Make the two agree.")
    neighbour = tables.neighbour(kernel)
    where = f" near `{neighbour.path}:{neighbour.line}`" if neighbour else ""
    return rule.about(
        kernel,
        f"{opening} Add its row and its `class` declaration{where}, or remove the definition.",
        snippet=tables.row_text(kernel, neighbour) if neighbour else "",
    )


def compare(change: Comparison) -> Iterator[Finding]:
    for each in newly_uncalled(change):
        if not each.is_loss:
            message = f"Nothing calls `{each.function}`, so its kernels never run. Call it from the provider."
            yield rule.at(each.place, message, key=(each.place.path, each.function))


rule = Rule(
    id="kernel-not-registered",
    summary="A kernel is defined, but is in no registration table.",
    breaks="""
        The kernel is compiled, and never runs. Its nodes fall back to another provider, so its tests still
        pass. A row that is commented out is taken as deliberate, and is only a note. A new table that nothing
        calls is reported too.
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
    compare=compare,
)
