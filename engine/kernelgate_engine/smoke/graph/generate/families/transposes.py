"""Transposes that are pushed through an operator, so that they cancel or merge."""

from typing import Any

import numpy as np

from kernelgate_engine.smoke.graph.generate.builder import Builder
from kernelgate_engine.smoke.graph.generate.pattern import FLOATS, pattern

SHAPE = [2, 3, 4, 5]
OPSETS_OF_AXES = (17, 11, 13, 18, 21, 23)


def _moved(g: Builder, shape: list[int] = SHAPE) -> tuple[str, list[int]]:
    """A transposed input of this shape, and the permutation that undoes it."""
    perm = g.vary("perm", [0, 3, 1, 2], [2, 0, 3, 1], None)
    inverse = np.argsort(perm or [3, 2, 1, 0]).tolist()
    return g.Transpose(g.input([shape[axis] for axis in inverse]), perm=perm), inverse


@pattern(types=("float32", "int64"), twisted=10)
def transpose_pair(g: Builder) -> list[str]:
    y, inverse = _moved(g)
    second = g.each("second", inverse, [1, 0, 2, 3], None, [0, 1, 2, 3])
    return [g.Transpose(y, perm=second) for _ in range(g.vary("consumers", 1, 2))]


@pattern(pairs=40, twisted=20)
def transpose_elementwise(g: Builder) -> str:
    y, inverse = _moved(g)
    op = g.each("op", "Add", "Where", "PRelu", "Max", "Clip", "Cast")
    shape = g.vary("other", [3, 1, 1], [5], [], SHAPE, [1, 1, 1, 1, 1], [2, 1, 1, 1, 5])
    other = g.input(shape) if g.flag("other_at_run_time") else g.weight(shape)
    if op in ("Clip", "Cast"):
        y = g.Clip(y, -0.5, 0.5) if op == "Clip" else g.cast(y, "int32")
    else:
        y = g.Where(g.input([4, 1], "bool"), y, other) if op == "Where" else g.node(op, y, other)
    return g.Transpose(y, perm=inverse if len(shape) < 5 else None)


@pattern(twisted=10)
def transpose_shared_constant(g: Builder) -> list[str]:
    shared = g.weight(g.each("shape", [3, 1, 1], [3, 3, 3], [3], [1, 3, 3, 3]))
    perms = [[0, 3, 1, 2], g.vary("second_perm", [0, 3, 1, 2], [0, 2, 3, 1])]
    sums = [g.Add(g.Transpose(g.input([1, 3, 3, 3]), perm=perm), shared) for perm in perms]
    results = [g.Transpose(y, perm=np.argsort(perm).tolist()) for y, perm in zip(sums, perms, strict=True)]
    return [*results, g.Mul(g.input([3]), shared)] if g.flag("plain_use") else results


@pattern(opsets=OPSETS_OF_AXES, pairs=60, twisted=30)
def transpose_reduce(g: Builder) -> str:
    y, inverse = _moved(g)
    op = g.each("op", "ReduceSum", "ReduceMean", "ReduceMax", "ArgMax")
    keepdims = g.vary("keepdims", None, 0)
    if op == "ArgMax":
        y = g.ArgMax(y, axis=(1, None, -1), keepdims=keepdims, select_last_index=(None, 1))
    else:
        idle = (None, 1) if g.opset >= (13 if op == "ReduceSum" else 18) else None
        y = g.node(
            op, y, axes=([1], [-1, 0], None, [], [3, 1, 2]), keepdims=keepdims, noop_with_empty_axes=idle
        )
    return g.Transpose(y, perm=None if keepdims == 0 else inverse)


@pattern(opsets=OPSETS_OF_AXES, pairs=40, twisted=30)
def transpose_axis(g: Builder) -> list[str]:
    y, inverse = _moved(g, [2, 4, 4, 2])
    op = g.each("op", "Softmax", "LogSoftmax", "Hardmax", "Concat", "Split", "Gather", "CumSum")
    axis = g.vary("axis", 1, -1, 0, -2, None)
    if op == "Split":
        uneven = g.flag("sizes_given")
        count = 2 if g.opset >= 18 and not uneven else None
        results = g.several(op, 2, y, axis=axis, split=[1, 3] if uneven else None, num_outputs=count)
    elif op == "Concat":
        results = [g.Concat(y, g.weight([2, 4, 4, 2]) if g.flag("with_constant") else y, axis=axis or 0)]
    elif op == "Gather":
        indices = np.array(g.vary("indices", [1, 0], 1, [[0], [-1]]))
        return [g.Transpose(g.Gather(y, indices, axis=axis), perm=inverse if indices.ndim == 1 else None)]
    else:
        results = [g.CumSum(y, np.array(axis or 0)) if op == "CumSum" else g.node(op, y, axis=axis)]
    return [g.Transpose(result, perm=inverse) for result in results]


