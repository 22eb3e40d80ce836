"""A graph that is still easy to edit, and the model that it becomes."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from kernelgate_engine.smoke.graph.records import Expectation

Array = NDArray[Any]
Dimensions = Literal["static", "symbolic", "unnamed"]

FIRST_WITH_FUNCTIONS = 8
ML_DOMAIN = "ai.onnx.ml"
SIGNED = (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.INT8, TensorProto.INT32, TensorProto.INT64)
# For each type, a consumer that loses nothing and that no pass removes.
CONSUMERS: dict[int, str] = dict.fromkeys(SIGNED, "Neg") | {
    TensorProto.FLOAT16: "Neg",
    TensorProto.BOOL: "Not",
    TensorProto.UINT8: "Abs",
    TensorProto.UINT16: "Abs",
}


@dataclass(frozen=True)
class Node:
    op: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Body:
    """The graph of an If's branch or of a Loop."""

    nodes: tuple[Node, ...]
    outputs: tuple[str, ...]
    inputs: dict[str, Array] = field(default_factory=dict)


@dataclass(frozen=True)
class Draft:
    opset: int
    nodes: tuple[Node, ...]
    inputs: dict[str, Array]
    constants: dict[str, Array]
    """One that is also an input is a default, which the input's value overrides."""
    consumed: tuple[str, ...]
    """Results that reach an output through one more node. Many passes leave a graph's outputs alone."""
    outputs: tuple[str, ...] = ()
    dimensions: Dimensions = "static"
    expectation: Expectation | None = None
    has_reference: bool = True
    in_function: bool = False

    @property
    def results(self) -> tuple[str, ...]:
        return self.consumed + self.outputs

    def with_node(self, position: int, node: Node) -> "Draft":
        return replace(self, nodes=(*self.nodes[:position], node, *self.nodes[position + 1 :]))


def to_model(draft: Draft) -> onnx.ModelProto | None:
    """None if ONNX's inference rejects it: not every combination of choices is a valid graph."""
    inputs = [_declared(name, value, draft) for name, value in draft.inputs.items()]
    constants = [numpy_helper.from_array(value, name) for name, value in draft.constants.items()]
    graph = helper.make_graph(_nodes(draft.nodes), "case", inputs, [], constants)
    opsets = [helper.make_opsetid("", draft.opset)]
    if any(node.domain for node in graph.node):
        opsets.append(helper.make_opsetid(ML_DOMAIN, 4))
    version = max(helper.find_min_ir_version_for(opsets), FIRST_WITH_FUNCTIONS)
    model = helper.make_model(graph, opset_imports=opsets, ir_version=version)
    try:
        model = onnx.shape_inference.infer_shapes(
            model,
            check_type=True,
            strict_mode=True,
        )
    except onnx.shape_inference.InferenceError:
        return None
    types = {value.name: value.type for value in (*model.graph.value_info, *inputs)}
    types |= {
        c.name: helper.make_tensor_type_proto(c.data_type, c.dims) for c in constants if c.name not in types
    }
    if not types.keys() >= set(draft.results):
        return None
    if draft.in_function:
        _move_into_function(model, draft)
    for name in draft.consumed:
        consumer = CONSUMERS.get(types[name].tensor_type.elem_type, "Identity")
        model.graph.node.append(helper.make_node(consumer, [name], [f"{name}_out"]))
        model.graph.output.add(name=f"{name}_out", type=types[name])
    for name in draft.outputs:
        model.graph.output.add(name=name, type=types[name])
    # The runtime's own inference is under test too.
    del model.graph.value_info[:]
    return model


def _move_into_function(model: onnx.ModelProto, draft: Draft) -> None:
    signature = list(draft.inputs | draft.constants), draft.results
    function = helper.make_function("local", "Pattern", *signature, model.graph.node, model.opset_import)
    model.functions.append(function)
    model.opset_import.add(domain=function.domain, version=1)
    del model.graph.node[:]
    model.graph.node.append(helper.make_node(function.name, *signature, domain=function.domain))


def _nodes(nodes: Iterable[Node]) -> list[onnx.NodeProto]:
    made = []
    for node in nodes:
        domain, _, op = node.op.rpartition(".")
        made.append(helper.make_node(op, node.inputs, node.outputs, domain=domain))
        made[-1].attribute.extend(_attribute(name, value) for name, value in node.attributes.items())
    return made


def _attribute(name: str, value: Any) -> onnx.AttributeProto:
    if isinstance(value, np.ndarray):
        value = numpy_helper.from_array(value)
    elif isinstance(value, Body):
        inputs = [_value(n, example, example.shape) for n, example in value.inputs.items()]
        outputs = [helper.make_empty_tensor_value_info(output) for output in value.outputs]
        value = helper.make_graph(_nodes(value.nodes), name, inputs, outputs)
    is_empty = isinstance(value, list) and not value
    return helper.make_attribute(name, value, attr_type=onnx.AttributeProto.INTS if is_empty else None)


def _declared(name: str, value: Array, draft: Draft) -> onnx.ValueInfoProto:
    if draft.dimensions == "static" or name in draft.constants:
        return _value(name, value, value.shape)
    if draft.dimensions == "unnamed":
        return _value(name, value, [None] * value.ndim)
    return _value(name, value, [*(f"n{size}" for size in value.shape[:2]), *value.shape[2:]])


def _value(name: str, example: Array, shape: Iterable[int | str | None]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(example.dtype), list(shape))
