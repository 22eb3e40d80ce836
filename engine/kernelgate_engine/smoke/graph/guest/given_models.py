"""A person's or a pull request's model, with seeded inputs for it."""

import math
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import external_data_helper

from kernelgate_engine.models.records import LFS_POINTER
from kernelgate_engine.smoke.graph.guest.reference import with_reference, without_reference
from kernelgate_engine.smoke.graph.guest.reference_faults import distrust
from kernelgate_engine.smoke.graph.guest.tolerance import nodes_of
from kernelgate_engine.smoke.graph.records import Prepared

MAX_INPUT_VALUES = 1 << 24
MAX_OPERATORS_NAMED = 8
# Nothing says which values a model accepts. Each row is the size of a free dimension, the spread of floats,
# and the range of integers: small enough for an index, then positive, then all that fits a byte.
DRAWS = ((2, 1.0, (0, 2)), (3, 4.0, (1, 5)), (1, 1.0, (-128, 256)))


class Refused(Exception):
    pass


def external_files(file: str) -> list[str]:
    """Where the model says that its external data is. `model_case` tells why a model cannot be read."""
    try:
        model = _parsed(Path(file))
    except Refused:
        return []
    tensors = filter(external_data_helper.uses_external_data, external_data_helper._get_all_tensors(model))
    return sorted({entry.value for t in tensors for entry in t.external_data if entry.key == "location"})


def model_case(file: str) -> Any:
    try:
        model = _parsed(Path(file))
        external_data_helper.load_external_data_for_model(model, str(Path(file).parent))
        inputs = [_inputs(model, seed) for seed in range(len(DRAWS))]
        refusal = distrust(model)
        bundle, refusal = (
            (without_reference(model, inputs), refusal) if refusal else with_reference(model, inputs)
        )
    except (Refused, TypeError, ValueError, OSError, onnx.checker.ValidationError) as error:
        return msgspec.to_builtins(Prepared(refusal=str(error)[:400]))
    ops = list(dict.fromkeys(node.op_type for node in nodes_of(model)))
    return msgspec.to_builtins(Prepared(bundle, refusal, tuple(ops[:MAX_OPERATORS_NAMED])))


def _parsed(file: Path) -> onnx.ModelProto:
    content = file.read_bytes()
    if content.startswith(LFS_POINTER):
        raise Refused("it is a Git LFS pointer, not the model")
    try:
        model = onnx.load_from_string(content)
    except DecodeError:
        raise Refused("it is truncated, or not an ONNX model") from None
    if not model.graph.output or not model.opset_import or not model.ir_version:
        raise Refused("it lacks outputs, an opset or an IR version, so it is truncated, or not an ONNX model")
    return model


def _inputs(model: onnx.ModelProto, seed: int) -> dict[str, Any]:
    random = np.random.RandomState(seed)
    defaults = {tensor.name for tensor in model.graph.initializer}
    ops = {node.op_type for node in nodes_of(model)}
    return {
        value.name: _drawn(value.name, value.type, random, seed, ops)
        for value in model.graph.input
        if value.name not in defaults
    }


def _drawn(name: str, kind: onnx.TypeProto, random: np.random.RandomState, seed: int, ops: set[str]) -> Any:
    if kind.HasField("sequence_type"):
        return [_drawn(name, kind.sequence_type.elem_type, random, seed, ops) for _ in range(2)]
    if kind.HasField("optional_type"):
        return _drawn(name, kind.optional_type.elem_type, random, seed, ops)
    if kind.tensor_type.elem_type not in onnx.helper.get_all_tensor_dtypes():
        raise Refused(f"no values can be made for its input `{name}`, which is not a tensor")
    free, spread, (low, high) = DRAWS[seed]
    dimensions = kind.tensor_type.shape.dim
    shape = [d.dim_value if d.HasField("dim_value") and d.dim_value >= 0 else free for d in dimensions]
    if math.prod(shape) > MAX_INPUT_VALUES:
        raise Refused(
            f"its input `{name}` of shape {shape} is too large: the limit is {MAX_INPUT_VALUES:,} values"
        )
    dtype = onnx.helper.tensor_dtype_to_np_dtype(kind.tensor_type.elem_type)
    if dtype.kind not in "iuO":
        values = np.asarray(random.standard_normal(shape) * spread)
        return np.asarray(values > 0 if dtype.kind == "b" else values).astype(dtype)
    integers = np.asarray(random.randint(max(low, 0) if dtype.kind == "u" else low, high, shape))
    if dtype.kind == "O":
        return integers.astype(str).astype(object)
    if ops & {"Softmax", "Attention"}:
        # It may be an attention mask, which holds only zeros and ones, and never hides a whole row.
        integers = np.asarray(integers % 2)
        np.atleast_1d(integers)[..., :1] = 1
    elif ops & {"Div", "Mod"}:
        # An integer division by zero would end the process, and be taken for the runtime's fault.
        integers = np.where(integers.astype(dtype) == 0, 1, integers)
    return integers.astype(dtype)
