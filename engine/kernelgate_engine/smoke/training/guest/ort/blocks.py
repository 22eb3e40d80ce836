"""The building blocks of `onnxblock`, each against NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx

from kernelgate_engine.smoke.training.guest import expect
from kernelgate_engine.smoke.training.guest.ort.models import inferred, parsed
from kernelgate_engine.smoke.training.guest.ort.package import onnxblock
from kernelgate_engine.smoke.training.guest.probe import Bench, Probes
from kernelgate_engine.smoke.training.guest.reference import Array

PROBES = Probes("blocks")
blocks = onnxblock.blocks
A = np.array([[-1.5, 0.25, 2.0], [0.5, -0.75, 1.25]], np.float32)
B = np.array([[0.5, 2.0, 4.0], [1.5, 3.0, 0.25]], np.float32)
TWO_INPUTS = "(float[2, 3] a, float[2, 3] b) => (float[2, 3] y) { y = Identity(a) }"


def block_of(kind: type, build: Callable[..., Any]) -> Any:
    """A user's subclass of `kind`."""
    return type("UsersBlock", (kind,), {"build": lambda _, *names, **more: build(*names, **more)})()


def built(model: onnx.ModelProto, build: Callable[[], Any]) -> onnx.ModelProto:
    block = block_of(onnxblock.ForwardBlock, build)
    with onnxblock.base(model):
        block()
    result: onnx.ModelProto = block.to_model_proto()
    return result


_CASES: dict[str, tuple[Callable[[], Any], Array]] = {
    "Add": (lambda: blocks.Add()("a", "b"), A + B),
    "Sub": (lambda: blocks.Sub()("a", "b"), A - B),
    "Mul": (lambda: blocks.Mul()("a", "b"), A * B),
    "Div": (lambda: blocks.Div()("a", "b"), A / B),
    "Pow": (lambda: blocks.Pow(1.5)("b"), B**1.5),
    "Neg": (lambda: blocks.Neg()("a"), -A),
    "Abs": (lambda: blocks.Abs()("a"), np.abs(A)),
    "Log": (lambda: blocks.Log()("b"), np.log(B)),
    "Sigmoid": (lambda: blocks.Sigmoid()("a"), 1 / (1 + np.exp(-A))),
    "ReduceMean": (lambda: blocks.ReduceMean()("a"), A.mean(keepdims=True)),
    "ReduceSum": (lambda: blocks.ReduceSum()("a"), A.sum(keepdims=True)),
    "ReduceAllL2": (lambda: blocks.ReduceAllL2()("a", "b"), np.sqrt((A**2 + B**2).sum())),
    "Constant": (lambda: blocks.Mul()("a", blocks.Constant(2.5)()), A * 2.5),
    "Clip(min, max)": (lambda: blocks.Clip(-1.0, 1.0)("a"), A.clip(-1, 1)),
    "Clip(min)": (lambda: blocks.Clip(clip_min=0.0)("a"), A.clip(0, None)),
    "Clip(max)": (lambda: blocks.Clip(clip_max=0.0)("a"), A.clip(None, 0)),
    "Cast": (lambda: blocks.Cast(onnx.TensorProto.INT64)("a"), A.astype(np.int64)),
    "PassThrough": (lambda: blocks.Sub()(*blocks.PassThrough()("a", "b")), A - B),
    "SequenceConstruct": (lambda: blocks.SequenceConstruct()("a", "b"), [A, B]),
    "LabelEncoder(values_floats)": (
        lambda: blocks.LabelEncoder(keys_floats=[2.0, 0.5], values_floats=[7.0, 9.0])("a"),
        [[0, 0, 7], [9, 0, 0]],
    ),
    "LabelEncoder(values_int64s)": (
        lambda: blocks.LabelEncoder(keys_floats=[2.0, 0.5], values_int64s=[7, 9])("a"),
        [[-1, -1, 7], [9, -1, -1]],
    ),
}


@PROBES.each(_CASES)
def computes(_: Bench, case: tuple[Callable[[], Any], Array]) -> None:
    build, expected = case
    [output] = inferred(built(parsed(TWO_INPUTS), build), {"a": A, "b": B}).values()
    expect.close("the output", output, expected)


@PROBES.each(
    {"Linear": {}, "Linear(alpha, beta)": {"alpha": 0.5, "beta": 3.0}, "Linear(bias)": {"bias": False}}
)
def linear(_: Bench, options: dict[str, Any]) -> None:
    model = built(parsed(TWO_INPUTS), lambda: blocks.Linear(3, 4, **options)("a"))
    weight, *biases = (onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer)
    expect.equal("the number of biases", len(biases), int(options.get("bias", True)))
    [output] = inferred(model, {"a": A, "b": B}).values()
    expected = options.get("alpha", 1.0) * A @ weight + options.get("beta", 1.0) * sum(biases)
    expect.close("the output", output, expected)


@PROBES.add("InputLike")
def input_like(_: Bench) -> None:
    def build() -> Any:
        difference = blocks.Sub()(blocks.InputLike("a")("like_input"), blocks.InputLike("y")("like_output"))
        return difference, "y"

    inputs = {"a": A, "b": B, "like_input": B, "like_output": A}
    outputs = inferred(built(parsed(TWO_INPUTS), build), inputs).values()
    expect.close("the list of outputs", list(outputs), [B - A, A])
