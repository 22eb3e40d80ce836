"""Layer normalisation, GELU and attention, as exporters spell them out."""

import math

import numpy as np

from kernelgate_engine.smoke.graph.generate.builder import Builder
from kernelgate_engine.smoke.graph.generate.pattern import FLOATS, pattern


@pattern(opsets=(17, 11, 14, 18, 21), pairs=70, twisted=30)
def layer_norm(g: Builder) -> str:
    centred = g.each("centred", True, False)
    x = g.input(g.vary("shape", [2, 4, 4], [4, 4], [4], [2, 4, 1]))
    widened = g.vary("computed_as", "", "float32", "float64")
    x = g.cast(x, widened) if widened else x
    axes = g.vary("axes", [-1], [2], [1], [1, 2], [-2, -1], [0, 2], None)

    def number(value: float) -> str:
        return g.constant(np.array(value, widened or g.type))

    mean = g.ReduceMean(x, axes=axes, keepdims=(1, 0)) if centred else ""
    deviation = g.Sub(x, mean) if centred else x
    exponent = g.vary("exponent", 2, 4)
    power = (
        g.cast(g.constant(np.array(exponent)), widened or g.type)
        if g.flag("cast_exponent")
        else number(exponent)
    )
    spread = g.ReduceMean(
        g.Pow(deviation, power),
        axes=g.vary("variance_axes", axes, [-2]),
        keepdims=g.vary("variance_keepdims", 1, 0),
    )
    numerator = g.Sub(x, mean) if centred and g.flag("subtracted_twice") else deviation
    y = g.Div(
        g.input([2, 4, 4], widened) if g.flag("other_numerator") else numerator,
        g.Sqrt(g.Add(spread, number(0.1))),
    )
    y = g.cast(y, g.type) if widened else y
    y = g.Mul(y, g.weight(g.vary("scale", [4], [], [1], [4, 4], [4, 1], [1, 1, 4])))
    return g.Add(y, g.weight(g.vary("bias", [4], [1], [4, 1], [2, 4, 4]))) if centred else y


@pattern(opsets=(17, 21), pairs=50, twisted=20)
def skip_layer_norm(g: Builder) -> list[str]:
    shape = g.vary("shape", [2, 4, 4], [4, 4], [1, 2, 4, 4])
    x = g.input(shape)
    if g.each("biased", False, True):
        x = g.Add(g.MatMul(x, g.weight([4, 4])), g.weight(g.vary("added_bias", [4], [1], [4, 1])))
    y = g.Add(x, g.input(g.vary("skip", shape, [1, 4, 4], [4, 4], [2, 1, 4], [4])))
    axis = g.vary("axis", -1, None, 1, 0)
    scale = g.vary("scale", [4], [4, 4], [1, 1, 4], [1])
    bias = g.weight(scale) if g.vary("has_bias", True, False) else None
    count = g.vary("outputs", 1, 3)
    return g.several(
        "LayerNormalization",
        count,
        y,
        g.weight(scale),
        bias,
        axis=axis,
        epsilon=(0.1, None),
        stash_type=(None, 1),
    )


def _halved(g: Builder, x: str, gate: str) -> str:
    order = g.each("halved", "input", "last", "gate")
    if order == "last":
        return g.Mul(g.Mul(x, gate), 0.5)
    return g.Mul(g.Mul(x, 0.5), gate) if order == "input" else g.Mul(x, g.Mul(gate, 0.5))


def _biased_input(g: Builder) -> tuple[str, str]:
    """The input, and what stands for it at its second use."""
    shape = g.vary("shape", [2, 3, 4], [4], [], [2, 3, 1])
    x = g.input(shape)
    bias = g.vary("bias", None, [4], [1], [3, 1], [3, 4])
    x = x if bias is None else g.Add(x, g.weight(bias))
    return x, g.input(shape) if g.flag("other_input") else x


@pattern(opsets=(17, 11, 20, 21), twisted=20)
def gelu(g: Builder) -> str:
    x, again = _biased_input(g)
    scaled = (
        g.Mul(x, math.sqrt(0.5)) if g.flag("multiplied") else g.Div(x, g.vary("divisor", math.sqrt(2), 1.3))
    )
    return _halved(g, again, g.Add(g.Erf(scaled), 1))


