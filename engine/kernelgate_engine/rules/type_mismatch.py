import re
from collections.abc import Iterator

from kernelgate_engine.manifest.records import Constraint, Kernel
from kernelgate_engine.report.records import Finding
from kernelgate_engine.report.wording import kernel_name, short_type, type_names
from kernelgate_engine.rules.framework import Rule, Scope
from kernelgate_engine.rules.framework.matching import rivals


def find(scope: Scope) -> Iterator[Finding]:
    for operator in scope.operators():
        for kernels in rivals(operator.registered):
            typed = [kernel for kernel in kernels if kernel.token_types and kernel.constraints]
            for kernel in typed:
                yield from _mismatches(kernel, typed)


def _mismatches(kernel: Kernel, typed: list[Kernel]) -> Iterator[Finding]:
    for position, named in enumerate(kernel.token_types):
        carriers = _carriers(kernel, position, typed)
        if not any(_holds(constraint, named) for constraint in carriers or kernel.constraints):
            constraint = (carriers or _unexplained(kernel))[0]
            yield rule.about(
                kernel,
                f"{kernel_name(kernel)} is registered for {short_type(named)}, but binds "
                f"`{constraint.name}` to {type_names(constraint.types)}. The registry goes by the "
                f"constraint, so it takes no {short_type(named)} node. Make the two agree.",
                place=constraint.place,
                parts=(named,),
            )


def _holds(constraint: Constraint, named: str) -> bool:
    """As a tensor, or as an element or key of a sequence or map."""
    element = short_type(named)
    return named in constraint.types or any(element in re.split(r"\W", each) for each in constraint.types)


def _carriers(kernel: Kernel, position: int, typed: list[Kernel]) -> list[Constraint]:
    """The constraints that follow the type in all the range's other kernels.

    Another constraint, such as one on int64 indices, may hold the type by chance.
    """
    siblings = [
        each
        for each in typed
        if (each.since, len(each.token_types)) == (kernel.since, len(kernel.token_types))
        and each.token_types[position] != kernel.token_types[position]
    ]
    if not siblings:
        return []
    following = [
        {
            constraint.name
            for constraint in each.constraints
            if constraint.types == (each.token_types[position],)
        }
        for each in siblings
    ]
    return [each for each in kernel.constraints if all(each.name in names for names in following)]


def _unexplained(kernel: Kernel) -> list[Constraint]:
    """The likeliest culprit first: a single type that the kernel is not registered for."""
    return sorted(
        kernel.constraints,
        key=lambda each: (len(each.types) != 1, any(_holds(each, named) for named in kernel.token_types)),
    )


rule = Rule(
    id="type-mismatch",
    summary="A typed registration's type differs from its constraint.",
    breaks="""
        The registry looks only at the constraint. Nodes of the constraint's type run code that was compiled
        for another, and nodes of the intended type find no kernel.
        """,
    example="""
        A copy of the float kernel, with one `float` left behind:

        ```cpp
        ONNX_CPU_OPERATOR_TYPED_KERNEL(Erf, 13, double,
            KernelDefBuilder().TypeConstraint("T", DataTypeImpl::GetTensorType<float>()), Erf<double>);
        ```
        """,
    fix="Use one type in the macro's argument, the constraint and the kernel's class.",
    find=find,
)
