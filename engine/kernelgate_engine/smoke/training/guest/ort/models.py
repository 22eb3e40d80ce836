"""The problems as ONNX models."""

from typing import Any

import numpy as np
import onnx
import onnx.parser
import onnxruntime

from kernelgate_engine.smoke.training.guest import problems
from kernelgate_engine.smoke.training.guest.problems import Problem
from kernelgate_engine.smoke.training.guest.reference import Array, Arrays

OPSET = 17

_GRAPHS = {
    problems.LINEAR: "(float[N, 4] x) => (float[N, 3] scores) { scores = Gemm<transB=1>(x, weight, bias) }",
    problems.FAINT: """(float[N, 4] x) => (float[N, 3] scores) {
        full = Gemm<transB=1>(x, weight, bias)
        divisor = Constant<value=float {1024}>()
        scores = Div(full, divisor)
    }""",
    problems.CONVOLUTION: """(float[N, 2, 3, 4] x) => (float[N, 12] scores) {
        maps = Conv<kernel_shape=[2, 2]>(x, weight, bias)
        scores = Flatten(maps)
    }""",
    problems.EMBEDDING: "(int64[N] ids) => (float[N, 3] scores) { scores = Gather(table, ids) }",
    problems.NORMALISATION: """(float[N, 4] x) => (float[N, 3] scores) {
        rows = Gemm<transB=1>(x, weight)
        scores, mean, spread = LayerNormalization(rows, gamma, beta)
    }""",
    problems.MIXED: """(float[N, 4] x, int64[N] ids, bool[N, 4] mask) => (float[N, 3] scores) {
        zero = Constant<value=float {0}>()
        kept = Where(mask, x, zero)
        projected = Gemm<transB=1>(kept, inner)
        embedded = Gather(table, ids)
        joined = Add(projected, embedded)
        hidden = Tanh(joined)
        raw = Gemm<transB=1>(hidden, outer, bias)
        scores = Mul(raw, gain)
    }""",
}


def parsed(graph: str, weights: Arrays | None = None, opset: int = OPSET) -> onnx.ModelProto:
    """From ONNX's text syntax."""
    opsets = f'"": {opset}, "com.microsoft": 1, "ai.onnx.ml": 2'
    model = onnx.parser.parse_model(f"<ir_version: 8, opset_import: [{opsets}]> graph {graph}")
    for name, value in (weights or {}).items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(value, name))
    return model


def model_of(problem: Problem, opset: int = OPSET) -> onnx.ModelProto:
    return parsed(_GRAPHS[problem], problem.weights, opset)


def model_with_two_outputs() -> onnx.ModelProto:
    model = model_of(problems.MIXED)
    model.graph.output.append(onnx.helper.make_tensor_value_info("hidden", onnx.TensorProto.FLOAT, ["N", 2]))
    return model


def single_threaded() -> Any:
    """A thread pool costs more than these models do."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return options


def session_of(model: onnx.ModelProto | str) -> Any:
    source = model if isinstance(model, str) else model.SerializeToString()
    return onnxruntime.InferenceSession(source, single_threaded(), ["CPUExecutionProvider"])


def inferred(model: onnx.ModelProto | str, inputs: Arrays) -> dict[str, Array]:
    """The outputs, in the model's order."""
    session = session_of(model)
    names = [output.name for output in session.get_outputs()]
    return {name: np.asarray(value) for name, value in zip(names, session.run(None, inputs), strict=True)}
