"""The gradient of single operators, against finite differences of the runtime's own forward pass."""

import re
from collections.abc import Iterable
from itertools import product

import numpy as np
import onnx

from kernelgate_engine.smoke.training.guest import expect
from kernelgate_engine.smoke.training.guest.ort.models import inferred, parsed, session_of, single_threaded
from kernelgate_engine.smoke.training.guest.ort.package import api, artifacts
from kernelgate_engine.smoke.training.guest.ort.trainer import gradients_of, load
from kernelgate_engine.smoke.training.guest.probe import Bench, NotApplicable, Probe, Probes
from kernelgate_engine.smoke.training.guest.reference import Array, Arrays, finite_differences

PROBES = Probes("gradients")
CONTRIB = "com.microsoft."
STEP = 0.01
TOLERANCE = 0.01
"""Differences in float32 are good to about three digits."""

# Each gradient is taken of the operands that a case names.
_OPERANDS = {
    "a": (3, 4),
    "b": (3, 4),
    "positive": (3, 4),
    "row": (4,),
    "shift": (4,),
    "matrix": (4, 2),
    "cube": (2, 3, 4),
    "image": (2, 2, 4, 4),
    "filters": (2, 2, 2, 2),
    "grouped": (2, 1, 2, 2),
    "pair": (2,),
    "offset": (2,),
    "updates": (2, 4),
}
_CONSTANTS = {
    "zero": np.array([0]),
    "one": np.array([1]),
    "three": np.array([3]),
    "two": np.array([2]),
    "repeated": np.array([2, 0, 2]),
    "rows": np.array([[2], [0]]),
    "places": np.array([[0, 2, 1, 0], [1, 0, 2, 2]]),
    "wide": np.array([2, 6]),
    "stacked": np.array([2, 3, 4]),
    "margins": np.array([1, 0, 0, 2]),
    "repeats": np.array([2, 1]),
    "chosen": np.arange(12).reshape(3, 4) % 3 == 0,
    "low": np.array(-0.6, np.float32),
    "high": np.array(0.6, np.float32),
    "cubed": np.array(3.0, np.float32),
    "never": np.array(0.0, np.float32),
    "on": np.array(True),
    "means": np.zeros(2, np.float32),
    "variances": np.ones(2, np.float32),
}
_UNARY = [
    "Abs",
    "Cos",
    "Erf",
    "Exp",
    "Flatten",
    "Identity",
    "LeakyRelu",
    "Neg",
    "Relu",
    "Sigmoid",
    "Sin",
    "Tanh",
    "Trilu",
]
_CASES = [
    *(f"y = {op}(a)" for op in _UNARY),
    *(f"y = {op}(positive)" for op in ("Log", "Reciprocal", "Sqrt")),
    *(f"y = {op}(a, row)" for op in ("Add", "Sub", "Mul")),
    *(f"y = {op}(a, b)" for op in ("Min", "Max")),
    *(f"y = {op}<axis={axis}>(cube)" for op in ("Softmax", "LogSoftmax") for axis in (1, -1)),
    *(f"y = {op}<axes=[1]>(cube)" for op in ("ReduceL2", "ReduceLogSumExp")),
    *(f"y = com.microsoft.{op}(a)" for op in ("Gelu", "FastGelu", "QuickGelu")),
    *(f"y = com.microsoft.{op}(a, row)" for op in ("BiasGelu", "FastGelu")),
    "y = Div(row, positive)",
    "y = Pow(a, cubed)",
    "y = Clip(a, low, high)",
    "y = Where(chosen, a, b)",
    "y = ReduceSum(cube, one)",
    "y = ReduceMean<axes=[1], keepdims=0>(cube)",
    'y, chances = SoftmaxCrossEntropyLoss<reduction="none">(a, repeated)',
    "y = MatMul(cube, matrix)",
    "y = Gemm<alpha=0.5, beta=2.0>(a, matrix, pair)",
    "y = Gemm<transA=1>(a, b)",
    "y = Conv<kernel_shape=[2, 2], strides=[2, 1], pads=[1, 0, 0, 1]>(image, filters, pair)",
    "y = Conv<kernel_shape=[2, 2], group=2, dilations=[2, 1]>(image, grouped)",
    # The pools' gradient kernels crash on a parameter itself, whose gradient has no known shape.
    "x = Neg(image) y = AveragePool<kernel_shape=[2, 2], strides=[2, 2]>(x)",
    "x = Neg(image) y, indices = MaxPool<kernel_shape=[2, 2], strides=[2, 2]>(x)",
    "y = GlobalAveragePool(image)",
    "y, mean, spread = LayerNormalization<axis=-1>(cube, row, shift)",
    "y, mean, variance = BatchNormalization<training_mode=1>(image, pair, offset, means, variances)",
    "y, kept = Dropout(a, never, on)",
    "y = Gather<axis=1>(a, repeated)",
    "y = GatherElements(a, places)",
    "y = GatherND(a, rows)",
    "y = ScatterElements(a, places, updates)",
    "y = ScatterND(a, rows, updates)",
    "y = Slice(a, one, three, one)",
    "y = Concat<axis=0>(a, updates)",
    "left, right = Split<axis=1>(a) y = Mul(left, right)",
    "y, indices = TopK(a, two)",
    "y = Transpose<perm=[2, 0, 1]>(cube)",
    "y = Reshape(a, wide)",
    "y = Unsqueeze(a, one)",
    "y = Squeeze(grouped, one)",
    "y = Expand(row, stacked)",
    "y = Tile(a, repeats)",
    "y = Pad(a, margins)",
]


