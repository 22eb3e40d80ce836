"""C++ types as the type strings of ONNX."""

import re
from functools import lru_cache

from kernelgate_engine.cpp.limits import NotUnderstood
from kernelgate_engine.cpp.values import Type, Unknown, Value

_ELEMENTS = {
    **{name: name for name in ("float", "double", "bool", "string")},
    **{f"{sign}int{bits}_t": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "float_t": "float",
    "double_t": "double",
    "int": "int32",
    "unsigned": "uint32",
    "unsigned int": "uint32",
    "unsigned char": "uint8",
    "short": "int16",
    "long long": "int64",
    "size_t": "uint64",
    "MLFloat16": "float16",
    "BFloat16": "bfloat16",
}
# Such as `Float8E4M3FN`, and `UInt4x2`, which packs two elements.
_NARROW = re.compile(r"(?:ML)?(Float\dE\dM\d[A-Z]*|U?Int\d)(?:x\d)?")
_IN_TOKEN = re.compile(r"u?int\d+_t|[^_]+")


@lru_cache(maxsize=1024)
def element_named(name: str) -> str | None:
    narrow = _NARROW.fullmatch(name)
    return narrow[1].lower() if narrow else _ELEMENTS.get(name)


def element(kind: Value) -> str:
    if isinstance(kind, Type) and (name := element_named(kind.name)):
        return name
    if isinstance(kind, Type):
        raise NotUnderstood(f"`{kind.name}` is not a tensor's element type")
    raise NotUnderstood(kind.reason if isinstance(kind, Unknown) else "a type is needed here")


def container(kind: Value) -> str:
    """As `DataTypeImpl::GetType` takes it: a map, or a vector of maps."""
    match kind:
        case Type("map", (key, value)):
            return f"map({element(key)},{container(value)})"
        case Type("vector", (item,)):
            return f"seq({container(item)})"
    return f"tensor({element(kind)})"


@lru_cache(maxsize=1024)
def types_in_token(token: str) -> tuple[str, ...]:
    """`int8_t_float` names two. What is no type, such as `NHWC`, is left out."""
    return tuple(f"tensor({name})" for part in _IN_TOKEN.findall(token) if (name := element_named(part)))