@pattern(opsets=(17, 11, 20, 21), twisted=30)
def fast_gelu(g: Builder) -> str:
    x, again = _biased_input(g)
    root = math.sqrt(2 / math.pi)
    if g.each("cube", "Pow", "Mul") == "Pow":
        inner = g.Mul(g.Add(x, g.Mul(g.Pow(x, 3), 0.044715)), root)
    else:
        inner = g.Mul(g.Mul(x, root), g.Add(g.Mul(g.Mul(x, 0.044715), x), 1))
    return _halved(g, again, g.Add(g.Tanh(inner), 1))


@pattern(opsets=(20, 22), twisted=8)
def bias_gelu(g: Builder) -> str:
    x = g.input(g.vary("shape", [2, 3, 4], [4], [3, 1], []))
    y = g.Add(x, g.weight(g.vary("bias", [4], [1], [], [1, 4], [3, 1])))
    return g.Gelu(y, approximate=g.each("approximate", None, "none", "tanh"))


@pattern()
def quick_gelu(g: Builder) -> str:
    x, again = _biased_input(g)
    alpha = g.each("alpha", 1.702, None, -2.0)
    scaled = x if alpha is None else g.Mul(x, g.full(g.vary("alpha_shape", [], [1], [4], [0]), alpha))
    return g.Mul(again, g.Sigmoid(scaled))


@pattern(opsets=(12,), types=FLOATS[:1], twisted=6, pairs=6)
def embedding(g: Builder) -> str:
    g.opset = g.each("written_in", 12, 17)

    def looked_up(ids: str) -> str:
        return g.Gather(g.weight([6, 4]), ids)

    kind = g.vary("id_type", "int64", "int32")
    ids = g.given(np.array([[1, 5, 2], [0, g.vary("last_id", 3, -1), 4]], kind))
    if g.each("positions_from", "Range", "constant") == "Range":
        length = g.cast(g.Gather(g.Shape(ids), np.array(1)), "int64")
        counted = g.Range(np.array(g.vary("first_position", 0, 1)), length, np.array(1))
        positions = g.Expand(g.Unsqueeze(counted, axes=[0]), g.Shape(ids))
    else:
        positions = g.constant(np.array([g.vary("positions", [0, 1, 2], [2, 0, 1])] * 2))
    y = g.Add(looked_up(ids), looked_up(positions))
    y = (
        g.Add(y, looked_up(g.given(np.array([[0, 1, 1], [1, 0, 0]], kind))))
        if g.vary("segments", True, False)
        else y
    )
    return _attended(g, _normalised(g, y))


@pattern(opsets=(12,), types=FLOATS[:1], twisted=6, pairs=6)
def attention(g: Builder) -> str:
    g.opset = g.each("written_in", 12, 17)
    return _attended(g, _normalised(g, g.input([2, 3, 4])))


def _normalised(g: Builder, x: str) -> str:
    epsilon = g.vary("epsilon", 0.1, 1e-5)
    if g.opset >= 17:
        bias = g.weight([4]) if g.vary("has_bias", True, False) else None
        return g.LayerNormalization(x, g.weight([4]), bias, epsilon=epsilon, axis=-1)
    deviation = g.Sub(x, g.ReduceMean(x, axes=[-1]))
    spread = g.Sqrt(g.Add(g.ReduceMean(g.Pow(deviation, 2), axes=[-1]), epsilon))
    return g.Add(g.Mul(g.Div(deviation, spread), g.weight([4])), g.weight([4]))


def _attended(g: Builder, x: str) -> str:
    g.dimensions = ("symbolic", "static")

    def heads(perm: list[int]) -> str:
        projected = g.Add(g.MatMul(x, g.weight([4, 4], spread=0.5)), g.weight([4]))
        return g.Transpose(g.Reshape(projected, [0, 0, 2, 2]), perm=perm)

    scores = g.MatMul(heads([0, 2, 1, 3]), heads([0, 2, 3, 1]))
    scores = g.Div(scores, g.vary("divisor", math.sqrt(2), 2.0))
    mask = g.given(np.array(g.vary("mask", [[1, 1, 0], [1, 1, 1]], [[0, 1, 1], [1, 0, 1]])))
    mask = g.cast(g.Unsqueeze(g.Unsqueeze(mask, axes=[1]), axes=[2]), g.type)
    scores = g.Add(scores, g.Mul(g.Sub(1, mask), g.vary("masked_score", -10000.0, -1.0)))
    context = g.MatMul(g.Softmax(scores, axis=(3, -1)), heads([0, 2, 1, 3]))
    merged = g.Reshape(g.Transpose(context, perm=[0, 2, 1, 3]), [0, 0, 4])
    return _normalised(g, g.Add(g.Add(g.MatMul(merged, g.weight([4, 4])), g.weight([4])), x))
