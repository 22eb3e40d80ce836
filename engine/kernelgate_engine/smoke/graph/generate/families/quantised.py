"""Operators between DequantizeLinear and QuantizeLinear, which become integer kernels or lose the pair."""

from typing import Any

import numpy as np
import onnx

from kernelgate_engine.smoke.graph.generate.activations import activation
from kernelgate_engine.smoke.graph.generate.builder import Builder
from kernelgate_engine.smoke.graph.generate.pattern import FLOATS, pattern
from kernelgate_engine.smoke.graph.generate.quantising import QUANTISED_OPSETS, grid, quantised_weight

SINGLE = FLOATS[:1]
HALF_TOO = ("float32", "float16")


@pattern(QUANTISED_OPSETS, HALF_TOO, pairs=70, twisted=20)
def quantised_clamp(g: Builder) -> str:
    op = g.each("op", "Relu", "Clip")
    output = grid(
        g,
        "output",
        g.vary("scale", 0.02, 0.05, -0.02),
        g.each("quantised", "uint8", "int8", "uint16", "int16"),
    )
    y = g.Neg(g.input([4, 8], spread=3))
    if op == "Relu":
        return output.snap(g.Relu(y))
    low, high = g.vary("bounds", (0.0, 6.0), (-9.0, 9.0), (-1.0, 1.0), (None, 6.0), (0.0, None))
    bounds: list[Any] = [low, high]
    if g.flag("bounds_quantised"):
        bounds = [v if v is None else g.DequantizeLinear(np.array(v * 10, "int8"), 0.1) for v in bounds]
    return output.snap(g.Clip(y, *bounds))


def _moving(g: Builder, op: str, x: str) -> list[str]:
    if op == "Split":
        return g.several(op, 2, x, split=g.vary("split", [1, 3], [2, 2]), axis=2)
    if op == "Resize":
        return [
            g.Resize(
                x, None, np.array([1, 1, 2, 3], "float32"), mode=g.each("mode", "nearest", "linear", "cubic")
            )
        ]
    operands: dict[str, list[Any]] = {
        "Reshape": [[4, -1]],
        "Gather": [[0, 0]],
        "Slice": [[1], [3], [2]],
        "Unsqueeze": [[0]],
    }
    operands |= {"Expand": [[2, 1, 1, 1]], "Pad": [[0, 0, 1, 1] * 2]}
    attributes: dict[str, dict[str, Any]] = {
        "MaxPool": {"kernel_shape": [2, 2]},
        "DepthToSpace": {"blocksize": 2},
    }
    attributes |= {"ReduceMax": {"axes": [1]}, "ReduceMin": {"axes": [1]}}
    return [g.node(op, x, *operands.get(op, []), **attributes.get(op, {}))]


@pattern(QUANTISED_OPSETS, HALF_TOO, pairs=60, twisted=24)
def quantised_move(g: Builder) -> list[str]:
    ops = (
        "MaxPool",
        "Resize",
        "Reshape",
        "Transpose",
        "Split",
        "Gather",
        "ReduceMax",
        "ReduceMin",
        "DepthToSpace",
        "Abs",
        "Pad",
    )
    op = g.each("op", *ops)
    scale = g.vary("scale", 0.125, -0.125)
    source = grid(g, "input", scale, g.vary("quantised", "uint8", "int8", "int16"))
    output = g.vary("output_grid", "same", "other scale", "other type")
    dtype = ("int8" if source.dtype == "uint8" else "uint8") if output == "other type" else source.dtype
    target = (
        source if output == "same" else grid(g, "input", scale * (1 + 2 * (output == "other scale")), dtype)
    )
    return [target.quantise(y) for y in _moving(g, op, source.input([1, 4, 4, 4]))]


@pattern(QUANTISED_OPSETS, HALF_TOO, pairs=70, twisted=20)
def quantiser_propagation(g: Builder) -> list[str]:
    op = g.each("op", "Reshape", "Transpose", "MaxPool", "Slice")
    source = g.each("from", "input", "constant", "float")
    values = grid(g, "input", g.vary("scale", 0.05, -0.05), g.vary("quantised", "int8", "uint8", "int16"))
    if source == "float":
        return [values.snap(y) for y in _moving(g, op, g.Neg(g.input([1, 4, 4, 4])))]
    constant = g.random([1, 4, 4, 4], values.dtype, spread=8)
    x = values.dequantise(g.constant(constant)) if source == "constant" else values.input([1, 4, 4, 4])
    [y] = _moving(g, op, x)
    return [g.Add(y, g.input([1])) for _ in range(g.vary("consumers", 1, 2))]


@pattern(QUANTISED_OPSETS, HALF_TOO, pairs=50)
def quantised_twice(g: Builder) -> list[str]:
    first = grid(g, "first", 0.02)
    second = grid(
        g, "second", g.vary("second_scale", 0.03, 0.02, 0.01), g.vary("second_type", first.dtype, "int8")
    )
    y = second.quantise(first.snap(g.input([1, 2, 4, 4], spread=2)))
    then = g.each("then", "nothing", "AveragePool", "Sigmoid")
    if then == "nothing":
        if g.flag("other_scale_type"):
            return [g.DequantizeLinear(y, np.array(0.03, "float16"), second.zero)]
        return [second.dequantise(y) for _ in range(g.vary("dequantisers", 1, 2))]
    window = [2, 2] if then == "AveragePool" else None
    return [first.snap(g.node(then, second.dequantise(y), kernel_shape=window))]


