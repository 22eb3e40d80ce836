"""Findings and kernels made directly, for tests of what shows them."""

from kernelgate_engine.manifest.records import Constraint, Kernel, Place
from kernelgate_engine.report.records import Finding


def finding(**fields):
    usual = {
        "rule": "version-gap",
        "severity": "error",
        "provider": "CUDAExecutionProvider",
        "domain": "ai.onnx",
        "op": "Resize",
        "path": "cuda/resize.cc",
        "line": 7,
        "message": "Something is wrong with `T`.",
        "fingerprint": "0123",
    }
    return Finding(**usual | fields)


def kernel(op="Resize", since=18, until=None, types=("float",), **fields):
    constraint = Constraint("T", tuple(f"tensor({each})" for each in types), Place("cuda/resize.cc", 9))
    usual = {
        "provider": "CUDAExecutionProvider",
        "domain": "ai.onnx",
        "hash": 8,
        "constraints": (constraint,),
    }
    return Kernel(op=op, since=since, until=until, path="cuda/resize.cc", line=7, **usual | fields)
