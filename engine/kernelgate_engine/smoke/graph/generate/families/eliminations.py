"""Nodes that do nothing, and ones that only seem to."""

import numpy as np

from kernelgate_engine.smoke.graph.generate.builder import Builder
from kernelgate_engine.smoke.graph.generate.pattern import NUMBERS, pattern

LARGEST = np.iinfo(np.int64).max


@pattern(types=NUMBERS, pairs=90)
def neutral_operand(g: Builder) -> str:
    op, neutral = g.each("op", ("Add", 0), ("Sub", 0), ("Mul", 1), ("Div", 1))
    x = g.Neg(g.input(g.vary("shape", [2, 3], [], [1], [3, 1], [0])))
    shape = g.vary("constant_shape", [], [1], [1, 1, 1], [3], [0])
    operands = [x, g.full(shape, g.vary("value", neutral, 1 - neutral or -1))]
    return g.node(op, *(operands[::-1] if g.flag("constant_first") else operands))


@pattern(types=(*NUMBERS, "bool"))
def identity(g: Builder) -> list[str]:
    source = g.each("source", "node", "input", "constant", "later output")
    x = g.weight([2, 4]) if source == "constant" else g.input([2, 4])
    others = []
    if source == "node":
        x = g.Concat(x, x, axis=0)
    if source == "later output":
        *others, x = g.several("Split", 2, x, axis=1, num_outputs=2 if g.opset >= 18 else None)
    y = g.Identity(g.Identity(x) if g.flag("chained") else x)
    others += [g.Identity(x)] if g.flag("sibling") else []
    return [y, *others]


@pattern(opsets=(17, 10, 12, 22))
def dropout(g: Builder) -> list[str]:
    x = g.Neg(g.input([4, 8]))
    training = g.vary("training_mode", None, False, True)
    # An inference build drops Dropout in training mode too, on purpose.
    ratio = 0.0 if training else g.vary("ratio", None, 0.0, 0.5)
    settings = [ratio, None if training is None else np.array(training)] if g.opset >= 12 else []
    mask = g.each("mask", "absent", "unused", "used")
    y, *masks = g.several("Dropout", 1 if mask == "absent" else 2, x, *settings)
    return [y, *masks] if mask == "used" and g.opset >= 12 else [y]


@pattern(types=("float32", "int64"), pairs=70)
def whole_slice(g: Builder) -> str:
    x = g.Neg(g.input([4, 5]))
    start, end = g.vary("starts", 0, 1, -1, -9), g.vary("ends", LARGEST, 2**31 - 1, 5, 4, -1, -LARGEST)
    step = g.vary("steps", None, 1, 2, -1)
    # Stepping backwards, the runtime takes the largest integer for "to the start", on purpose.
    g.has_reference = step != -1
    axes = g.vary("axes", [1], None, [-1], [0, 1])
    count = len(axes or [0])
    kind = g.vary("index_type", "int64", "int32")
    bounds = [np.full(count, np.clip(v, np.iinfo(kind).min, np.iinfo(kind).max), kind) for v in (start, end)]
    steps = None if step is None else np.full(count, step, kind)
    return g.Slice(x, *bounds, None if axes is None else np.array(axes, kind), steps)


@pattern(types=NUMBERS, pairs=40)
def idle_expand(g: Builder) -> str:
    x = g.Neg(g.input(g.vary("shape", [2, 3], [1, 3], [2, 1], [], [1], [0, 3], [1, 1])))
    return g.Expand(x, g.vary("target", [2, 3], [1], [3], [1, 1, 1], [1, 3], [0, 1], [0], []))


@pattern(types=NUMBERS)
def unsqueezed_constant(g: Builder) -> str:
    axes = g.vary("axes", [0], [-1], [0, 3], [3, 0], [-1, -2], [-4, 1], [1, -1])
    return g.Add(g.input([1]), g.Unsqueeze(g.weight(g.vary("shape", [2, 3], [], [0, 2])), axes=axes))


@pattern(types=NUMBERS)
def before_shape(g: Builder) -> str:
    x = g.input([2, 3, 4])
    op = g.each("op", "Cast", "Transpose", "Neg")
    y = g.cast(x, g.vary("to", "int32", "bool", "float16")) if op == "Cast" else g.node(op, x)
    return g.Shape(y, start=(None, 1, -1, -7, 5), end=(None, -1, 0, 9))


@pattern(types=NUMBERS, pairs=40)
def reciprocal_product(g: Builder) -> str:
    shape = g.vary("shape", [2, 3], [], [3])
    one = g.full(g.vary("one_shape", [], [1], [1, 1, 1], [3], [0]), g.vary("dividend", 1, 2))
    x = g.input(shape)
    inverse = g.Div(one, x)
    other = g.vary("other", "input", "divisor", "quotient", "computed")
    y = {"divisor": x, "quotient": inverse}.get(other) or g.input(g.vary("other_shape", shape, [1]), spread=4)
    y = g.Neg(y) if other == "computed" else y
    return g.Mul(y, inverse) if g.flag("quotient_last") else g.Mul(inverse, y)


@pattern(opsets=(17, 10, 11, 12, 21), types=(*NUMBERS, "int8"), pairs=30, twisted=24)
def relu_clip(g: Builder) -> str:
    x = g.Relu(g.input([3, 6], spread=3))
    low, high = g.each("min", -1.0, 1.0, None), g.vary("max", 4.0, None, -0.5, -2.0)
    return g.Clip(g.Relu(x) if g.flag("twice") else x, min=low, max=high)


@pattern(types=NUMBERS)
def negated_condition(g: Builder) -> list[str]:
    condition = g.input(g.vary("condition_shape", [2, 3], [3], []), "bool")
    if g.each("computed", False, True):
        condition = g.Greater(g.input([2, 3]), 0)
    negated = g.Not(g.Not(condition) if g.flag("twice") else condition)
    x, y = g.input([2, 3]), g.weight(g.vary("shape", [2, 3], [1], [2, 1, 3]))
    x, y = (g.Neg(x), g.Abs(x)) if g.flag("computed_values") else (x, y)
    first = g.Where(negated, x, y)
    second = g.vary("second_use", "none", "condition", "value")
    if second == "value":
        return [first, g.cast(g.Where(condition, negated, condition), "int32")]
    return [first, g.Where(negated, y, x)] if second == "condition" else [first]
