"""Checks an ONNX model and lists its nodes. It runs in the guest, since onnx can crash on a bad model."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import onnx
import onnx.inliner
from google.protobuf.message import DecodeError, Message

from kernelgate_engine.models.records import Model, Node, Values

_ONNX_DOMAIN = "ai.onnx"
# Shape inference reads only small tensors, such as the target of a Reshape.
_MOST_ELEMENTS = 1024
_ELEMENTS = {number: name.lower() for name, number in onnx.TensorProto.DataType.items() if number}
_REFUSALS = (onnx.checker.ValidationError, onnx.shape_inference.InferenceError, ValueError, RuntimeError)


def read_onnx(content: bytes, check: bool, expand: list[tuple[str, str]]) -> Model:
    """`expand` names operators to replace by the functions that ONNX defines them with."""
    try:
        model = onnx.load_model_from_string(content)
    except DecodeError:
        return Model(unparsed="it is cut short, or is no ONNX model")
    if not model.HasField("graph"):
        return Model(unparsed="it has no graph")
    external_files = _detach_external_data(model) if b"location" in content else ()
    _drop_weights(model.graph, list(filter(_is_external, model.graph.initializer)))
    fault = _fault(model) if check else ""
    _drop_weights(
        model.graph, [each for each in model.graph.initializer if math.prod(each.dims) > _MOST_ELEMENTS]
    )
    model = _with_types(model, expand)
    values = Values()
    nodes = tuple(_graph_nodes(model.graph, _opsets(model), values, ""))
    # The inliner leaves a function whose opsets differ from the model's.
    for function in model.functions:
        if any((node.domain, node.op) == (function.domain or _ONNX_DOMAIN, function.name) for node in nodes):
            body = onnx.GraphProto(node=function.node, value_info=function.value_info)
            nodes += tuple(_graph_nodes(body, _opsets(function), Values(values.types), f"{function.name}/"))
    local = {(function.domain or _ONNX_DOMAIN, function.name) for function in model.functions}
    nodes = tuple(node for node in nodes if (node.domain, node.op) not in local)
    return Model(nodes, tuple(values.types), external_files, fault=fault, too_new=_is_too_new(model))


def element_name(element: int) -> str:
    return _ELEMENTS.get(element, "")


def wrapped(kind: str, *inner: str) -> str:
    return f"{kind}({','.join(inner)})" if all(inner) else ""


def _fault(model: onnx.ModelProto) -> str:
    try:
        onnx.checker.check_model(model, full_check=True)
    except _REFUSALS as error:
        return " ".join(str(error).split())[:500] or type(error).__name__
    return ""


def _is_too_new(model: onnx.ModelProto) -> bool:
    newest = {_ONNX_DOMAIN: onnx.defs.onnx_opset_version(), "ai.onnx.ml": onnx.defs.onnx_ml_opset_version()}
    return model.ir_version > onnx.IR_VERSION or any(
        opset > newest.get(domain, opset) for domain, opset in _opsets(model).items()
    )


def _detach_external_data(model: onnx.ModelProto) -> tuple[str, ...]:
    """No file but the model is opened: ONNX does not look for a location that starts with `#`."""
    files = set()
    for tensor in filter(_is_external, _tensors(model)):
        for entry in tensor.external_data:
            if entry.key == "location":
                files.add(_text(entry.value))
                entry.value = "#detached"
    return tuple(sorted(files))


def _is_external(tensor: onnx.TensorProto) -> bool:
    return tensor.data_location == onnx.TensorProto.EXTERNAL


def _tensors(message: Message) -> Iterator[onnx.TensorProto]:
    for field, value in message.ListFields():
        if field.message_type and field.name not in ("type", "value_info"):
            for each in [value] if isinstance(value, Message) else value:
                yield from [each] if isinstance(each, onnx.TensorProto) else _tensors(each)


def _drop_weights(graph: onnx.GraphProto, tensors: list[onnx.TensorProto]) -> None:
    """Makes them inputs of the same type and shape."""
    names, inputs = {tensor.name for tensor in tensors}, {each.name for each in graph.input}
    for tensor in tensors:
        if tensor.name not in inputs:
            shape = {"dim": [{"dim_value": size} for size in tensor.dims]}
            graph.input.add(
                name=tensor.name, type={"tensor_type": {"elem_type": tensor.data_type, "shape": shape}}
            )
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name in names:
            del graph.initializer[index]


def _with_types(model: onnx.ModelProto, expand: list[tuple[str, str]]) -> onnx.ModelProto:
    """As far as ONNX gets: the runtime takes many models that ONNX refuses."""
    with suppress(*_REFUSALS):
        model = onnx.inliner.inline_local_functions(model) if model.functions else model
    with suppress(*_REFUSALS):
        model = onnx.shape_inference.infer_shapes(model)
        if expand:
            names = [(domain.removeprefix(_ONNX_DOMAIN) and domain, op) for domain, op in expand]
            model = onnx.inliner.inline_selected_functions(model, names, inline_schema_functions=True)
            model = onnx.shape_inference.infer_shapes(model)
    return model


def _opsets(owner: onnx.ModelProto | onnx.FunctionProto) -> dict[str, int]:
    return {_text(each.domain) or _ONNX_DOMAIN: each.version for each in owner.opset_import}


def _graph_nodes(
    graph: onnx.GraphProto, opsets: dict[str, int], values: Values, place: str
) -> Iterator[Node]:
    for tensor in (*graph.initializer, *(each.values for each in graph.sparse_initializer)):
        values.declare(tensor.name, wrapped("tensor", element_name(tensor.data_type)))
    for value in (*graph.input, *graph.value_info, *graph.output):
        values.declare(value.name, _type_string(value.type))
    for index, node in enumerate(graph.node):
        domain, op = _text(node.domain) or _ONNX_DOMAIN, _text(node.op_type)
        name = place + (_text(node.name)[:100] or f"#{index}")
        opset = opsets.get(domain, _unimported_opset(domain))
        arguments = values.numbers(node.input[:]), values.numbers(node.output[:])
        # The runtime turns a Constant into an initializer.
        if (domain, op) != (_ONNX_DOMAIN, "Constant"):
            yield Node(name, domain, op, opset, *arguments, has_function=_has_function(domain, op, opset))
        for attribute in node.attribute:
            for subgraph in (*([attribute.g] if attribute.HasField("g") else ()), *attribute.graphs):
                yield from _graph_nodes(subgraph, opsets, values.inner(), f"{name}/{_text(attribute.name)}/")


def _unimported_opset(domain: str) -> int:
    """The runtime adds the domains that a model does not import. Those that are not ONNX's have one opset."""
    return onnx.defs.onnx_ml_opset_version() if domain == "ai.onnx.ml" else 1


