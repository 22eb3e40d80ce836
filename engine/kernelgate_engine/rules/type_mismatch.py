import re
from collections.abc import Iterator, Sequence

from kernelgate_engine.manifest.records import Constraint, Kernel
from kernelgate_engine.report.records import Finding
from kernelgate_engine.report.wording import kernel_name, listed, opsets, short_type, type_names
from kernelgate_engine.rules.framework import Rule, Scope
from kernelgate_engine.rules.framework.matching import matched_schemas, rivals
from kernelgate_engine.snapshot import Snapshot


def find(scope: Scope) -> Iterator[Finding]:
    for operator in scope.operators():
        for kernels in rivals(operator.registered):
            typed = [kernel for kernel in kernels if kernel.token_types and kernel.constraints]
            for kernel in typed:
                yield from _mismatches(kernel, typed)
                if len(set(kernel.token_types)) > 1:
                    yield from _swapped(scope.snapshot, kernel, typed)


def _mismatches(kernel: Kernel, typed: list[Kernel]) -> Iterator[Finding]:
    for position, named in enumerate(kernel.token_types):
        if constraint := _culprit(kernel, position, typed):
            yield rule.about(
                kernel,
                f"{kernel_name(kernel)} is registered for {short_type(named)}, but binds "
                f"`{constraint.name}` to {type_names(constraint.types)}. The registry goes by the "
                f"constraint, so it takes no {short_type(named)} node. Make the two agree.",
                place=constraint.place,
                parts=(named,),
            )


def _swapped(snapshot: Snapshot, kernel: Kernel, typed: list[Kernel]) -> Iterator[Finding]:
    """Nothing says which argument a token's first type is for, but its kernels of other ranges show it."""
    twins = [each for each in typed if each.type_token == kernel.type_token and each.since != kernel.since]
    ours = _argument_types(snapshot, kernel)
    swaps = [_swap(ours, _argument_types(snapshot, twin)) for twin in twins]
    # Of two that disagree, the older has been in use for longer.
    if twins and all(swaps) and (len(twins) > 1 or twins[0].since < kernel.since):
        bound = listed(f"`{each.name}` to {type_names(each.types)}" for each in swaps[0])
        yield rule.about(
            kernel,
            f"{kernel_name(kernel)} binds {bound}, and the {opsets(twins[0].since, twins[0].until)} kernel "
            "for the same types has them the other way round. The registry goes by the constraints, so nodes "
            "run code that was compiled for other types. Make the two agree.",
            place=swaps[0][0].place,
            parts=("swapped",),
        )


def _argument_types(snapshot: Snapshot, kernel: Kernel) -> dict[str, Constraint]:
    """The constraints of one type, by the name of each argument that they hold for."""
    single = {each.name: each for each in kernel.constraints if len(each.types) == 1}
    return {
        parameter.name: single[parameter.type]
        for schema in matched_schemas(snapshot, kernel)[:1]
        for parameter in (*schema.inputs, *schema.outputs)
        if parameter.type in single
    }


def _swap(ours: dict[str, Constraint], theirs: dict[str, Constraint]) -> list[Constraint]:
    """Those of ours that have each other's types."""
    shared = {name: (each.types, theirs[name].types) for name, each in ours.items() if name in theirs}
    crossed = (name for name, (a, b) in shared.items() if a != b and (b, a) in shared.values())
    return list(dict.fromkeys(ours[name] for name in crossed))


def _holds(constraint: Constraint, named: str) -> bool:
    """As a tensor, or as an element or key of a sequence or map."""
    element = short_type(named)
    return named in constraint.types or any(element in re.split(r"\W", each) for each in constraint.types)


def _culprit(kernel: Kernel, position: int, typed: list[Kernel]) -> Constraint | None:
    named = kernel.token_types[position]
    siblings = [
        each
        for each in typed
        if (each.since, len(each.token_types)) == (kernel.since, len(kernel.token_types))
        and each.token_types[position] != named
    ]
    # Siblings show which constraints follow the type. Another, as on int64 indices, may hold it by chance.
    carriers = [
        constraint
        for constraint in kernel.constraints
        if siblings and all(_binds(each, constraint.name, each.token_types[position]) for each in siblings)
    ]
    suspects = carriers or sorted(_candidates(kernel, siblings), key=lambda each: _is_explained(kernel, each))
    astray = [each for each in suspects if not _holds(each, named)]
    if len(astray) == len(suspects):
        return astray[0]
    if carriers and len(siblings) > 1 and len(kernel.token_types) == 1:
        # Kernels for half precision often keep a second parameter in float.
        return next((each for each in astray if not _holds(each, "tensor(float)")), None)
    return None


def _candidates(kernel: Kernel, siblings: list[Kernel]) -> Sequence[Constraint]:
    """A list that a sibling has too, as Cast's `T2`, holds many types and follows none."""
    shared = {(each.name, each.types) for sibling in siblings for each in sibling.constraints}
    own = [c for c in kernel.constraints if len(c.types) == 1 or (c.name, c.types) not in shared]
    return own or kernel.constraints


def _binds(kernel: Kernel, name: str, only_type: str) -> bool:
    return any((each.name, each.types) == (name, (only_type,)) for each in kernel.constraints)


def _is_explained(kernel: Kernel, constraint: Constraint) -> bool:
    return len(constraint.types) != 1 or any(_holds(constraint, named) for named in kernel.token_types)


rule = Rule(
    id="type-mismatch",
    summary="A typed registration's type differs from its constraint.",
    breaks="""
        The registry looks only at the constraint. Nodes of the constraint's type run code that was compiled
        for another, and nodes of the intended type find no kernel. A kernel for two types is also compared
        with those for the same types in other opsets, which shows when the two are swapped.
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
