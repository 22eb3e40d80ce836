from collections.abc import Iterator

from kernelgate_engine.manifest.records import Constraint, Kernel
from kernelgate_engine.report.records import Finding
from kernelgate_engine.report.wording import kernel_name, listed, quoted, schema_names
from kernelgate_engine.rules.framework import Rule, Scope
from kernelgate_engine.rules.framework.matching import (
    allowed_types,
    bound_parameter,
    constraint_names,
    matched_schemas,
    with_schemas,
)
from kernelgate_engine.schemas.records import Schema
from kernelgate_engine.snapshot import Snapshot


def find(scope: Scope) -> Iterator[Finding]:
    for kernel, schemas in with_schemas(scope):
        for constraint in kernel.constraints:
            if lacking := [each for each in schemas if bound_parameter(each, constraint.name) is None]:
                yield _finding(scope.snapshot, kernel, constraint, lacking, len(lacking) < len(schemas))


def _finding(
    snapshot: Snapshot, kernel: Kernel, constraint: Constraint, lacking: list[Schema], elsewhere_valid: bool
) -> Finding:
    name, schema = constraint.name, lacking[-1]
    meant = None if elsewhere_valid else _meant(kernel, constraint, schema)
    if elsewhere_valid:
        fix = "Split the range where the schema's names change."
    elif meant:
        fix = f"Did you mean `{meant}`?"
    else:
        fix = f"Remove it, or use {listed(quoted(constraint_names(schema)), last='or')}."
    return rule.about(
        kernel,
        f"{kernel_name(kernel)} constrains `{name}`, but no input or output of {schema_names(lacking)} has "
        f"that type parameter or name. Such a node fails to load, or its type goes unchecked. {fix}",
        place=constraint.place,
        parts=(name,),
        replace=(f'"{name}"', f'"{meant}"') if meant and _suits_all(snapshot, constraint, meant) else None,
    )


def _meant(kernel: Kernel, constraint: Constraint, schema: Schema) -> str | None:
    taken = {each.name for each in kernel.constraints}
    free = (name for name in constraint_names(schema) if name not in taken)
    return next(
        (name for name in free if set(constraint.types) & (allowed_types(schema, name) or set())), None
    )


def _suits_all(snapshot: Snapshot, constraint: Constraint, meant: str) -> bool:
    """A line in a wrapper macro may also serve kernels for which it is right as it is."""
    return all(
        bound_parameter(schema, meant) and not bound_parameter(schema, constraint.name)
        for kernel in snapshot.kernels_constrained_at(constraint.place)
        for schema in matched_schemas(snapshot, kernel)
    )


rule = Rule(
    id="invalid-type-constraint",
    summary="A constraint's name is neither a type parameter that the schema uses nor an input or output.",
    breaks="""
        The registry cannot tell which argument to test. Since 1.13 a model with that node fails to load.
        Older releases skip the test, so the first typed kernel in the table takes every type.
        """,
    example="""
        Resize-10 calls its data type `T`, and Resize-11 calls it `T1`:

        ```cpp
        ONNX_CPU_OPERATOR_TYPED_KERNEL(Resize, 11, float,
            KernelDefBuilder().TypeConstraint("T", DataTypeImpl::GetTensorType<float>()), Resize<float>);
        ```
        """,
    fix="""
        Use the schema's type parameter. For an argument with a fixed type, use the argument's name.
        If a wrapper macro serves several operators or opsets, give this one a macro of its own.
        """,
    find=find,
)
