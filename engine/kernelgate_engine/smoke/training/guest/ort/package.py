"""Imports `onnxruntime.training` without torch, which the on-device API does not use.

The package's `__init__` runs as it is. Of its two parts that import torch, `ortmodule` is left out, as on a
platform that lacks it, and `optim` loses only its own `__init__`.
"""

import importlib
import sys
from pathlib import Path
from types import ModuleType

import onnxruntime

_ERRORS_ONLY = 3


def _import_without_torch() -> ModuleType:
    optim = ModuleType("onnxruntime.training.optim")
    optim.__path__ = [str(Path(root, "training", "optim")) for root in onnxruntime.__path__]
    sys.modules[optim.__name__] = optim
    sys.modules["onnxruntime.training.ortmodule"] = None  # type: ignore[assignment]
    return importlib.import_module("onnxruntime.training")


onnxruntime.set_default_logger_severity(_ERRORS_ONLY)
training = _import_without_torch()
api = importlib.import_module("onnxruntime.training.api")
artifacts = importlib.import_module("onnxruntime.training.artifacts")
onnxblock = importlib.import_module("onnxruntime.training.onnxblock")
