"""QuantizeLinear and DequantizeLinear, as a quantiser places them around an operator."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx

from kernelgate_engine.smoke.graph.generate.builder import Builder, Shape

QUANTISED_OPSETS = (19, 13, 21, 23)


@dataclass(frozen=True)
class Grid:
    """The values that a quantised tensor can take."""

    g: Builder
    dtype: str
    scale: str
    zero: str | None

    def quantise(self, x: str) -> str:
        implied = self.zero or self.dtype == "uint8"
        kind = None if implied else onnx.helper.np_dtype_to_tensor_dtype(np.dtype(self.dtype))
        return self.g.QuantizeLinear(x, self.scale, self.zero, output_dtype=kind)

    def dequantise(self, x: str, **attributes: Any) -> str:
        return self.g.DequantizeLinear(x, self.scale, self.zero, **attributes)

    def snap(self, x: str) -> str:
        return self.dequantise(self.quantise(x))

    def integers(self, shape: Shape) -> str:
        values = (self.g.random(shape, "float32", 25).clip(-60, 60) + _middle(self.dtype)).astype(self.dtype)
        return self.g.given(values)

    def input(self, shape: Shape) -> str:
        return self.dequantise(self.integers(shape))


def grid(g: Builder, name: str, scale: float, dtype: str = "") -> Grid:
    dtype = dtype or g.vary("quantised", "uint8", "int8", "uint16", "int16")
    limits = np.iinfo(dtype)
    zero = g.vary(f"{name}_zero_point", "middle", "absent", "lowest", "highest")
    value = {"middle": _middle(dtype) + 3, "lowest": limits.min, "highest": limits.max}.get(zero)
    if "16" in dtype or (value is None and dtype != "uint8"):
        g.opset = max(g.opset, 21)
    shape = g.vary("scale_shape", [], [1])
    return Grid(
        g, dtype, g.full(shape, scale), None if value is None else g.constant(np.full(shape, value, dtype))
    )


def quantised_weight(g: Builder, shape: Shape, axis: int | None, scale: float, dtype: str) -> str:
    """Of seven bits, since x86 processors without VNNI saturate on eight."""
    values = (g.random(shape, "float32", 20).clip(-60, 60) + _middle(dtype)).astype(dtype)
    scales = np.asarray(scale if axis is None else scale * np.linspace(1, 2, shape[axis]), g.type)
    offset = g.vary("weight_zero_point", "middle", "absent", "shifted", "uneven")
    shift = (
        np.arange(scales.size).reshape(scales.shape) % 3 if offset == "uneven" else 2 * (offset == "shifted")
    )
    zero = None if offset == "absent" else np.full(scales.shape, _middle(dtype) + shift, dtype)
    return g.DequantizeLinear(values, scales, zero, axis=axis)


def _middle(dtype: str) -> int:
    return 0 if dtype.startswith("int") else 64
