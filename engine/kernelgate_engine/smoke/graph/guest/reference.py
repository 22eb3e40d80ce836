"""Bundles a model with what `onnx.reference` makes of its inputs."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from kernelgate_engine.smoke.graph.guest.bundle import Bundle, Sample, pack
from kernelgate_engine.smoke.graph.guest.reference_faults import corrections
from kernelgate_engine.smoke.graph.guest.tolerance import tolerance_of


def with_reference(model: onnx.ModelProto, inputs: Sequence[dict[str, Any]]) -> tuple[str, str]:
    """The bundle, and why it has no expected outputs if it has none. Inputs that the reference refuses go."""
    samples, refusal = [], ""
    for feeds in inputs:
        try:
            samples.append(Sample(feeds, _evaluated(model, feeds)))
        except Exception as error:
            refusal = " ".join(f"{type(error).__name__}: {error}"[:200].split())
    return (bundled(model, samples), "") if samples else (without_reference(model, inputs), refusal)


def without_reference(model: onnx.ModelProto, inputs: Sequence[dict[str, Any]]) -> str:
    return bundled(model, [Sample(feeds, None) for feeds in inputs])


def bundled(model: onnx.ModelProto, samples: list[Sample]) -> str:
    return pack(Bundle(model.SerializeToString(), samples, tolerance_of(model)))


def _evaluated(model: onnx.ModelProto, feeds: dict[str, Any]) -> list[Any]:
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        outputs = list(ReferenceEvaluator(model, new_ops=corrections(model)).run(None, feeds))
    return [
        _as_declared(value, declared) for value, declared in zip(outputs, model.graph.output, strict=True)
    ]


def _as_declared(value: Any, declared: onnx.ValueInfoProto) -> Any:
    """The reference lets numpy widen some types, where the model's declaration is right."""
    kind = declared.type.tensor_type.elem_type
    return np.asarray(value).astype(onnx.helper.tensor_dtype_to_np_dtype(kind)) if kind else value
