"""The one function that the host calls in the guest."""

from pathlib import Path

import msgspec

from kernelgate_engine.models.onnx_file import read_onnx
from kernelgate_engine.models.ort_file import IDENTIFIER, read_ort


def read(path: str, check: bool, expand: list[tuple[str, str]]) -> object:
    content = Path(path).read_bytes()
    is_ort = content[4:8] == IDENTIFIER
    return msgspec.to_builtins(read_ort(content) if is_ort else read_onnx(content, check, expand))