def operator_probes(touched: Iterable[str]) -> list[Probe]:
    """The listed operators, and each touched one that takes plain tensors."""
    listed = {re.split(r"[<(]", _subject(case))[0] for case in _CASES}
    return [
        *(PROBES.of(_subject(case), _agrees, case) for case in _CASES),
        *(PROBES.of(op, _unlisted_agrees, op) for op in touched if op not in listed),
    ]


def _subject(case: str) -> str:
    """The longest call, since any other only serves it."""
    calls: list[str] = re.findall(r"= (.+?\))", case)
    return max(calls, key=len).removeprefix(CONTRIB)


def _unlisted_agrees(bench: Bench, op: str) -> None:
    for domain, operands in product(("", CONTRIB), ("positive", "positive, b", "positive, a, b")):
        case = f"y = {domain}{op}({operands})"
        try:
            is_defined = np.isfinite(_output(case, _operands(case))).all()
        except Exception:
            continue
        if is_defined:
            return _agrees(bench, case)
    raise NotApplicable("no graph can be generated for it")


def _agrees(bench: Bench, case: str) -> None:
    operands = _operands(case)
    mixture = np.random.default_rng(3).standard_normal(_output(case, operands).shape).astype(np.float32)
    weighted = f"{case} weighted = Mul(y, mixture) loss = ReduceSum<keepdims=0>(weighted)"
    signature = f"(float{list(mixture.shape)} mixture) => (float loss)"
    model = parsed(f"{signature} {{ {weighted} }}", operands | _constants(case))
    artifacts.generate_artifacts(model, requires_grad=list(operands))
    state = load()
    api.Module("training_model.onnx", state, session_options=single_threaded())(mixture)
    bench.operators |= {node.op_type for node in onnx.load("training_model.onnx").graph.node}

    session = session_of(_forward(case, operands))
    expected = finite_differences(
        lambda at: float(np.vdot(session.run(None, at)[0].astype(np.float64), mixture)),
        operands,
        operands,
        STEP,
    )
    expect.all_close("the gradient of {}", gradients_of(state), expected, TOLERANCE)


def _forward(case: str, operands: Arrays) -> onnx.ModelProto:
    inputs = ", ".join(f"float{list(value.shape)} {name}" for name, value in operands.items())
    return parsed(f"({inputs}) => (float[] y) {{ {case} }}", _constants(case))


def _output(case: str, operands: Arrays) -> Array:
    return inferred(_forward(case, operands), operands)["y"]


def _arguments(case: str) -> list[str]:
    return ", ".join(re.findall(r"\((.*?)\)", case)).split(", ")


def _constants(case: str) -> Arrays:
    return {name: _CONSTANTS[name] for name in _arguments(case) if name in _CONSTANTS}


def _operands(case: str) -> Arrays:
    """No two values lie within a step of each other, of zero or of a bound, where gradients have kinks."""
    shapes = {name: _OPERANDS[name] for name in _arguments(case) if name in _OPERANDS}
    count = sum(int(np.prod(shape)) for shape in shapes.values())
    spacing = 0.2 if count <= 24 else 0.04
    values = iter(((np.random.default_rng(4).permutation(count) - count // 2) + 0.5) * spacing)
    drawn = {
        name: np.fromiter(values, np.float32, np.prod(shape)).reshape(shape) for name, shape in shapes.items()
    }
    return {name: np.abs(value) + 0.5 if name == "positive" else value for name, value in drawn.items()}
