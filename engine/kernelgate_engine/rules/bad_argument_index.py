from collections.abc import Iterator

from kernelgate_engine.manifest.records import ArgumentIndex
from kernelgate_engine.report.records import Finding
from kernelgate_engine.report.wording import counted, kernel_name, listed, quoted, schema_names
from kernelgate_engine.rules.framework import Rule, Scope
from kernelgate_engine.rules.framework.matching import with_schemas
from kernelgate_engine.schemas.records import Parameter, Schema


def find(scope: Scope) -> Iterator[Finding]:
    for kernel, schemas in with_schemas(scope):
        for use in kernel.indices:
            if any(_exists(use, schema) for schema in schemas):
                continue
            fullest = max(reversed(schemas), key=lambda schema: len(_side(use, schema)))
            names = [parameter.name for parameter in _side(use, fullest)]
            has = counted(len(names), use.side) + (f" ({listed(quoted(names))})" if names else "")
            yield rule.about(
                kernel,
                f"{kernel_name(kernel)} passes {use.side} {use.index} to `{use.method}`, but "
                f"{schema_names([fullest])} has {has}, counted from 0. "
                "Correct the index, or remove the call.",
                place=use.place,
                parts=(f"{use.method} {use.side} {use.index}",),
            )


def _side(use: ArgumentIndex, schema: Schema) -> tuple[Parameter, ...]:
    return schema.inputs if use.side == "input" else schema.outputs


def _exists(use: ArgumentIndex, schema: Schema) -> bool:
    parameters = _side(use, schema)
    return use.index >= 0 and (use.index < len(parameters) or any(p.option == "variadic" for p in parameters))


rule = Rule(
    id="bad-argument-index",
    summary="A memory-type, alias or in-place index is past the schema's inputs or outputs.",
    breaks="""
        The call has no effect. If it was meant for another argument, that one stays on the device while the
        kernel reads it on the host, or gets a buffer of its own while the kernel assumes a shared one.
        """,
    example="""
        Flatten has one input. This line came along with a copy of Reshape's registration:

        ```cpp
        (*KernelDefBuilder::Create()).Alias(0, 0).InputMemoryType(OrtMemTypeCPU, 1)
        ```
        """,
    fix="Count from 0 in the schema of that opset. Remove the call from ranges that lack the argument.",
    find=find,
)