@pattern((21, 19), SINGLE, twisted=4)
def mixed_scale_types(g: Builder) -> str:
    zero = np.array(3, g.vary("quantised", "uint8", "int8"))
    scales = [
        np.array(0.125, dtype) for dtype in g.each("scales", ["float32", "float16"], ["float16", "float32"])
    ]
    x = g.input([2, 4], scales[0].dtype.name)
    for _ in range(g.each("pairs", 1, 2)):
        x = g.DequantizeLinear(g.QuantizeLinear(x, scales[0], zero), scales[1], zero)
        x = g.Transpose(x) if g.flag("transposed") else x
        scales.reverse()
    return x


@pattern(QUANTISED_OPSETS, HALF_TOO, pairs=60, twisted=20)
def quantised_unary(g: Builder) -> str:
    op = g.each("op", "Sigmoid", "LeakyRelu", "Softmax", "AveragePool", "GlobalAveragePool")
    source = grid(g, "input", 0.047)
    x = source.input([1, 3, 5, 5])
    moved = g.flag("transposed")
    x = source.snap(g.Transpose(x, perm=[0, 3, 1, 2])) if moved else x
    attributes: dict[str, dict[str, Any]] = {
        "LeakyRelu": {"alpha": (0.3, None)},
        "Softmax": {"axis": (-1, 1, None)},
        "AveragePool": {
            "kernel_shape": [2, 2],
            "pads": ([1, 1, 0, 0], None),
            "count_include_pad": (None, 1),
            "ceil_mode": (None, 1),
            "strides": ([2, 2], None),
            "dilations": (None, [1, 1], [2, 2]) if g.opset >= 19 else None,
        },
    }
    output = grid(g, "output", 1 / 256 if op in ("Sigmoid", "Softmax") else 0.031)
    y = output.snap(g.node(op, x, **attributes.get(op, {})))
    return g.Transpose(y, perm=[0, 2, 3, 1]) if moved else y


@pattern(QUANTISED_OPSETS, HALF_TOO, pairs=50, twisted=20)
def quantised_binary(g: Builder) -> str:
    op = g.each("op", "Add", "Mul", "Concat", "Where", "MatMul")
    x = grid(g, "input", 0.047).input([4, 4])
    other = g.vary("other", "input", "same", "per axis", "float", "other type")
    shape = g.vary("other_shape", [4, 4], [4], [])
    if other == "per axis":
        y = quantised_weight(g, [4, 4], g.vary("axis", 1, 0), 0.02, "uint8")
    elif other == "float":
        y = g.weight(shape)
    else:
        y = (
            x
            if other == "same"
            else grid(g, "other", 0.029, "int8" if other == "other type" else "").input(shape)
        )
    z = (
        g.Where(g.input([4, 4], "bool"), x, y)
        if op == "Where"
        else g.node(op, x, y, axis=0 if op == "Concat" else None)
    )
    return grid(g, "output", 0.061).snap(z)


@pattern(QUANTISED_OPSETS, HALF_TOO, pairs=150, twisted=24)
def quantised_product(g: Builder) -> str:
    op = g.each("op", "Gemm", "Conv", "MatMul", "ConvTranspose")
    is_conv, dtype = op.startswith("Conv"), g.vary("quantised", "uint8", "int8")
    source = grid(g, "input", 0.047, dtype)
    shape = [1, 4, 3, 3] if is_conv else [4, 4]
    x = source.snap(g.input(shape)) if g.flag("from_float") else source.input(shape)
    axis = g.vary("weight_axis", None, 0, 1, -1)
    kind = g.vary("weight_type", "int8", "uint8", "float")
    shape = [4, 4, 2, 2] if is_conv else [4, 4]
    weight = g.weight(shape, 0.2) if kind == "float" else quantised_weight(g, shape, axis, 0.011, kind)
    form = "none" if op == "MatMul" else g.vary("bias", "int32", "none", "float", "other scale", "zero point")
    bias = g.weight([4]) if form == "float" else None
    if form not in ("none", "float"):
        scale = np.asarray(
            0.047 * 0.011 * (1 if axis is None else np.linspace(1, 2, 4)) * (1 + 2 * (form == "other scale")),
            g.type,
        )
        zero = np.zeros(scale.shape, "int32") if form == "zero point" else None
        bias = g.DequantizeLinear(g.random([4], "int32", 600), scale, zero, axis=0)
    gemm = {"alpha": (None, 0.5), "beta": (None, 0.5), "transA": (None, 1), "transB": (None, 1)}
    y = g.node(
        op, x, weight, bias, **(gemm if op == "Gemm" else {"pads": (None, [1] * 4)} if is_conv else {})
    )
    y = activation(g, g.vary("activation", "", "Relu", "Clip"), y)
    return grid(g, "output", 0.061, dtype).snap(y) if g.vary("quantised_output", True, False) else y


