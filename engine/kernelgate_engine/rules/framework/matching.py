"""Which nodes a kernel takes, as ONNX Runtime's registry decides it."""

from collections.abc import Iterable, Iterator

from kernelgate_engine.manifest.records import ONNX_DOMAIN, Kernel, Unread
from kernelgate_engine.rules.framework.scope import Scope
from kernelgate_engine.schemas.records import Parameter, Schema
from kernelgate_engine.snapshot import Snapshot

# In a minimal build, a node that was moved to the NHWC layout keeps the version of its original schema.
_ORIGINAL_DOMAINS = {"com.ms.internal.nhwc": (ONNX_DOMAIN, "com.microsoft")}


def are_twin_domains(first: str, second: str) -> bool:
    """The layout transformer moves a model's nodes from one to the other."""
    return first in _ORIGINAL_DOMAINS.get(second, ()) or second in _ORIGINAL_DOMAINS.get(first, ())


def last_version(kernel: Kernel) -> int:
    """`N+` takes only nodes whose schema dates from opset N. It says nothing of later schemas."""
    return kernel.since if kernel.until is None else kernel.until


def serves_version(kernel: Kernel, schema: Schema) -> bool:
    return kernel.since == schema.since or kernel.since < schema.since <= last_version(kernel)


def matched_schemas(snapshot: Snapshot, kernel: Kernel) -> list[Schema]:
    """Oldest first."""
    catalog = snapshot.schemas
    for domain in (kernel.domain, *_ORIGINAL_DOMAINS.get(kernel.domain, ())):
        if matched := [each for each in catalog.versions(domain, kernel.op) if serves_version(kernel, each)]:
            return matched
    # An inferred pin is a guess from the CPU's kernels, and another provider may be ahead of them.
    ahead = catalog.after_pin(kernel.domain, kernel.op) if catalog.pin.inferred else ()
    return [each for each in ahead if each.since == kernel.since]


def schema_doubt(snapshot: Snapshot, kernel: Kernel) -> Unread | None:
    """Why a schema that the kernel matches may be missing."""
    return snapshot.schemas.doubt(kernel.domain, kernel.op, last_version(kernel))


def with_schemas(scope: Scope) -> Iterator[tuple[Kernel, list[Schema]]]:
    """The kernels whose schemas are all known. `unknown-schema` reports the others."""
    for kernel in scope.kernels():
        schemas = matched_schemas(scope.snapshot, kernel)
        if schemas and not schema_doubt(scope.snapshot, kernel):
            yield kernel, schemas


def bound_parameter(schema: Schema, name: str) -> Parameter | None:
    """The first input or output whose type a constraint of this name tests."""
    parameters = (*schema.inputs, *schema.outputs)
    by_type = (parameter for parameter in parameters if parameter.type == name)
    by_name = (parameter for parameter in parameters if parameter.name == name)
    return next(by_type, None) or next(by_name, None)


def constraint_names(schema: Schema) -> list[str]:
    """What a constraint should call each input and output: its type parameter, if it has one."""
    declared = {each.name for each in schema.type_parameters}
    parameters = (*schema.inputs, *schema.outputs)
    return list(dict.fromkeys(each.type if each.type in declared else each.name for each in parameters))


def allowed_types(schema: Schema, name: str) -> frozenset[str] | None:
    """None if a constraint of this name binds to nothing."""
    parameter = bound_parameter(schema, name)
    if parameter is None:
        return None
    declared = (each.types for each in schema.type_parameters if each.name == parameter.type)
    return frozenset(next(declared, (parameter.type,)))


def is_optional(schema: Schema, name: str) -> bool:
    """A node may lack every argument that a constraint of this name tests, and then it passes."""
    tested = (each for each in (*schema.inputs, *schema.outputs) if name in (each.type, each.name))
    return all(each.option == "optional" for each in tested)


def takes_a_valid_node(kernel: Kernel, schema: Schema) -> bool:
    """As far as types go, whatever the kernel's range."""
    return not schema.deprecated and all(
        is_optional(schema, each.name) or set(each.types) & (allowed_types(schema, each.name) or set())
        for each in kernel.constraints
    )


def types_overlap(first: Kernel, second: Kernel) -> bool:
    """No constraint that both have tells them apart."""
    theirs = {constraint.name: constraint.types for constraint in second.constraints}
    return all(
        each.name not in theirs or not set(each.types).isdisjoint(theirs[each.name])
        for each in first.constraints
    )


def rivals(kernels: Iterable[Kernel]) -> Iterable[list[Kernel]]:
    """Of one operator name, the sets among which a node's kernel is sought, each from its oldest range."""
    by_key: dict[tuple[str, str], list[Kernel]] = {}
    for kernel in sorted(kernels, key=lambda kernel: (kernel.since, kernel.path, kernel.line)):
        by_key.setdefault((kernel.provider, kernel.domain), []).append(kernel)
    return by_key.values()


def are_akin(first: Kernel, second: Kernel) -> bool:
    """Kernels of different ranges are for the same types, although a schema may have renamed `T`."""
    if first.type_token and first.type_token == second.type_token:
        return True
    if first.token_types and len(first.token_types) == len(second.token_types):
        return first.token_types == second.token_types
    return types_overlap(first, second)
