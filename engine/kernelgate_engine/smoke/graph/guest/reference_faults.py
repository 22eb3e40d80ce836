"""Where `onnx.reference` departs from the specification. Left alone, each would be blamed on the runtime."""

import math
from typing import Any

import numpy as np
import onnx
from onnx.reference.op_run import OpRun
from onnx.reference.ops.op_dequantize_linear import DequantizeLinear_19

from kernelgate_engine.smoke.graph.guest.tolerance import nodes_of, random_nodes


class DequantizeLinear(DequantizeLinear_19):
    """The reference has none before opset 19, which only added types."""

    op_domain = ""


class Softmax(OpRun):
    """Before opset 13 it works on all axes from `axis` on."""

    def _run(self, x: Any, axis: int | None = None) -> tuple[Any]:
        given = next((a.i for a in self.onnx_node.attribute if a.name == "axis"), 1)
        rows = x.reshape(-1, math.prod(x.shape[given:]))
        powers = np.exp(rows - rows.max(axis=1, keepdims=True))
        return ((powers / powers.sum(axis=1, keepdims=True)).reshape(x.shape),)


class BatchNormalization(OpRun):
    """Before opset 14 the reference mixes the batch's statistics in, even in inference."""

    def _run(self, x: Any, *statistics: Any, epsilon: float = 1e-5, **_: Any) -> tuple[Any]:
        scale, bias, mean, variance = (each.reshape(-1, *[1] * (x.ndim - 2)) for each in statistics)
        return (((x - mean) / np.sqrt(variance + epsilon) * scale + bias).astype(x.dtype),)


_RIGHT_FROM_OPSET: dict[type[OpRun], int] = {DequantizeLinear: 19, Softmax: 13, BatchNormalization: 14}


def corrections(model: onnx.ModelProto) -> list[type[OpRun]]:
    return [op for op, right_from in _RIGHT_FROM_OPSET.items() if _opset(model) < right_from]


def distrust(model: onnx.ModelProto) -> str:
    """Why the reference cannot judge this model, if it cannot."""
    if random_nodes(model):
        return "the graph draws random numbers"
    nodes = nodes_of(model)
    if unreliable := next((node for node in nodes if _is_unreliable(node, _opset(model))), None):
        return f"it is unreliable for this form of {unreliable.op_type}"
    halves = {
        tensor.name for tensor in model.graph.initializer if tensor.data_type == onnx.TensorProto.FLOAT16
    }
    if any(node.op_type == "QuantizeLinear" and halves.intersection(node.input) for node in nodes):
        return "it quantises in float16, where a runtime may be more precise"
    return ""


def _is_unreliable(node: onnx.NodeProto, opset: int) -> bool:
    attributes = {attribute.name: attribute for attribute in node.attribute}
    has_more_outputs = any(node.output[1:])
    match node.op_type:
        case "LogSoftmax" | "Hardmax":
            return opset < 13
        case "Dropout":
            return opset < 12 and has_more_outputs
        case "MaxPool":
            is_padded = "pads" in attributes and any(attributes["pads"].ints)
            is_strided = "strides" in attributes and max(attributes["strides"].ints, default=1) > 1
            return has_more_outputs or (is_padded and not is_strided)
        case "ConvTranspose":
            return "group" in attributes and attributes["group"].i > 1
    return node.op_type.startswith("Optional")


def _opset(model: onnx.ModelProto) -> int:
    return next((opset.version for opset in model.opset_import if opset.domain in ("", "ai.onnx")), 0)
