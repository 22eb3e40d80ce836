"""A made-up runtime with the measures of today's ONNX Runtime, or a multiple of them."""

import random

import onnx.defs

from kernelgate_cli.demo.sample import sample_base

# Today: 4,800 source files with 44 MB, of which 600 register 4,300 kernels. The median of those reaches
# 114 of the tree's headers, with 1.5 MB, and nine in ten reach each of these of the standard library.
STANDARD_HEADERS = (
    *("algorithm", "array", "atomic", "cassert", "cctype", "chrono", "climits", "cmath", "codecvt"),
    *("cstdarg", "cstddef", "cstdint", "cstring", "ctime", "exception", "filesystem", "functional"),
    *("iosfwd", "iostream", "iterator", "limits", "locale", "map", "memory", "mutex", "numeric"),
    *("optional", "ostream", "set", "sstream", "stdexcept", "string", "string_view", "tuple"),
    *("type_traits", "unordered_map", "unordered_set", "utility", "variant", "vector"),
)
PROVIDERS, FILES_FOR_EACH, HEADERS, OTHER_FILES = 12, 50, 2000, 2200
_COMMON_HEADERS = 70
_TYPES = ("float", "double", "MLFloat16")
_FUNCTION = """// Computes step {0}; the {{braces}} and "quotes" here are not code.
inline int Step{0}(const float* input, float* output, int count) {{
  for (int index = 0; index < count; ++index) {{
    output[index] = input[index] * {1} + SCALE(index);
  }}
  return Check(count > {1}, "count is too small");
}}
"""
_WRAPPER = """#define REGISTER(op, since, type) \\
  ONNX_OPERATOR_TYPED_KERNEL_EX(op, kOnnxDomain, since, type, {0}, \\
      KernelDefBuilder().TypeConstraint("T", DataTypeImpl::GetTensorType<type>()), op<type>)
"""


def files(scale):
    """Pairs of a path and its bytes."""
    chance = random.Random(0)
    yield from ((path, text) for path, text in sample_base().items() if path.startswith("include/"))
    for number in range(HEADERS * scale):
        # The common ones form a tree under the first. Each other includes that, and a chain of its own kind.
        is_common = number < _COMMON_HEADERS
        below = [n for n in (2 * number + 1, 2 * number + 2) if n < _COMMON_HEADERS]
        includes = "".join(map(_include, below if is_common else (0, number * 3 // 4)))
        includes += "".join(f"#include <{name}>\n" for name in STANDARD_HEADERS[number : number + 1])
        functions = _functions(chance, 17000 if is_common else 7000)
        text = f"#pragma once\n{includes}#define LIMIT_{number} {number}\n{functions}"
        yield f"onnxruntime/core/common/header{number}.h", text.encode()
    for number in range(OTHER_FILES * scale):
        text = _include(chance.randrange(HEADERS * scale)) + _functions(chance, 10000)
        yield f"onnxruntime/core/other/file{number}.cc", text.encode()
    for number in range(PROVIDERS * scale):
        yield from _provider(f"kVendor{number}", chance, scale)


def _provider(name, chance, scale):
    folder = f"onnxruntime/core/providers/{name.lower()}"
    yield (
        f"{folder}/name.h",
        f'#include "core/framework/op_kernel.h"\nconstexpr auto {name} = "{name[1:]}";\n'.encode(),
    )
    rows, operators = [], _operators()
    for number in range(FILES_FOR_EACH):
        kernels = [(*op, kind) for op in operators[number::FILES_FOR_EACH] for kind in _TYPES]
        includes = '#include "name.h"\n' + "".join(
            _include(chance.randrange(HEADERS * scale)) for _ in range(5)
        )
        uses = "".join(f"REGISTER({op}, {since}, {kind})\n" for op, since, kind in kernels)
        yield (
            f"{folder}/kernels{number}.cc",
            (includes + _WRAPPER.format(name) + uses + _functions(chance, 11000)).encode(),
        )
        rows += [f"{name}, kOnnxDomain, {since}, {kind}, {op}" for op, since, kind in kernels]
    listed = "".join(
        f"  BuildKernelCreateInfo<ONNX_OPERATOR_TYPED_KERNEL_CLASS_NAME({row})>,\n" for row in rows
    )
    yield (
        f"{folder}/table.cc",
        f'#include "name.h"\nconst BuildKernelCreateInfoFn table[] = {{\n{listed}}};\n'.encode(),
    )


def _operators():
    schemas = [each for each in onnx.defs.get_all_schemas() if not each.domain and not each.deprecated]
    on_floats = [
        (schema.name, schema.since_version)
        for schema in schemas
        if any(
            c.type_param_str == "T" and "tensor(double)" in c.allowed_type_strs
            for c in schema.type_constraints
        )
    ]
    return sorted(on_floats)[:120]


def _include(number):
    return f'#include "core/common/header{number}.h"\n'


def _functions(chance, characters):
    count = characters // len(_FUNCTION)
    return "".join(_FUNCTION.format(chance.randrange(10**9), chance.randrange(100)) for _ in range(count))
