"""A model with its inputs and expected outputs, in a form that any version of numpy reads."""

import base64
import pickle
from typing import Any, NamedTuple

import numpy as np


class Tolerance(NamedTuple):
    relative: float
    step: float = 0
    """The size of one step of quantisation."""
    share_off: float = 0
    """The share of values that may be rounded to another step."""
    values_matter: bool = True
    """False for a graph that draws random numbers without a seed."""


class Sample(NamedTuple):
    feeds: dict[str, Any]
    expected: list[Any] | None


class Bundle(NamedTuple):
    model: bytes
    samples: list[Sample]
    tolerance: Tolerance


class _Array(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    content: Any


def pack(bundle: Bundle) -> str:
    samples = [Sample(_flattened(sample.feeds), _flattened(sample.expected)) for sample in bundle.samples]
    return base64.b64encode(pickle.dumps(bundle._replace(samples=samples))).decode()


def unpack(text: str) -> Bundle:
    """Only for what `pack` wrote in the guest that prepares cases, which runs no code of the change."""
    bundle: Bundle = pickle.loads(base64.b64decode(text))
    return bundle._replace(samples=[Sample(*map(_restored, sample)) for sample in bundle.samples])


def _flattened(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _flattened(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_flattened(item) for item in value]
    if value is None:
        return None
    array = np.asarray(value)
    if array.dtype.kind in "OUS":
        return _Array("O", array.shape, array.ravel().tolist())
    if array.dtype.isbuiltin == 2:
        raise TypeError(f"the runtime's Python API cannot pass a tensor of {array.dtype}")
    return _Array(array.dtype.str, array.shape, array.tobytes())


def _restored(value: Any) -> Any:
    if isinstance(value, _Array):
        is_text = value.dtype == "O"
        flat = np.array(value.content, object) if is_text else np.frombuffer(value.content, value.dtype)
        return flat.reshape(value.shape)
    if isinstance(value, dict):
        return {key: _restored(item) for key, item in value.items()}
    return [_restored(item) for item in value] if isinstance(value, list) else value
