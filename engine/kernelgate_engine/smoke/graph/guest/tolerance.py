"""How far a correct optimiser may move a model's results."""

from collections.abc import Iterable, Iterator

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper

from kernelgate_engine.smoke.graph.guest.bundle import Tolerance

SINGLE_PRECISION = 1e-3
COARSE_TYPES: dict[int, float] = {TensorProto.FLOAT16: 2e-2, TensorProto.BFLOAT16: 1e-1}
RANDOM_OPS = {
    "Bernoulli",
    "Multinomial",
    "RandomNormal",
    "RandomNormalLike",
    "RandomUniform",
    "RandomUniformLike",
}
# A fused kernel may round a tie the other way. Truncating instead of rounding moves half of the values.
SHARE_OF_TIES = 0.3
MAX_QUANTISERS_OF_ONE_OPERATOR = 3


def tolerance_of(model: onnx.ModelProto) -> Tolerance:
    nodes, constants = nodes_of(model), _constants(model)
    types = {value.type.tensor_type.elem_type for value in model.graph.input}
    types |= {tensor.data_type for tensor in constants.values()}
    types |= {a.i for node in nodes if node.op_type == "Cast" for a in node.attribute if a.name == "to"}
    relative = max(COARSE_TYPES.get(kind, SINGLE_PRECISION) for kind in {*types, TensorProto.FLOAT})
    quantisers = [node for node in nodes if node.op_type == "QuantizeLinear"]
    scales = [constants[node.input[1]] for node in quantisers if node.input[1] in constants]
    step = max(
        (float(np.abs(numpy_helper.to_array(s)).max(initial=0)) for s in scales if s.data_type), default=0
    )
    if len(scales) < len(quantisers) or any(
        node.op_type.startswith(("DynamicQ", "QLinear")) for node in nodes
    ):
        relative, step = max(relative, 5e-2), step or SINGLE_PRECISION
    share_off = 1 if relative > SINGLE_PRECISION or _is_requantised(nodes, quantisers) else SHARE_OF_TIES
    is_seeded = all(any(a.name == "seed" for a in node.attribute) for node in random_nodes(model))
    return Tolerance(relative, step, share_off, is_seeded)


def random_nodes(model: onnx.ModelProto) -> list[onnx.NodeProto]:
    constants = _constants(model)
    return [node for node in nodes_of(model) if _is_random(node, constants)]


def _with_nested(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    for node in nodes:
        yield node
        for attribute in node.attribute:
            if attribute.type == attribute.GRAPH:
                yield from _with_nested(attribute.g.node)


def nodes_of(model: onnx.ModelProto) -> list[onnx.NodeProto]:
    return list(
        _with_nested([*model.graph.node, *(node for function in model.functions for node in function.node)])
    )


def _constants(model: onnx.ModelProto) -> dict[str, TensorProto]:
    nodes = (
        node for node in nodes_of(model) if node.op_type == "Constant" and node.attribute and node.output
    )
    return {t.name: t for t in model.graph.initializer} | {n.output[0]: n.attribute[0].t for n in nodes}


def _is_requantised(nodes: list[onnx.NodeProto], quantisers: list[onnx.NodeProto]) -> bool:
    """The optimiser merges quantisers and quantises float weights. In depth, rounding adds up."""
    dequantised = {node.output[0] for node in nodes if node.op_type == "DequantizeLinear"}
    weighted = [node for node in nodes if node.op_type in ("Conv", "ConvTranspose", "Gemm")]
    return (
        len(quantisers) > MAX_QUANTISERS_OF_ONE_OPERATOR
        or any(node.input[0] in dequantised for node in quantisers)
        or any(not dequantised.issuperset(node.input[1:2]) for node in weighted)
    )


def _is_random(node: onnx.NodeProto, constants: dict[str, TensorProto]) -> bool:
    if node.op_type == "Dropout" and (training := "".join(node.input[2:])):
        return training not in constants or bool(numpy_helper.to_array(constants[training]).any())
    return node.op_type in RANDOM_OPS
