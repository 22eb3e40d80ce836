"""Work done once at load time: constants, shapes, branches and common subexpressions."""

from typing import Any

import numpy as np

from kernelgate_engine.smoke.graph.generate.builder import Builder
from kernelgate_engine.smoke.graph.generate.pattern import FLOATS, NUMBERS, pattern


@pattern(types=NUMBERS, pairs=30)
def constant_node(g: Builder) -> list[str]:
    op = g.each(
        "op", "Transpose", "Reshape", "Div", "Mod", "Concat", "Gather", "ReduceSum", "Tile", "Identity"
    )
    shape = g.vary("shape", [20, 30], [2, 3], [0, 3], [2, 0])
    c = g.Neg(g.weight(shape)) if g.flag("computed") else g.weight(shape)
    others: dict[str, Any] = {
        "Reshape": [-1],
        "Div": 3,
        "Mod": 2,
        "Concat": c,
        "Gather": [-1],
        "Tile": [2, 1],
    }
    attributes = {"Concat": {"axis": 1}, "Mod": {"fmod": 1}}.get(op, {})
    y = g.node(op, c, others.get(op), **attributes)
    return [g.Mul(g.Neg(y) if g.flag("chained") else y, g.input([1]))]


@pattern(types=("float32", "int64"), twisted=6)
def omitted_outputs(g: Builder) -> list[str]:
    op = g.each("op", "Unique", "LayerNormalization", "MaxPool", "Dropout", "TopK")
    x = g.weight([1, 2, 4]) if g.each("constant", True, False) else g.input([1, 2, 4])
    count = {"Unique": 4, "LayerNormalization": 3}.get(op, 2)
    operands = {"LayerNormalization": [g.weight([4])], "TopK": [g.constant([2])]}.get(op, [])
    omitted = g.vary("omitted", 1, count - 1, count) if op != "TopK" else count
    shape = [2] if op == "MaxPool" else None
    outputs = g.several(op, count, x, *operands, omitted=omitted, kernel_shape=shape)
    return [g.Add(outputs[0], g.input([1])), *filter(None, outputs[1:])]


@pattern(types=NUMBERS)
def generated_constant(g: Builder) -> str:
    x = g.input([2, 3])
    op = g.each("op", "ConstantOfShape", "Range", "Size", "EyeLike")
    if op == "Range":
        return g.Add(x, g.Range(*g.vary("range", [0, 3, 1], [5, 0, -2])))
    if op == "ConstantOfShape":
        shape = g.vary("shape", None, [], [0, 1, 1])
        return g.Add(
            x, g.ConstantOfShape(g.Shape(x) if shape is None else shape, value=np.full([1], 2, g.type))
        )
    return g.Add(x, g.cast(g.node(op, x), g.type))


@pattern(types=NUMBERS, pairs=40)
def equal_constants(g: Builder) -> list[str]:
    x = g.input(g.vary("input_shape", [2], []))
    shape = g.each("shape", [], [1], [2], [2, 1])
    value, other = g.vary("values", (2, 2), (2, 3), (0.0, -0.0), (2, 2.5))
    twin = g.full(g.vary("other_shape", shape, shape[::-1] if len(shape) > 1 else [1, *shape]), other)
    op = "Div" if value == 0 else "Mul"
    if g.flag("other_type"):
        return [g.Mul(x, g.full(shape, value)), g.Mul(g.cast(x, "int32"), np.full(shape, value, "int32"))]
    return [g.node(op, x, g.full(shape, value)), g.node(op, x, twin)]


@pattern(twisted=20)
def common_subexpression(g: Builder) -> list[str]:
    x, y = g.input([3, 3]), g.input([3, 3])
    differ = g.vary("differ", False, True)
    kind = g.each("in", "float", "int", "ints", "string", "operands", "optional input", "outputs", "subgraph")
    if kind == "outputs":
        return [g.Abs(v) for count in (2, 2 + differ) for v in g.several("Unique", count, x)]

    def twin(other: bool) -> str:
        if kind == "subgraph":
            branch = g.body(lambda: [g.Neg(y if other else x)])
            return g.If(condition, then_branch=branch, else_branch=branch)
        return {
            "float": lambda: g.LeakyRelu(x, alpha=0.3 if other else None),
            "int": lambda: g.Softmax(x, axis=int(other) - 1 if g.opset >= 13 else 1),
            "ints": lambda: g.Transpose(x, perm=[0, 1] if other else [1, 0]),
            "string": lambda: g.Pad(x, [1, 1, 1, 1], mode="edge" if other else "reflect"),
            "operands": lambda: g.Sub(y, x) if other else g.Sub(x, y),
            "optional input": lambda: g.Clip(x, None, bound) if other else g.Clip(x, bound),
        }[kind]()

    condition, bound = g.given(np.array(True)), g.constant(0.2)
    return [g.Abs(twin(False)), g.Abs(twin(differ))]


@pattern(types=("float32", "float16", "int64", "float64", "int32", "bool"), twisted=6)
def equal_attributes(g: Builder) -> list[str]:
    shape = g.given(np.array([2, 2]))
    dtype = g.each("value_type", "float32", "float16", "int64", "float64", "int32", "bool", "object")
    first, second = g.vary("values", (1, 1), (1, 0), (0.0, -0.0))
    if dtype == "object":
        strings = [np.array([str(value)], object) for value in (first, second)]
        keys = np.array([2])
        encode = "ai.onnx.ml.LabelEncoder"
        return [g.node(encode, shape, keys_tensor=keys, values_tensor=s, default_tensor=s) for s in strings]
    filled = [g.ConstantOfShape(shape, value=np.full([1], value, dtype)) for value in (first, second)]
    return [g.Reciprocal(g.cast(each, "float32")) for each in filled]


