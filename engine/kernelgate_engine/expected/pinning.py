"""The C++ that keeps a kernel's old hash."""

from kernelgate_engine.manifest.records import Kernel

_CPP_NAMES = {"float16": "MLFloat16", "bfloat16": "BFloat16", "string": "std::string"}
_GETTERS = {
    "optional(seq(tensor(": "GetOptionalType<TensorSeq, {}>",
    "optional(tensor(": "GetOptionalType<Tensor, {}>",
    "seq(tensor(": "GetSequenceTensorType<{}>",
    "sparse_tensor(": "GetSparseTensorType<{}>",
    "tensor(": "GetTensorType<{}>",
}


def pinning_calls(old: Kernel, new: Kernel) -> list[str]:
    """Empty if no call can. One call replaces all constraints in the hash, so each old one gets its own."""
    if (old.domain, old.op, old.since) != (new.domain, new.op, new.since):
        return []
    return [
        f'.FixedTypeConstraintForHash("{constraint.name}", {_type_list(constraint.types)})'
        for constraint in old.hash_constraints or old.constraints
    ]


def _type_list(types: tuple[str, ...]) -> str:
    if types and all(each.startswith("tensor(") for each in types):
        return f"BuildKernelDefConstraints<{', '.join(map(_cpp_type, types))}>()"
    return f"std::vector<MLDataType>{{{', '.join(f'DataTypeImpl::{_getter(each)}()' for each in types)}}}"


def _getter(type_string: str) -> str:
    for start, getter in _GETTERS.items():
        if type_string.startswith(start):
            return getter.format(_cpp_type(type_string.removeprefix(start).rstrip(")")))
    return f"GetType<{_cpp_type(type_string)}>"


def _cpp_type(type_string: str) -> str:
    kind, _, inner = type_string.removesuffix(")").partition("(")
    if kind == "map":
        key, _, value = inner.partition(",")
        return f"std::map<{_cpp_type(key)}, {_cpp_type(value)}>"
    if inner:
        return f"std::vector<{_cpp_type(inner)}>" if kind == "seq" else _cpp_type(inner)
    return f"{kind}_t" if kind.startswith(("int", "uint")) else _CPP_NAMES.get(kind, kind)
