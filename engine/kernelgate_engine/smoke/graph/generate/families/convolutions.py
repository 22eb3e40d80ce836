"""What is folded into convolutions and pools, and the blocked layout that they run in."""

from typing import Any

import numpy as np

from kernelgate_engine.smoke.graph.generate.activations import ACTIVATIONS, activation
from kernelgate_engine.smoke.graph.generate.builder import Builder
from kernelgate_engine.smoke.graph.generate.pattern import FLOATS, pattern


def _conv(g: Builder, x: str, channels: int = 4, rank: int = 2) -> str:
    group = g.vary("group", 1, 2, channels)
    weight = g.weight([channels, channels // group] + [g.vary("kernel", 3, 1, 2)] * rank, spread=0.3)
    padding = g.vary("padding", "pads", "none", "SAME_UPPER", "SAME_LOWER", "VALID", "NOTSET")
    pads = [1] * rank + [0] * rank if padding in ("pads", "NOTSET") else None
    bias = g.weight([channels]) if g.vary("has_bias", True, False) else None
    auto_pad = padding if padding.isupper() else None
    return g.Conv(x, weight, bias, group=group, pads=pads, auto_pad=auto_pad, strides=(None, [2] * rank))


def _batch_norm(g: Builder, x: str, channels: int) -> str:
    statistics = [g.weight([channels]) for _ in range(3)]
    return g.BatchNormalization(x, *statistics, g.positive([channels]), epsilon=(0.1, None))


def _pointwise(g: Builder, x: str, inputs: int, outputs: int) -> str:
    return g.Conv(x, g.weight([outputs, inputs, 1, 1], spread=0.3), g.weight([outputs]))


@pattern(pairs=40)
def conv_constant(g: Builder) -> str:
    op, rank = g.each("op", "Add", "Mul"), g.vary("rank", 2, 1, 3)
    y = _conv(g, g.input([1] + [4] * (rank + 1)), rank=rank)
    ones = [1] * rank
    shape = g.vary(
        "operand",
        [4, *ones],
        [1, 4, *ones],
        [],
        [1],
        [1, *ones],
        [3],
        [*ones, 3],
        [4, 1, *ones],
        [1, 1, 4, *ones],
    )
    return g.node(op, y, g.weight(shape))


@pattern(opsets=(17, 15, 21, 22), pairs=20)
def conv_batch_norm(g: Builder) -> str:
    rank = g.vary("rank", 2, 1, 3)
    x = g.input([2] + [4] * (rank + 1))
    y = g.ConvTranspose(x, g.weight([4, 4] + [2] * rank)) if g.flag("transposed") else _conv(g, x, rank=rank)
    if g.vary("training_mode", 0, 1):
        statistics = [g.positive([4]) for _ in range(4)]
        return g.several("BatchNormalization", 3, y, *statistics, training_mode=1)[0]
    return _batch_norm(g, y, 4)


@pattern(twisted=24)
def conv_activation(g: Builder) -> str:
    op = g.each("activation", *ACTIVATIONS)
    channels = g.vary("channels", 16, 3)
    y = _pointwise(g, g.input([1, channels, 2, 3]), channels, channels)
    return activation(g, g.vary("then", "", "Relu", "Tanh"), activation(g, op, y))


@pattern(pairs=40, twisted=24)
def conv_residual(g: Builder) -> str:
    channels, other = g.each("channels", 16, 3), g.each("other", "input", "Conv", "source")
    x = g.input([1, channels, 3, 3])
    bias = g.weight([channels]) if g.vary("has_bias", True, False) else None
    y = g.Conv(x, g.weight([channels, channels, 1, 1], spread=0.3), bias)
    y = activation(g, g.vary("before", "", "Relu"), y)
    shape = g.vary("shape", [1, channels, 3, 3], [1, channels, 1, 1], [2, channels, 3, 3], [3])
    z = x if other == "source" else g.input(shape)
    z = _pointwise(g, z, channels, channels) if other == "Conv" else z
    y = g.node(g.vary("op", "Add", "Sum", "Mul"), y, y if g.flag("doubled") else z)
    return activation(g, g.vary("activation", "Relu", "", "Clip", "LeakyRelu"), y)


@pattern(opsets=(17, 10, 18, 19, 22), pairs=130, twisted=24)
def pad_window(g: Builder) -> str | list[str]:
    op = g.each("op", "AveragePool", "MaxPool", "Conv")
    rank = g.vary("rank", 2, 1)
    x = g.input([1, 2] + [4] * rank)
    start, end = g.vary("pad", [1, 1], [0, 1], [2, 2], [-1, 1], [0, 0])
    outer = g.vary("padded_batch", 0, 1)
    pads = [outer, 0, *[start] * rank, 0, 0, *[end] * rank]
    value, mode = g.vary("value", None, 0.0, 1.5), g.vary("mode", None, "constant", "reflect", "edge")
    axes = g.vary("axes", None, [2, 3, 0, 1][2 - rank :], list(range(rank + 2))) if g.opset >= 18 else None
    y = g.Pad(x, pads=pads, mode=mode, axes=axes, **{"value" if g.opset < 11 else "constant_value": value})
    y = g.cast(y, g.vary("to", "float32", "float16")) if g.flag("cast_between") else y
    padding = g.vary("window_padding", "zeros", "none", "ones", "SAME_UPPER", "VALID")
    window: dict[str, Any] = {
        "pads": {"zeros": [0] * 2 * rank, "ones": [1] * 2 * rank}.get(padding),
        "auto_pad": padding if padding.isupper() else None,
        "strides": (None, [2] * rank),
    }
    if op == "Conv":
        return g.Conv(y, g.weight([2, 2] + [2] * rank), dilations=(None, [2] * rank), **window)
    window |= {"kernel_shape": [g.vary("kernel", 2, 3)] * rank, "ceil_mode": (None, 1)}
    if op == "AveragePool":
        return g.AveragePool(y, count_include_pad=(None, 0, 1), **window)
    return g.several("MaxPool", 1 + g.flag("indices"), y, **window)


@pattern(opsets=(18,), types=FLOATS[:1], twisted=0)
def pad_of_axes(g: Builder) -> str:
    axes = g.each("axes", [2, 3], [3, 2, 1, 0], [0, 1, 3, 2], [-1], [-4, -3, -2, -1])
    pads = [0, 0, 1, 0, 0, 0, 1, 0] if len(axes) == 4 else [1] * 2 * len(axes)
    y = g.Pad(g.input([1, 2, 4, 4]), pads, None, axes)
    if g.each("op", "Conv", "AveragePool") == "Conv":
        return g.Conv(y, g.weight([2, 4 if axes[0] == 3 else 2, 2, 2]), pads=[0] * 4)
    return g.AveragePool(y, kernel_shape=[2, 2], pads=[0] * 4, count_include_pad=1)


@pattern(types=FLOATS[:1], twisted=6)
def blocked_conv(g: Builder) -> str:
    channels = g.each("channels", 16, 4, 32)
    x = g.input([1, channels, 4, 4])
    return _conv(
        g,
        g.Transpose(g.input([1, 4, 4, channels]), perm=[0, 3, 1, 2]) if g.flag("from_nhwc") else x,
        channels,
    )


@pattern(opsets=(17, 11, 19, 22), types=FLOATS[:1], pairs=60, twisted=8)
def blocked_pool(g: Builder) -> str:
    op = g.each("op", "AveragePool", "MaxPool", "GlobalAveragePool", "GlobalMaxPool")
    x = g.input([1, 16, 5, 5])
    x = _pointwise(g, x, 16, 16) if g.flag("after_conv") else x
    if op.startswith("Global"):
        return g.node(op, x)
    window = {
        "pads": ([1, 1, 1, 1], None, [0, 1, 1, 0]),
        "strides": ([2, 2], None, [3, 3]),
        "ceil_mode": (None, 1),
    }
    own = {"count_include_pad": (None, 1)} if op == "AveragePool" else {"dilations": (None, [2, 2])}
    return g.node(op, x, kernel_shape=([3, 3], [2, 2]), **window, **own)


@pattern(opsets=(17, 19, 21), types=FLOATS[:1], pairs=60, twisted=6)
def blocked_resize(g: Builder) -> str:
    y = _pointwise(g, g.input([1, 16, 3, 3]), 16, 16)
    scales: list[float] = g.vary("scales", [1, 1, 2, 2], [1, 1, 3, 1], [1, 1, 1.5, 2], [1, 2, 2, 2])
    sizes = [int(size * scale) for size, scale in zip([1, 16, 3, 3], scales, strict=True)]
    target = [None, sizes] if g.flag("by_sizes") else [np.array(scales, "float32")]
    transform = ("asymmetric", None, "align_corners", "pytorch_half_pixel")
    mode = g.each("mode", "nearest", "linear")
    rounding = ("floor", None, "ceil") if mode == "nearest" else None
    return g.Resize(
        y, None, *target, mode=mode, coordinate_transformation_mode=transform, nearest_mode=rounding
    )


@pattern(opsets=(17, 21), types=FLOATS[:1], pairs=30)
def blocked_consumer(g: Builder) -> str:
    channels = g.vary("channels", 16, 20)
    x = g.input([1, 16, 2, 2])
    y = _pointwise(g, x, 16, channels)
    op = g.each("op", "Concat", "BatchNormalization", "Transpose", "Mul", "gate", "HardSwish by parts")
    if op == "Concat":
        y = g.Concat(y, _pointwise(g, x, 16, g.vary("other_channels", channels, 8)), axis=(1, -3, 0, 2))
    elif op == "Transpose":
        y = g.Transpose(y, perm=([0, 2, 3, 1], [0, 3, 2, 1], None))
    elif op == "Mul":
        y = g.Mul(
            g.Relu(y),
            g.weight(
                g.vary("scale", [channels, 1, 1], [1, channels, 1, 1], [1], [2], [1, 1, channels, 1, 1])
            ),
        )
    elif op == "gate":
        y = g.node(g.vary("by", "Mul", "Add"), y, g.Sigmoid(g.GlobalAveragePool(y)))
    elif op == "HardSwish by parts":
        y = g.Mul(y, g.HardSigmoid(y, alpha=(1 / 6, None), beta=(0.5, 0.2)))
    else:
        y = _batch_norm(g, g.Relu(y), channels)
    return activation(g, g.vary("then", "", "Relu"), y)
