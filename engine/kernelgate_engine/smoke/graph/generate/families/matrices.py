"""What is folded into MatMul and Gemm."""

from kernelgate_engine.smoke.graph.generate.activations import ACTIVATIONS, RARE_ACTIVATIONS, activation
from kernelgate_engine.smoke.graph.generate.builder import Builder
from kernelgate_engine.smoke.graph.generate.pattern import FLOATS, NUMBERS, pattern
from kernelgate_engine.smoke.graph.records import Expectation


def _gemm(g: Builder, a: str, b: str, c: str | None) -> str:
    return g.Gemm(a, b, c, transA=(None, 1), transB=(None, 1), alpha=(None, 0.5), beta=(None, 2.0, 0.0))


@pattern(types=NUMBERS, pairs=70, twisted=20)
def matmul_add(g: Builder) -> str:
    left = g.each("left", [3, 4], [2, 3, 4], [4])
    right = g.vary("right", [4, 3], [4], [1, 4, 3], [4, 1])
    a = g.input(g.vary("degenerate", left, [1] * (len(left) - 1) + [4], [0, *left[1:-1], 4]))
    product = g.MatMul(a, g.weight(right))
    bias = g.vary("bias", [3], [], [1], [1, 3], [3, 1], [3, 3], [1, 1, 3], [2, 3, 3], [2, 1, 1])
    y = g.Add(product, product if g.flag("doubled") else g.weight(bias))
    return activation(g, g.vary("then", "", "Relu"), y)


@pattern(twisted=6)
def empty_product(g: Builder) -> str:
    rows, depth, columns = g.each("sizes", [2, 0, 3], [0, 2, 3], [2, 3, 0])
    a, b = g.input([rows, depth]), g.weight([depth, columns])
    product = g.MatMul(a, b)
    return g.Add(product, g.weight([columns])) if g.each("then", "Add", "Mul") == "Add" else g.Mul(product, 2)


@pattern(twisted=20)
def gemm_activation(g: Builder) -> str:
    op = g.each("activation", *ACTIVATIONS, *RARE_ACTIVATIONS)
    y = g.Gemm(g.input([3, 4]), g.weight([4, 3]), g.weight([3]), alpha=g.vary("gemm_alpha", None, 0.5))
    return activation(g, op, y)


@pattern(pairs=50)
def gemm_sum(g: Builder) -> str:
    y = _gemm(g, g.input([3, 3]), g.input([3, 3]), g.weight([3]) if g.flag("has_bias") else None)
    shape = g.vary("addend", [3, 3], [3], [], [1], [3, 1], [1, 3], [1, 3, 3], [2, 3, 3])
    operands = [y, y if g.flag("doubled") else g.input(shape)]
    operands += [g.input([3])] if g.flag("third_operand") else []
    return g.Sum(*operands)


@pattern(pairs=60, twisted=20)
def gemm_transpose(g: Builder) -> str:
    place = g.each("transposed", "A", "B", "AB", "Y", "ABY")
    perm = g.vary("perm", [1, 0], [0, 1], None)
    a = g.input([3, 3])
    b = a if g.flag("same_operand") else g.input([3, 3])
    a, b = (g.Transpose(x, perm=perm) if name in place else x for name, x in (("A", a), ("B", b)))
    bias = g.vary("bias", None, [3], [3, 1])
    if g.each("written_as", "Gemm", "MatMul and Add") == "Gemm":
        y = g.Gemm(a, b, None if bias is None else g.weight(bias), transA=(None, 1), transB=(None, 1))
    else:
        y = g.Add(g.MatMul(a, b), g.weight(bias or [3]))
    return g.Transpose(y, perm=perm) if "Y" in place else y


@pattern(types=NUMBERS, pairs=70, twisted=20)
def matmul_transpose(g: Builder) -> str:
    perm = g.each(
        "perm",
        [1, 0],
        [0, 1],
        None,
        [0, 2, 1],
        [1, 0, 2],
        [1, 2, 0],
        [0, 1, 3, 2],
        [1, 2, 0, 3],
        [1, 2, 3, 0],
        [0],
    )
    rank = len(perm or [0] * 3)
    source = g.vary("cast_from", "", "int32") if perm in ([1, 0], [0, 2, 1], [1, 0, 2]) else ""
    x = g.input([3] * rank, source)
    moved = g.cast(g.Transpose(x, perm=perm), g.type) if source else g.Transpose(x, perm=perm)
    other = g.vary("other", "alike", "vector", "matrix", "batched", "source", "itself", "transposed")
    shape = {"vector": [3], "matrix": [3, 3], "batched": [2] + [3] * max(rank, 2)}.get(other, [3] * rank)
    y = {"source": x, "itself": moved}.get(other) or g.input(shape)
    y = g.Transpose(y, perm=perm) if other == "transposed" else y
    return g.MatMul(moved, y) if g.each("side", "left", "right") == "left" else g.MatMul(y, moved)


