"""The functions that the host calls in the guest."""

import base64
from pathlib import Path

import msgspec

from kernelgate_engine.models.deferred import defer_heavy_imports
from kernelgate_engine.models.records import is_ort

defer_heavy_imports()

from kernelgate_engine.models.onnx_file import read_onnx  # noqa: E402
from kernelgate_engine.models.ort_file import read_ort  # noqa: E402


def read(encoded: str, check: bool) -> object:
    return _parsed(base64.b64decode(encoded), check, [])


def read_file(path: str, expand: list[tuple[str, str]]) -> object:
    return _parsed(Path(path).read_bytes(), False, expand)


def _parsed(content: bytes, check: bool, expand: list[tuple[str, str]]) -> object:
    return msgspec.to_builtins(read_ort(content) if is_ort(content) else read_onnx(content, check, expand))
