"""The lists of types that ONNX's `OpSchema` offers, such as `all_tensor_types_ir4()`.

They are in ONNX's C++, which is neither in the tree nor exposed by the package.
"""

import re

_FLOATS = ("float16", "float", "double")
_WIDE_INTEGERS = ("uint32", "uint64", "int32", "int64")
_NUMBERS = ("uint8", "uint16", "int8", "int16", *_WIDE_INTEGERS, *_FLOATS)
_COMPLEX = ("complex64", "complex128")

_ADDED_IN_IR = {
    4: ("bfloat16",),
    9: ("float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz"),
    10: ("uint4", "int4"),
    11: ("float4e2m1",),
    12: ("float8e8m0",),
    13: ("uint2", "int2"),
    14: ("float6e2m3", "float6e3m2"),
}
_NEWEST_IR = max(_ADDED_IN_IR)

# The first elements of each list, and the last IR version whose types it took up.
_TENSOR_LISTS = {
    "all_tensor_types": ((*_NUMBERS, "string", "bool", *_COMPLEX), _NEWEST_IR),
    "all_non_complex_tensor_types": ((*_NUMBERS, "string", "bool"), _NEWEST_IR),
    "all_non_string_tensor_types": ((*_NUMBERS, "bool", *_COMPLEX), _NEWEST_IR),
    "all_numeric_types": (_NUMBERS, _NEWEST_IR),
    "all_non_complex_numeric_types_plus_bool": ((*_NUMBERS, "bool"), 4),
    "all_float_types": (_FLOATS, 9),
    "all_float_types_plus_Xint8": ((*_FLOATS, "int8", "uint8"), 4),
    "numeric_types_for_math_reduction": ((*_WIDE_INTEGERS, *_FLOATS), 9),
}
_NAME = re.compile(r"(\w+?)(?:_ir(\d\d?)|(_with_bfloat))?")


def type_list(function: str) -> list[str] | None:
    """None if there is no such list, or it is of an IR version that is not known here."""
    name = _NAME.fullmatch(function)
    if not name:
        return None
    family, ir = name[1], 4 if name[3] else int(name[2] or 0)
    if ir > _NEWEST_IR:
        return None
    if family in _TENSOR_LISTS:
        return _tensors(family, ir)
    if family in ("all_tensor_sequence_types", "all_numeric_sequence_types"):
        return _wrapped("seq", _tensors(family.replace("_sequence", ""), ir))
    if family == "all_optional_types":
        sequences = _wrapped("seq", _tensors("all_tensor_types", min(ir, 4)))
        return _wrapped("optional", sequences + _tensors("all_tensor_types", ir))
    return None


def _tensors(family: str, ir: int) -> list[str]:
    first, last_ir = _TENSOR_LISTS[family]
    added = [each for since, types in _ADDED_IN_IR.items() if since <= min(ir, last_ir) for each in types]
    return _wrapped("tensor", [*first, *added])


def _wrapped(container: str, types: list[str]) -> list[str]:
    return [f"{container}({each})" for each in types]