@pattern(QUANTISED_OPSETS, SINGLE, pairs=50)
def quantised_transpose(g: Builder) -> str:
    shape = [2, 3, 3, 3]
    x = g.Transpose(g.input(shape), perm=[0, 3, 1, 2])
    dtype = g.vary("quantised", "int8", "uint8")
    axis = g.vary("axis", 1, -1, 2, None)
    scales = np.array([0.02, 0.05, 0.03], "float32")
    form = g.each("through", "pair", "per axis pair", "weight", "dequantised input")
    if form == "weight":
        weight = g.vary("weight", [3, 3, 3], [3], [1, 3, 3, 3], [3, 3])
        y = g.Mul(
            x, quantised_weight(g, weight, axis if axis is None or axis < len(weight) else 0, 0.02, dtype)
        )
    elif form == "per axis pair":
        zero = np.array([1, 5, 9], dtype)
        y = g.DequantizeLinear(g.QuantizeLinear(x, scales, zero, axis=axis), scales, zero, axis=axis)
    elif form == "pair":
        y = g.Neg(grid(g, "input", 0.05, dtype).snap(x))
    else:
        source = grid(g, "input", 0.05, dtype)
        y = source.dequantise(g.Transpose(source.integers(shape), perm=[0, 3, 1, 2]))
    y = g.Transpose(y, perm=([0, 2, 3, 1], [1, 0, 2, 3]))
    return grid(g, "output", 0.05, dtype).quantise(y) if g.flag("quantised_output") else y


@pattern((17, 13, 21), SINGLE, pairs=50, twisted=20)
def integer_product(g: Builder) -> str:
    shape = g.vary("shape", [4, 4], [2, 4, 4], [4])
    if g.each("dynamic", True, False):
        x, scale, zero = g.several("DynamicQuantizeLinear", 3, g.input(shape))
    else:
        x, zero = g.input(shape, "uint8", 9), g.given(np.array(7, "uint8"))
        scale = g.input(g.vary("input_scale", [], [4, 1], [4]))
    dtype = g.vary("weight_type", "int8", "uint8")
    weight_zero = g.vary("weight_zero_point", [], None, [4])
    zeros = [
        zero if g.vary("input_zero_point", True, False) else None,
        None if weight_zero is None else g.random(weight_zero, dtype),
    ]
    product = g.cast(g.MatMulInteger(x, g.random([4, 4], dtype, 4), *zeros), "float32")
    y = g.Mul(product, g.Mul(scale, g.positive(g.vary("weight_scale", [], [4], [1, 4], [4, 1], [1, 1, 1]))))
    bias = g.vary("bias", [4], None, [], [1], [4, 1], [4, 4], [1, 1, 4])
    return y if bias is None else g.Add(y, g.weight(bias, spread=9))


@pattern((21, 23), HALF_TOO, pairs=50)
def low_bit_weights(g: Builder) -> list[str]:
    name = g.each("weight_type", "INT4", "UINT4", "INT8", "UINT8")
    dtype = onnx.helper.tensor_dtype_to_np_dtype(getattr(onnx.TensorProto, name))
    depth, block, axis = g.vary("depth", 32, 40), g.vary("block_size", 16, 32, 0), g.vary("axis", 0, 1, -2)
    shape = [depth, g.vary("columns", 4, 3)]
    blocks = [-(-size // block) if block and index == axis % 2 else size for index, size in enumerate(shape)]
    scales = blocks if block else [shape[axis]]
    lowest = -8 if name.startswith("INT") else 0

    def integers(size: list[int]) -> str:
        return g.constant((g.random(size, "uint8", 9).astype("int8") % 16 + lowest).astype(dtype))

    operands = [
        integers(shape),
        g.positive(scales),
        integers(scales) if g.vary("zero_point", True, False) else None,
    ]
    results = []
    for _ in range(g.vary("dequantisers", 1, 2)):
        weight = g.DequantizeLinear(*operands, axis=axis, block_size=block or None)
        x, bias = g.input([2, depth]), g.vary("bias", None, shape[1:], [2, 1])
        if g.flag("as_gemm"):
            results.append(g.Gemm(x, weight, bias and g.weight(bias, 9), alpha=(None, 0.5), beta=(None, 0.5)))
        else:
            results.append(g.Add(g.MatMul(x, weight), g.weight(bias, 9)) if bias else g.MatMul(x, weight))
    return results


@pattern(QUANTISED_OPSETS, SINGLE, pairs=30)
def quantised_where(g: Builder) -> str:
    x = grid(g, "input", 0.047).input([4, 4])
    value = g.full(g.vary("constant_shape", [], [1]), g.each("constant", 1.3, -1.3, 0, -1e4))
    branches = [value, x] if g.flag("constant_first") else [x, value]
    y = g.Where(g.input([4, 4], "bool"), *branches)
    return (
        grid(g, "output", g.vary("output_scale", 0.047, 0.2)).snap(y)
        if g.vary("quantised_output", True, False)
        else y
    )