@cache
def _has_function(domain: str, op: str, opset: int) -> bool:
    if domain != _ONNX_DOMAIN or not 0 < opset < 1 << 31 or not onnx.defs.has(op, opset, ""):
        return False
    schema: Any = onnx.defs.get_schema(op, opset, "")  # Its stub lacks these two.
    versions = (*schema.function_opset_versions, *schema.context_dependent_function_opset_versions)
    return any(version <= opset for version in versions)


def _type_string(proto: onnx.TypeProto) -> str:
    match proto.WhichOneof("value"):
        case "tensor_type":
            return wrapped("tensor", element_name(proto.tensor_type.elem_type))
        case "sparse_tensor_type":
            return wrapped("sparse_tensor", element_name(proto.sparse_tensor_type.elem_type))
        case "sequence_type":
            return wrapped("seq", _type_string(proto.sequence_type.elem_type))
        case "optional_type":
            return wrapped("optional", _type_string(proto.optional_type.elem_type))
        case "map_type":
            return wrapped(
                "map", element_name(proto.map_type.key_type), _type_string(proto.map_type.value_type)
            )
    return ""


def _text(field: str | bytes) -> str:
    """protobuf gives bytes for a string that is not UTF-8."""
    return field if isinstance(field, str) else field.decode(errors="replace")