@pattern(opsets=(18, 10, 13, 21), types=("float32", "int64"), pairs=40, twisted=24)
def transpose_extent(g: Builder) -> str:
    y, inverse = _moved(g)
    op = g.each("op", "Pad", "Slice", "Tile")
    if op == "Tile":
        return g.Transpose(g.Tile(y, [1, 2, 1, 3]), perm=inverse)
    axes = g.vary("axes", None, [1, 3], [-1, 0], [3, 2, 1, 0]) if op == "Slice" or g.opset >= 18 else None
    count = len(axes or SHAPE)
    if op == "Pad":
        y = g.Pad(y, pads=[0, 1, 2, 1, 1, 0, 0, 2][: 2 * count], axes=axes, mode=(None, "edge"))
    else:
        count = count if axes else g.vary("sliced_axes", 4, 2)
        kind = g.vary("index_type", "int64", "int32")
        lists = [
            [1, 0, 1, 0][:count],
            [2, 2, 3, 4][:count],
            axes,
            g.vary("steps", None, [1, 2, 1, 2][:count]),
        ]
        y = g.Slice(y, *(None if values is None else np.array(values, kind) for values in lists))
    return g.Transpose(y, perm=inverse)


@pattern(opsets=(19, 13), types=FLOATS[:1], twisted=8)
def transpose_resize(g: Builder) -> str:
    y, inverse = _moved(g, [1, 2, 3, 2])
    axes = g.vary("axes", None, [2, 3], [3, 2]) if g.opset >= 18 else None
    first = 2 if axes else 0
    target = (
        [None, [1, 2, 6, 6][first:]] if g.flag("by_sizes") else [np.array([1, 1, 2, 3][first:], "float32")]
    )
    return g.Transpose(
        g.Resize(y, None, *target, axes=axes, mode=g.each("mode", "nearest", "linear")), perm=inverse
    )


@pattern(opsets=OPSETS_OF_AXES, types=("float32", "int64"), pairs=40, twisted=20)
def transpose_rank(g: Builder) -> str:
    y, _ = _moved(g, [1, 3, 1, 4])
    op = g.each("op", "Squeeze", "Unsqueeze", "Reshape", "Flatten")
    if op == "Reshape":
        shape = g.vary(
            "shape",
            [1, 1, 3, 4],
            [3, 1, 4, 1],
            [1, 4, 1, 3],
            [0, -1, 4, 1],
            [0, 0, 4, 1],
            [3, 4],
            [1, 1, 4, 3],
        )
        y = g.Reshape(y, shape, allowzero=(None, 1))
    else:
        y = g.Flatten(y, axis=(2, 0)) if op == "Flatten" else g.node(op, y, axes=([0], [2, 0], [-2], None))
    return g.Transpose(y) if g.vary("transposed_after", True, False) else y


@pattern(types=("float32",), twisted=6)
def reshape_as_transpose(g: Builder) -> str:
    shape = g.each("shape", [1, 1, 3, 4], [1, 3, 1, 3], [2, 1, 1, 2])
    order = g.vary("order", [0, 2, 3, 1], [1, 0, 2, 3], [3, 2, 1, 0])
    y = g.Reshape(g.input(shape), [shape[axis] for axis in order])
    return g.Transpose(y, perm=([0, 3, 1, 2], [1, 0, 3, 2]))


@pattern(opsets=(17, 11, 21), types=FLOATS[:1], twisted=8)
def transpose_pool(g: Builder) -> list[str]:
    dtype = g.each("element", "uint8", "int8", "float32")
    y = g.Transpose(g.input([1, 4, 4, 3], dtype, spread=5), perm=[0, 3, 1, 2])
    window: dict[str, Any] = {
        "pads": (None, [1, 1, 0, 0]),
        "storage_order": (None, 0),
        "strides": (None, [2, 2]),
        "dilations": (None, [2, 1]),
    }
    pooled = g.several("MaxPool", 1 + g.flag("indices"), y, kernel_shape=[2, 2], **window)
    g.has_reference = False
    return [g.Transpose(each, perm=[0, 2, 3, 1]) for each in pooled]


@pattern(types=("float32", "int64"), twisted=4)
def degenerate_transpose(g: Builder) -> str:
    kind = g.each("of", "scalar", "vector", "empty constant", "empty input")
    if kind in ("scalar", "vector"):
        perm = g.vary("perm", [0][: kind == "vector"], None)
        return g.Transpose(g.Abs(g.Transpose(g.input([3][: kind == "vector"]), perm=perm)), perm=perm)
    empty = g.weight([2, 0, 4, 5]) if kind == "empty constant" else g.input([2, 0, 4, 5])
    y, inverse = _moved(g)
    return g.Transpose(g.Concat(empty, y, axis=1), perm=inverse)
