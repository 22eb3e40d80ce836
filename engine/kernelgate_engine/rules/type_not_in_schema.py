from collections.abc import Iterator

from kernelgate_engine.manifest.records import Constraint, Kernel
from kernelgate_engine.report.records import Finding
from kernelgate_engine.report.wording import kernel_name, schema_names, type_names
from kernelgate_engine.rules.framework import Rule, Scope
from kernelgate_engine.rules.framework.matching import allowed_types, is_optional, with_schemas
from kernelgate_engine.schemas.records import Schema


def find(scope: Scope) -> Iterator[Finding]:
    for kernel, schemas in with_schemas(scope):
        for constraint in kernel.constraints:
            allowed = [(each, types) for each in schemas if (types := allowed_types(each, constraint.name))]
            if allowed and constraint.types:
                yield from _judge(kernel, constraint, allowed)


def _judge(
    kernel: Kernel, constraint: Constraint, allowed: list[tuple[Schema, frozenset[str]]]
) -> Iterator[Finding]:
    name, schemas = constraint.name, [schema for schema, _ in allowed]
    ever = frozenset[str]().union(*(types for _, types in allowed))
    outside = [each for each in constraint.types if each not in ever]
    parts = tuple(f"{name}={each}" for each in outside)
    newest, newest_types = allowed[-1]
    if len(outside) == len(constraint.types):
        # Leaving out a typed kernel's own type makes one message of all its siblings'.
        what = "this type" if tuple(outside) == kernel.token_types else type_names(outside)
        is_avoidable = any(is_optional(schema, name) for schema in schemas)
        nodes = f"node that has an argument of type `{name}`" if is_avoidable else "node"
        yield rule.about(
            kernel,
            f"{kernel_name(kernel)} can match no valid {nodes}: it binds `{name}` to {what}, and in "
            f"{schema_names(schemas)} `{name}` is {type_names(sorted(ever), last='or')}. "
            "Constrain the right parameter, or remove the kernel.",
            place=None if what == "this type" and len(kernel.constraints) == 1 else constraint.place,
            severity="warning" if is_avoidable else "error",
            parts=parts,
        )
    elif newest_types.isdisjoint(constraint.types):
        yield rule.about(
            kernel,
            f"{kernel_name(kernel)} takes no node of {schema_names([newest])}, where `{name}` is "
            f"{type_names(sorted(newest_types), last='or')}. Split the range where `{name}` changes.",
            place=constraint.place,
            severity="warning",
            parts=(f"{name}@{newest.since}",),
        )
    elif outside and not constraint.from_blanket_list:
        yield rule.about(
            kernel,
            f"{kernel_name(kernel)} lists {type_names(outside)} for `{name}`, which no valid node of "
            f"{schema_names(schemas)} has. Drop what the schema does not allow from this range.",
            place=constraint.place,
            severity="warning",
            parts=parts,
        )


rule = Rule(
    id="type-not-in-schema",
    summary="A kernel registers a type that the schema does not allow.",
    breaks="""
        If a constraint has no legal type left, no model can use the kernel, and those that it was meant for
        fail to load or fall back to another provider. That is an error. If only some types are illegal,
        they are dead code and a false claim in the documentation, and the finding is a warning.
        `AllTensorTypes()` and its kin exceed old schemas by design, and are not reported.
        """,
    example="""
        From opset 23, QuantizeLinear's `T2` is the type of the scale, and the quantized type is `T3`:

        ```cpp
        ONNX_CPU_OPERATOR_TYPED_KERNEL(QuantizeLinear, 23, int8_t,
            KernelDefBuilder().TypeConstraint("T2", DataTypeImpl::GetTensorType<int8_t>()), ...);
        ```
        """,
    fix="""
        Check which parameter the type belongs to in that version of the schema. If the type came with a
        later opset, register it from there. For one of ONNX Runtime's own operators, add it to the schema.
        """,
    find=find,
)
