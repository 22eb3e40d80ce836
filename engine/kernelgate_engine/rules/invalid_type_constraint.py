from collections.abc import Iterator

from kernelgate_engine.manifest.records import Constraint, Kernel
from kernelgate_engine.report.records import Finding
from kernelgate_engine.report.wording import kernel_name, listed, quoted, schema_names
from kernelgate_engine.rules.framework import Rule, Scope
from kernelgate_engine.rules.framework.matching import (
    allowed_types,
    bound_parameter,
    matched_schemas,
    with_schemas,
)
from kernelgate_engine.schemas.records import Parameter, Schema
from kernelgate_engine.snapshot import Snapshot

# Where the runtime has this file, an argument that has a type parameter is known by that alone.
_RESOLVER = "onnxruntime/core/framework/kernel_type_str_resolver.cc"


def find(scope: Scope) -> Iterator[Finding]:
    snapshot = scope.snapshot
    for kernel, schemas in with_schemas(scope):
        for constraint in kernel.constraints:
            if lacking := [each for each in schemas if not _is_legal(snapshot, each, constraint.name)]:
                yield _finding(snapshot, kernel, constraint, lacking, len(lacking) < len(schemas))


def _is_legal(snapshot: Snapshot, schema: Schema, name: str) -> bool:
    return name in _names(schema) if _RESOLVER in snapshot.tree else bool(bound_parameter(schema, name))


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
        fix = f"Remove it, or use {listed(quoted(_names(schema)), last='or')}."
    if bound_parameter(schema, name):
        problem = (
            f"the registry knows that argument of {schema_names(lacking)} by another name. "
            "Such a node fails to load."
        )
    else:
        problem = (
            f"no input or output of {schema_names(lacking)} has that type parameter or name. "
            "Such a node fails to load, or its type goes unchecked."
        )
    return rule.about(
        kernel,
        f"{kernel_name(kernel)} constrains `{name}`, but {problem} {fix}",
        place=constraint.place,
        parts=(name,),
        replace=(f'"{name}"', f'"{meant}"') if meant and _suits_all(snapshot, constraint, meant) else None,
    )


def _names(schema: Schema) -> list[str]:
    """What a constraint should call each input and output: its type parameter, if it has one."""
    return list(dict.fromkeys(_name_of(each, schema) for each in (*schema.inputs, *schema.outputs)))


def _name_of(parameter: Parameter, schema: Schema) -> str:
    is_declared = any(each.name == parameter.type for each in schema.type_parameters)
    return parameter.type if is_declared else parameter.name


def _meant(kernel: Kernel, constraint: Constraint, schema: Schema) -> str | None:
    taken = {each.name for each in kernel.constraints}
    if argument := bound_parameter(schema, constraint.name):
        return None if _name_of(argument, schema) in taken else _name_of(argument, schema)
    free = (name for name in _names(schema) if name not in taken)
    return next(
        (name for name in free if set(constraint.types) & (allowed_types(schema, name) or set())), None
    )


def _suits_all(snapshot: Snapshot, constraint: Constraint, meant: str) -> bool:
    """A line in a wrapper macro may also serve kernels for which it is right as it is."""
    return all(
        _is_legal(snapshot, schema, meant) and not _is_legal(snapshot, schema, constraint.name)
        for kernel in snapshot.kernels_constrained_at(constraint.place)
        for schema in matched_schemas(snapshot, kernel)
    )


rule = Rule(
    id="invalid-type-constraint",
    summary="A constraint's name is neither a type parameter that the schema uses nor an input or output.",
    breaks="""
        The registry cannot tell which argument to test. Since 1.13 a model with that node fails to load.
        Older releases skip the test, so the first typed kernel in the table takes every type.
        Since 1.13, too, an input's or output's name serves only if that argument has no type parameter.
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
