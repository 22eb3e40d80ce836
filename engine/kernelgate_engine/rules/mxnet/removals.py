"""`support-removed`: an operator, an alias or a backend is gone."""

from collections.abc import Iterator

from kernelgate_engine.manifest.mxnet.records import SUBGRAPH
from kernelgate_engine.manifest.records import MXNET_DOMAIN, Kernel, Place
from kernelgate_engine.manifest.registrations import Operator
from kernelgate_engine.report.records import Finding, Severity
from kernelgate_engine.rules.framework import Comparison, Rule


def removals(change: Comparison, rule: Rule) -> Iterator[Finding]:
    lost = [each.old for each in change.changes if each.old]
    for kernel in lost:
        if kernel.provider == SUBGRAPH or change.may_hide(kernel.provider, kernel.op):
            continue
        if loss := _loss(kernel, change):
            message, severity = loss
            yield rule.about(kernel, message, severity=severity, at_base=True)
    yield from _lost_subgraph_backends(change, rule, [each for each in lost if each.provider == SUBGRAPH])


def _loss(kernel: Kernel, change: Comparison) -> tuple[str, Severity] | None:
    before, after = change.base.operator(kernel.op), change.head.operator(kernel.op)
    # Nobody could call a name that was a slip of the pen.
    if before.undefined and not any(each.alias_of for each in before.registered):
        return None
    was_built = kernel in before.kernels
    severity: Severity = "error" if was_built else "warning"
    name = f"`{kernel.op}`"

    if not after.registered or (after.undefined and not any(each.alias_of for each in after.registered)):
        if kernel.alias_of and change.head.operator(kernel.alias_of).registered:
            return (
                f"The alias {name} of `{kernel.alias_of}` is removed, so code and saved symbols that use it "
                f'fail. Keep `.add_alias("{kernel.op}")`.',
                severity,
            )
        if kernel.op.startswith("_backward"):
            return f"{name} is removed. Check that no operator's `FGradient` still names it.", "warning"
        return (
            f"The {'alias' if kernel.alias_of else 'operator'} {name} is removed, so code and saved symbols "
            "that use it fail. If it was renamed, keep the old name with `.add_alias`.",
            severity,
        )

    # An alias has the backends of its operator, whose own finding is the one to mend.
    if not kernel.constraints or _follows_its_operator(kernel, after):
        return None
    if not computes(after.registered, kernel.provider):
        return (
            f"{name} no longer has a compute function for `{kernel.provider}`, so models that run it there "
            f"fail. Keep an `FCompute<{kernel.provider}>` or one of its kin.",
            severity,
        )
    if was_built and not computes(after.kernels, kernel.provider):
        condition = next(each.condition for each in after.inactive if each.provider == kernel.provider)
        return f"{name} now runs on `{kernel.provider}` only in builds with `{condition}`.", "warning"
    return None


def _follows_its_operator(kernel: Kernel, after: Operator) -> bool:
    return bool(kernel.alias_of) and all(each.alias_of == kernel.alias_of for each in after.registered)


def computes(kernels: list[Kernel], backend: str) -> bool:
    return any(kernel.provider == backend and kernel.constraints for kernel in kernels)


def _lost_subgraph_backends(change: Comparison, rule: Rule, passes: list[Kernel]) -> Iterator[Finding]:
    """A single pass is an optimisation, and may go. Its backend is a name that users type."""
    if not passes:
        return
    manifest = change.head.manifest
    settled = {_backend(each) for each in manifest.kernels + manifest.inactive if each.provider == SUBGRAPH}
    for kernel in passes:
        backend = _backend(kernel)
        if backend not in settled and not change.may_hide(SUBGRAPH, kernel.op):
            settled.add(backend)
            yield rule.at(
                Place(kernel.path, kernel.line),
                f'The subgraph backend `{backend}` has no pass left, so `optimize_for("{backend}")` fails '
                "or does nothing. If it was renamed, register its passes under the old name too.",
                provider=SUBGRAPH,
                domain=MXNET_DOMAIN,
                op=backend,
                severity="warning" if kernel in change.base.manifest.inactive else "error",
                at_base=True,
            )


def _backend(subgraph_pass: Kernel) -> str:
    return subgraph_pass.op.partition("/")[0]
