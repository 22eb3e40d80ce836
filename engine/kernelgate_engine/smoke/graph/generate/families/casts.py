"""Casts, alone and in chains, and those that the runtime inserts around float16."""

from typing import Any

import numpy as np

from kernelgate_engine.smoke.graph.generate.builder import Builder
from kernelgate_engine.smoke.graph.generate.pattern import FLOATS, pattern

TYPES = ("float32", "int32", "bool", "float16", "uint8", "int8", "int64", "float64", "uint32")
WIDE_VALUES = (0, 1, 2, 100, 127, 128, 255, 256, 2049, 40_000, 2**24 + 1, 2**32, 2**53 + 1)


def _telling_values(path: list[str]) -> Any:
    """Values that each lossy step changes, and for which ONNX defines every step."""
    kinds = [np.dtype(name).kind for name in path]
    if kinds[0] == "b":
        return np.array([True, False])
    values: list[float] = (
        [*WIDE_VALUES, -1, -100, -129] if kinds[0] != "f" else [0, 0.25, 1, 1.75, 100.5, -0.5, -3.25]
    )
    if "f" in kinds:
        # A float that does not fit its integer type is undefined, and float16 may be computed as float32.
        after = [np.iinfo(name) for name in path[kinds.index("f") :] if "int" in name]
        values = [v for v in values if all(limits.min <= v <= limits.max for limits in after)]
        values = [v for v in values if "float16" not in path or abs(v) <= 2048]
        values = [v for v in values if not after or kinds[0] == "f" or "int" not in path[1] or 0 <= v < 128]
    if kinds[0] != "f":
        values = [v for v in values if np.iinfo(path[0]).min <= v <= np.iinfo(path[0]).max]
    return np.array(values, path[0])


def _chain(g: Builder, path: list[str]) -> str:
    x = g.given(_telling_values(path))
    for dtype in path[1:]:
        x = g.cast(x, dtype)
    return x


@pattern(opsets=(17, 21), types=FLOATS[:1], twisted=24)
def cast_chain(g: Builder) -> str:
    source = g.each("from", "float32", "int64", "int8", "float16", "uint8")
    return _chain(g, [source, g.each("through", *TYPES), g.each("to", source, "bool", "float64", "int32")])


@pattern(opsets=(17, 21), types=FLOATS[:1], pairs=40)
def cast_fan(g: Builder) -> list[str]:
    source = g.each("from", "float32", "float16", "int32")
    x = _chain(g, [source, g.vary("through", "float32", "float16", "int32", "int64", "float64", "bool")])
    return [g.cast(x, source), g.cast(x, g.vary("also_to", "float32", "float16", "bool", "int64"))]


@pattern(types=("float16",), twisted=24)
def half_precision(g: Builder) -> str:
    x = (
        g.cast(g.input([2, 4], "float32"), "float16")
        if g.each("cast_before", False, True)
        else g.input([2, 4])
    )
    op = g.each("op", "Add", "MatMul", "Softmax", "Transpose", "Max", "Round")
    operands = [x, g.weight([4, 4] if op == "MatMul" else [4])] if op in ("Add", "MatMul", "Max") else [x]
    y = g.node(op, *operands)
    y = g.Sigmoid(y) if g.flag("activation") else y
    return g.cast(y, "float32") if g.flag("cast_after") else y
