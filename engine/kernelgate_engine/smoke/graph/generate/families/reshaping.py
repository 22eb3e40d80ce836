"""Chains of nodes that only move data: reshapes, gathers and slices."""

from typing import Any

import numpy as np

from kernelgate_engine.smoke.graph.generate.builder import Builder
from kernelgate_engine.smoke.graph.generate.pattern import pattern


@pattern(opsets=(17, 21, 23), types=("float32", "int64"), pairs=40)
def reshape_chain(g: Builder) -> str:
    size = g.each("rows", 2, 0)
    x = g.input([size, 3, 4])
    first = g.each("first", "Reshape", "Unsqueeze", "Flatten")
    allow = g.vary("allowzero", int(not size), int(bool(size)), None) if size else 1
    if first == "Reshape":
        x = g.Reshape(
            x,
            g.vary("first_shape", [size, 12], [12, size], [-1, 4]),
            allowzero=g.vary("first_allowzero", allow, None),
        )
    else:
        x = g.Unsqueeze(x, axes=[1]) if first == "Unsqueeze" else g.Flatten(x, axis=(2, 1))
    x = g.Reshape(
        x, g.vary("shape", [4, size, 3, 1], [0, -1, 1, 1], [size, 1, 12, 1], [-1, 2, 3, 1]), allowzero=allow
    )
    last = g.vary("last", "none", "Squeeze", "Unsqueeze")
    return x if last == "none" else g.node(last, x, axes=[-1])


@pattern(types=("float32", "int64"), pairs=50)
def computed_shape(g: Builder) -> str:
    x = g.input([2, 4, 6])
    source = g.vary("shape_of", "input", "another", "transposed")
    measured = (
        x
        if source == "input"
        else g.input([4, 2, 6])
        if source == "another"
        else g.Transpose(x, perm=[1, 0, 2])
    )
    how = g.each("by", "Gather", "Slice")
    start = g.vary("start", None, 1)

    def dimension(index: int) -> str:
        shape = g.Shape(measured, start=start)
        if how == "Slice":
            return g.Slice(shape, [index], [index + 1 or 9])
        return g.Unsqueeze(g.Gather(shape, np.array(index), axis=0), axes=[0])

    order = g.vary("indices", [0, 1], [1, 0], [0, -1], [-1, 0], [1])
    parts: list[Any] = [dimension(index) for index in order]
    tail = g.vary("tail", "constant", "free", "product", "quotient")
    if tail == "product":
        parts = [parts[0], g.Mul(dimension(1), dimension(-1))]
    else:
        parts += [[1]] if tail == "constant" else [g.Div(parts[0], parts[0])] if tail == "quotient" else []
        parts += [[-1]]
    g.dimensions = ("symbolic", "unnamed", "static")
    return g.Reshape(x, g.Concat(*parts, axis=0), allowzero=(None, 1))


@pattern(opsets=(17, 11, 18, 21), types=("float32", "int64"), pairs=70, twisted=20)
def gathers_to_split(g: Builder) -> list[str]:
    x = g.input(g.vary("shape", [2, 3, 4], [3, 3, 3], [2, 4, 3]))
    x = g.Reshape(x, [0, 0, -1]) if g.vary("reshaped", True, False) else x
    axis = g.vary("axis", 1, -2, 0, -1)
    indices = g.vary("indices", [0, 1, 2], [2, 0, 1], [0, 1, -1], [0, 1, 1], [0, 1], [-3, -2, -1])
    forms = g.each("by", ["scalar"] * 3, ["list"] * 3, ["Slice"] * 3, ["scalar", "Slice", "list"])
    step, kind = g.vary("steps", None, 1, 2), g.vary("index_type", "int64", "int32")

    def part(index: int, form: str) -> str:
        if form == "Slice":
            return g.Slice(x, [index], [index + 1 or 99], [axis], step and [step])
        return g.Gather(x, np.array(index if form == "scalar" else [index], kind), axis=axis)

    return [part(index, form) for index, form in zip(indices, forms, strict=False)]


@pattern(types=("float32", "int64"), twisted=8)
def slices_to_split(g: Builder) -> list[str]:
    x = g.input([2, 6])
    cuts = g.each(
        "cuts",
        [0, 2, 2, 6],
        [0, 3, 2, 6],
        [0, 2, 3, 6],
        [0, -2, -2, 99],
        [0, 0, 0, 6],
        [0, 6, 6, 6],
        [4, 6, 0, 4],
    )
    steps = g.vary("steps", None, [2], [-1])
    axes = g.vary("axes", [1], [-1], None)
    return [g.Slice(x, [start], [end], axes, steps) for start, end in (cuts[:2], cuts[2:])]


@pattern(types=("float32", "int64"), pairs=40)
def gathered_range(g: Builder) -> str:
    kind = g.vary("index_type", "int64", "int32")
    start, limit, delta = g.vary(
        "range", [0, 4, 1], [1, 5, 2], [-3, 0, 1], [-2, 2, 1], [4, -1, -1], [3, 1, 1], [0, -1, 1]
    )
    first = g.given(np.array(start, kind)) if g.flag("start_at_run_time") else np.array(start, kind)
    indices = g.Range(first, g.given(np.array(limit, kind)), np.array(delta, kind))
    return g.Gather(g.input([5, 5]), indices, axis=(1, None, -1))


@pattern(types=("float32", "int64", "float16"), pairs=30)
def space_to_depth(g: Builder) -> str:
    x = g.input(g.vary("shape", [1, 2, 4, 4], [2, 1, 4, 6]))
    order = g.each("order", [0, 1, 2, 3], [0, 2, 1, 3], [3, 1, 2, 0], [0, 1, 1, 3])
    end, axes = g.vary("ends", 2**62, 4, 2, -1), g.vary("axes", [2, 3], [-2, -1], [3, 2])

    def phase(row: int, column: int) -> str:
        if g.flag("axis_by_axis"):
            return g.Slice(g.Slice(x, [row], [end], axes[:1], [2]), [column], [end], axes[1:], [2])
        return g.Slice(x, [row, column], [end, end], axes, [2, 2])

    return g.Concat(*(phase(*divmod(index, 2)) for index in order), axis=(1, -3, 2))