@pattern(pairs=20)
def shared_product_operand(g: Builder) -> str:
    """One computed value is both operands, so a pass that rewrites one side must not lose the other."""
    x = g.input(g.vary("shape", [3, 3], [2, 3, 3]), "int32" if g.each("cast", False, True) else "")
    op = g.each("op", "Transpose", "Mul", "Div")
    x = g.Transpose(x, perm=g.vary("perm", None, [1, 0], [0, 2, 1])) if op == "Transpose" else x
    x = g.cast(x, g.type)
    x = x if op == "Transpose" else g.node(op, x, 3)
    return g.node(g.vary("product", "MatMul", "Gemm"), x, x)


@pattern(types=NUMBERS, pairs=60, twisted=24)
def matmul_scale(g: Builder) -> str:
    place, op = g.each("scaled", "A", "B", "Y", "ABY"), g.each("op", "Mul", "Div")
    shape = g.vary("scale_shape", [], [1], [1, 1], [1, 1, 1], [3])
    value, first = g.vary("scale", 3, -2), g.flag("scale_first")

    def scaled(name: str, x: str) -> str:
        operands = [x, g.full(shape, value)]
        return g.node(op, *(operands[::-1] if first else operands)) if name in place else x

    a = scaled("A", g.input(g.vary("left", [3, 3], [3], [2, 3, 3])))
    b = a if g.flag("same_operand") else scaled("B", g.input(g.vary("right", [3, 3], [3])))
    y = scaled("Y", g.MatMul(g.Transpose(a) if g.flag("transposed") else a, b))
    return g.MatMul(y, g.input([3, 2])) if g.flag("second_product") else y


@pattern(opsets=(17, 21), pairs=40)
def matmul_batch_norm(g: Builder) -> str:
    between = g.each("between", "nothing", "Reshape", "Transpose", "both")
    shape = g.vary("left", [4, 4], [4, 4, 4], [2, 4], [4], [4, 0])
    y = g.MatMul(g.input(shape), g.weight([*g.vary("right_batch", [], [1]), shape[-1], 4]))
    if between in ("Reshape", "both"):
        y = g.Reshape(y, g.vary("target", [-1, 4], [-1, 4, 2], [1, 4, -1]))
    if between in ("Transpose", "both"):
        y = g.Transpose(y)
    return g.BatchNormalization(
        y, g.weight([4]), g.weight([4]), g.weight([4]), g.positive([4]), epsilon=(0.1, None)
    )


@pattern(opsets=(17, 11, 13, 21, 22), types=FLOATS[:1], twisted=30, pairs=0)
def fusion_through_copy(g: Builder) -> list[str]:
    """A node that only copies must not keep an activation from fusing."""
    producer = g.each("producer", "Gemm", "Conv")
    copy = g.each(
        "copy", "Identity", "Dropout", "Cast", "Expand", "Identity twice", "Identity on a later output"
    )
    shape = [2, 4] if producer == "Gemm" else [1, 4, 3, 3]
    x, others = g.input(shape), []
    if copy == "Identity on a later output":
        *others, x = g.several("Split", 2, g.Concat(g.Neg(x), x, axis=0), split=[shape[0]] * 2, axis=0)
        x = g.Identity(x)
    y = g.node(producer, x, g.weight([4, 4] if producer == "Gemm" else [4, 4, 1, 1]), g.weight([4]))
    for op in [copy.split()[0]] * (1 + copy.endswith("twice")):
        y = g.cast(y, g.type) if op == "Cast" else g.node(op, y, [1] if op == "Expand" else None)
    g.expectation = Expectation((f"Fused{producer}",), ("Relu", copy.split()[0]))
    return [g.Relu(y), *others]
