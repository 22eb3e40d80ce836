"""Puts off the imports that need NumPy. They are nine tenths of `import onnx`, and no reading uses them."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

_HEAVY = ("numpy", "onnx.compose", "onnx.helper", "onnx.numpy_helper", "onnx.utils")


class _Deferred(ModuleType):
    """Loaded when something in it is used. `importlib.util.LazyLoader` would load it on being imported."""

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        for each in _HEAVY:
            if isinstance(sys.modules.get(each), _Deferred):
                del sys.modules[each]
        return getattr(importlib.import_module(self.__name__), name)


def defer_heavy_imports() -> None:
    for name in _HEAVY:
        module = _Deferred(name)
        module.__spec__ = ModuleSpec(name, None)
        sys.modules.setdefault(name, module)