@pattern(types=("float32", "float64"), twisted=4)
def random_twins(g: Builder) -> str:
    x = g.input([16])
    op = g.each("op", "RandomUniformLike", "RandomNormalLike")
    source = g.weight([16]) if g.flag("constant") else x
    # Two draws are never equal, unless they were merged, and that shows in the shape.
    return g.NonZero(g.Sub(g.node(op, source), g.node(op, source)))


@pattern(opsets=(17, 21), types=("float32", "int64"), pairs=40)
def constant_branch(g: Builder) -> list[str]:
    x = g.Neg(g.input([2, 3]))
    outer = g.weight([3])

    def branch(kind: str) -> list[str]:
        if kind == "nested":
            inner = g.body(lambda: [g.Add(x, outer)])
            decided = np.array(True) if g.vary("inner_constant", True, False) else g.given(np.array(True))
            y = g.If(decided, then_branch=inner, else_branch=g.body(lambda: [g.Abs(x)]))
        elif kind == "constant":
            y = g.Constant(value=g.random([2, 3]))
        else:
            y = (
                g.Identity(x)
                if kind == "outer value"
                else g.Clip(x, None, 1)
                if kind == "omitted input"
                else g.Mul(x, outer)
            )
        return [y, g.Identity(y)] if both else [y]

    kind = g.each("branch", "node", "outer value", "constant", "nested", "omitted input")
    both, taken = g.flag("two_outputs"), g.vary("condition", True, False)
    condition = g.Equal(g.Size(x), np.array(6 * taken)) if g.flag("from_shape") else np.array(taken)
    bodies = [g.body(lambda: branch(kind)), g.body(lambda: branch("node"))][:: 1 if taken else -1]
    return g.several("If", 1 + both, condition, then_branch=bodies[0], else_branch=bodies[1])


@pattern(opsets=(17, 21), twisted=8)
def loop_body(g: Builder) -> str:
    step = g.each("step", "Identity", "Add", "Mul", "Transpose")
    constant = g.full([], g.vary("value", 1, 0, 2))

    def write(_: str, going: str, carried: str) -> list[str]:
        y = g.node(step, carried, constant if step in ("Add", "Mul") else None)
        return [g.Identity(going), g.Identity(y) if g.flag("identity_last") else y]

    body = g.body(write, np.array(0), np.array(True), g.random([2, 2]))
    y = g.Loop(np.array(g.vary("trips", 3, 1)), np.array(True), g.input([2, 2]), body=body)
    return g.Reshape(y, [4])


@pattern(opsets=(19,), types=FLOATS[:1], twisted=6)
def label_encoders(g: Builder) -> str:
    def encode(x: str, keys: list[Any], values: list[Any], default: Any) -> str:
        key, value = ({int: "int64", str: "string", float: "float"}[type(v[0])] for v in (keys, values))
        table = {f"keys_{key}s": keys, f"values_{value}s": values, f"default_{value}": default}
        return g.node("ai.onnx.ml.LabelEncoder", x, **table)

    middle, last = g.each("through", "int", "str"), g.each("to", "int", "str", "float")
    kinds: dict[str, Any] = {"int": int, "str": str, "float": float}
    keys = [kinds[middle](key) for key in (5, 6, 7, 8)]
    default = g.vary("default", keys[3], keys[0], None)
    y = encode(g.given(np.arange(5)), [1, 2, 3], keys[:3], default)
    known = keys[g.vary("unknown_keys", 0, 1) :]
    values = [kinds[last](value) for value in range(10, 10 + len(known))]
    return encode(y, known, values, g.vary("last_default", kinds[last](99), None))


@pattern(opsets=(17, 11, 19, 22), types=FLOATS[:1], pairs=90, twisted=0)
def inferred_shape(g: Builder) -> str:
    """A Shape node is folded to what inference says, which need not be what the kernel makes."""
    x = g.input([1, 2, 5, 5])
    op = g.each(
        "op", "MaxPool", "AveragePool", "Conv", "ConvTranspose", "Resize", "Slice", "ReduceSum", "Range"
    )
    padding = g.vary("padding", "", "SAME_UPPER", "pads") if "Pool" in op or "Conv" in op else ""
    window: dict[str, Any] = {"strides": ([2, 2], [3, 3], None), "kernel_shape": [2, 2]}
    window |= {"pads": [1] * 4} if padding == "pads" else {"auto_pad": padding or None}
    g.has_reference = False
    if "Pool" in op:
        return g.Shape(g.node(op, x, ceil_mode=(1, None), **window))
    if "Conv" in op:
        extra = {"output_padding": (None, [1, 1])} if op == "ConvTranspose" else {"dilations": (None, [2, 2])}
        return g.Shape(g.node(op, x, g.weight([2, 2, 2, 2]), **window, **extra))
    if op == "Resize":
        return g.Shape(g.Resize(x, None, np.array([1, 1, 1, g.vary("scale", 1.5, 0.6, 1.3)], "float32")))
    if op == "Slice":
        return g.Shape(
            g.Slice(x, [g.vary("start", 1, -9, 9)], [g.vary("end", 4, -9, 0)], [2], [g.vary("step", 2, -2)])
        )
    if op == "Range":
        return g.Shape(g.Range(*g.vary("range", [0, 1, 0.25], [0, 0.9, 0.3], [3.0, 1, 1], [1, -2, -0.7])))
    return g.Shape(
        g.ReduceSum(
            x,
            axes=([1], [], None),
            keepdims=(0, 1),
            noop_with_empty_axes=(None, 1) if g.opset >= 13 else None,
        )
    )
