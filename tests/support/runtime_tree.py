"""Small trees in the style of ONNX Runtime, built on the sample's macros."""

from importlib.resources import files

from kernelgate_config.profiles import ONNX_RUNTIME
from kernelgate_engine.cache import Cache
from kernelgate_engine.manifest.reader import read_registrations
from tests.support.memory_tree import memory_tree

FRAMEWORK = {
    path: files("kernelgate_cli").joinpath("sample/base", path).read_text()
    for path in (
        "include/onnxruntime/core/framework/op_kernel.h",
        "include/onnxruntime/core/graph/constants.h",
        "onnxruntime/core/framework/data_types.cc",
    )
}
KERNELS = "onnxruntime/core/providers/cpu/kernels.cc"
TABLE = "onnxruntime/core/providers/cpu/cpu_execution_provider.cc"


def row(op, since, until=None, token=None, provider="kCpuExecutionProvider", domain="kOnnxDomain"):
    kind = "VERSIONED_" * (until is not None) + "TYPED_" * (token is not None)
    arguments = ", ".join(
        str(each) for each in (provider, domain, since, until, token, op) if each is not None
    )
    return f"BuildKernelCreateInfo<ONNX_OPERATOR_{kind}KERNEL_CLASS_NAME({arguments})>,"


def table(*lines, function="RegisterKernels"):
    """The first row is on line 3."""
    rows = "\n".join(lines)
    return (
        f"Status {function}(KernelRegistry& registry) {{\n"
        f"  static const BuildKernelCreateInfoFn rows[] = {{\n{rows}\n  }};\n"
        "  for (auto& row : rows) registry.Register(row());\n"
        "  return Status::OK();\n}\n"
    )


def runtime_tree(sources):
    return memory_tree({**FRAMEWORK, **sources})


def manifest_of(sources, flags=None, cache=None):
    return read_registrations(runtime_tree(sources), ONNX_RUNTIME, flags or {}, cache or Cache(None)).manifest
