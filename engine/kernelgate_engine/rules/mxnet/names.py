"""`unknown-schema` and `kernel-conflict`: `NNVM_REGISTER_OP` takes any name, and makes what it lacks."""

from collections.abc import Iterator
from itertools import pairwise

from kernelgate_engine.manifest.mxnet.records import CPU
from kernelgate_engine.manifest.records import Kernel
from kernelgate_engine.manifest.registrations import Operator
from kernelgate_engine.report.records import Finding
from kernelgate_engine.report.wording import closest
from kernelgate_engine.rules.framework import Rule, Scope
from kernelgate_engine.rules.mxnet.removals import computes

_LIKENESS = 0.8


def undescribed(scope: Scope, rule: Rule) -> Iterator[Finding]:
    snapshot = scope.snapshot
    for operator in scope.operators():
        if _aliased(operator):
            continue
        for row in operator.undefined:
            if snapshot.may_hide(CPU, row.op):
                continue
            lacking = (op for op, other in snapshot.operators.items() if _lacks(other, row.provider))
            meant = closest(row.op, lacking, _LIKENESS)
            meant = meant and (_aliased(snapshot.operator(meant)) or meant)
            fix = f"Did you mean `{meant}`?" if meant else "Correct the name, or remove this registration."
            yield rule.about(
                row,
                f"Nothing describes an operator `{row.op}`, so this makes a second, empty one, and what it "
                f"attaches for `{row.provider}` is never used. {fix}",
                replace=(f"({row.op})", f"({meant})") if meant else None,
            )


def conflicts(scope: Scope, rule: Rule) -> Iterator[Finding]:
    for operator in scope.operators():
        if owner := _aliased(operator):
            for row in operator.undefined:
                yield rule.about(
                    row,
                    f"`{row.op}` is an alias of `{owner}`. If this file is initialised first, it makes an "
                    f"operator of that name, and MXNet aborts on loading when the alias is added. "
                    f"Register under `{owner}`.",
                    replace=(f"({row.op})", f"({owner})"),
                )
        built = sorted(operator.kernels, key=lambda kernel: (kernel.provider, kernel.type_token))
        for first, second in pairwise(built):
            if (first.provider, first.type_token) == (second.provider, second.type_token):
                yield rule.about(second, _clash(first, second))


def _lacks(operator: Operator, backend: str) -> bool:
    return not operator.undefined and not computes(operator.registered, backend)


def _aliased(operator: Operator) -> str:
    return next((kernel.alias_of for kernel in operator.registered if kernel.alias_of), "")


def _clash(first: Kernel, second: Kernel) -> str:
    if second.alias_of:
        meaning = f"an alias of `{first.alias_of}`" if first.alias_of else "an operator"
        return (
            f"`{second.op}` cannot be an alias of `{second.alias_of}`: it is {meaning} in `{first.path}`, "
            "and MXNet aborts on loading. Choose another name."
        )
    [function] = second.constraints[0].types
    return (
        f"`{second.op}` is given `{function}<{second.provider}>` twice at one level, and MXNet aborts on "
        "loading. Remove one, or give this one a higher `plevel`."
    )
