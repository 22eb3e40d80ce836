from collections.abc import Iterator

from kernelgate_engine.report.records import Finding
from kernelgate_engine.report.wording import kernel_name, schema_names
from kernelgate_engine.rules.framework import Rule, Scope
from kernelgate_engine.rules.framework.matching import bound_parameter, constraint_names, with_schemas
from kernelgate_engine.schemas.records import Schema

_RESOLVER = "onnxruntime/core/framework/kernel_type_str_resolver.cc"


def find(scope: Scope) -> Iterator[Finding]:
    if _RESOLVER not in scope.snapshot.tree:
        return
    for kernel, schemas in with_schemas(scope):
        for constraint in kernel.constraints:
            if affected := [each for each in schemas if _type_parameter_of(constraint.name, each)]:
                yield rule.about(
                    kernel,
                    f"{kernel_name(kernel)} constrains `{constraint.name}`, but the registry knows that "
                    f"argument of {schema_names(affected)} only by its type parameter. Such a node fails "
                    f"to load. Use `{_type_parameter_of(constraint.name, affected[-1])}`.",
                    place=constraint.place,
                    parts=(constraint.name,),
                )


def _type_parameter_of(name: str, schema: Schema) -> str | None:
    """None unless this is an argument's name, and no argument is known by it."""
    argument = bound_parameter(schema, name)
    return argument.type if argument and name not in constraint_names(schema) else None


rule = Rule(
    id="constraint-by-argument",
    summary="A constraint has the name of an input or output that has a type parameter.",
    breaks="""
        Since 1.13 the registry looks up such an argument by its type parameter alone, so a model with that
        node fails to load. Older trees take either name, and get no finding.
        """,
    example="""
        Neg's input is `X`, of the type `T`:

        ```cpp
        KernelDefBuilder().TypeConstraint("X", DataTypeImpl::GetTensorType<float>())
        ```
        """,
    fix="""
        Use the type parameter. An argument's name is right only where its type is fixed.
        """,
    severity="warning",
    find=find,
)
