"""Where each runtime keeps its registrations, and which flags its full build has."""

from collections.abc import Mapping

import msgspec

Flags = Mapping[str, int | None]
"""The value of each build flag. None is known to be off; a flag that is absent is unknown."""


class Profile(msgspec.Struct, frozen=True, kw_only=True):
    dialect: str
    markers: tuple[str, ...]
    """A tree has this dialect if it has a path that starts with one of these."""
    source_roots: tuple[str, ...]
    include_roots: tuple[str, ...]
    ignored: tuple[str, ...] = ()
    """Regular expressions, found in the paths of sources that are no part of the runtime."""
    despite_ignored: tuple[str, ...] = ()
    """Folders that are read although a pattern matches them."""
    schema_roots: tuple[str, ...] = ()
    """Where the tree's own operator schemas are, with the headers that they are written with."""
    flags: Flags = {}
    run_time_registrars: tuple[str, ...] = ()
    """Paths of the code that registers what no source decides: custom operators and fused nodes."""
    self_registering: Mapping[str, str] = {}
    """By folder, the flag of a build that compiles it, and registers every kernel without a table."""
    prelude: tuple[str, ...] = ()
    """Headers that every file sees, as it would through a precompiled header."""
    generated_folders: Mapping[str, str] = {}
    """Headers that the build makes from others, by the part of the path that differs."""
    generated_providers: Mapping[str, str] = {}
    """Providers whose kernels the build makes from another's source, by the names in kernel classes."""
    training_roots: tuple[str, ...] = ()
    """Kernels under these serve training only."""
    training_paths: tuple[str, ...] = ()
    """Glob patterns. A change to one of these runs the training checks."""


ONNX_RUNTIME = Profile(
    dialect="onnxruntime",
    markers=("onnxruntime/core/", "onnxruntime/contrib_ops/", "include/onnxruntime/"),
    source_roots=("onnxruntime/", "orttraining/orttraining/", "include/"),
    include_roots=("include/onnxruntime/", "onnxruntime/", "orttraining/"),
    ignored=(
        "/test/",
        "/python/tools/",
        "/orttraining/models/",
        # Compiled GPU code as arrays of bytes: 100 MB that register nothing.
        r"/tensorrt_fused_multihead_attention/.*sm\d",
        r"/sparse_attention_v\d/.*_sm\d",
        "/GeneratedShaders/",
        # Libraries below the kernels, which cannot register one.
        "/mlas/lib/",
        "/DmlExecutionProvider/src/External/",
        "/cutlass_extensions/",
    ),
    despite_ignored=("onnxruntime/test/autoep/library/",),
    schema_roots=(
        "include/onnxruntime/core/graph/",
        "onnxruntime/core/graph/",
        "onnxruntime/core/session/environment.",
        "orttraining/orttraining/core/graph/",
    ),
    flags={
        "ENABLE_TRAINING_OPS": 1,
        "ENABLE_CUDA_NHWC_OPS": 1,
        "USE_FP8_KV_CACHE": 1,
        "USE_CUTLASS": 1,
        "MLAS_TARGET_AMD64_IX86": 1,
        "MLAS_TARGET_AMD64": 1,
        # Newer than any that a condition asks for.
        "CUDA_VERSION": 99000,
        "CUDNN_MAJOR": 99,
        "CUDNN_VERSION": 990000,
        "DML_TARGET_VERSION": 0xFFFF,
        "NDEBUG": 1,
    },
    run_time_registrars=(
        "onnxruntime/core/framework/",
        "onnxruntime/core/session/",
        "onnxruntime/core/optimizer/",
        "onnxruntime/core/providers/cuda/plugin/",
        "onnxruntime/core/providers/dml/DmlExecutionProvider/src/DmlGraph",
        "onnxruntime/core/providers/vitisai/",
    ),
    self_registering={"onnxruntime/core/providers/cuda/plugin/": "BUILD_CUDA_EP_AS_PLUGIN"},
    prelude=("include/onnxruntime/core/framework/op_kernel.h",),
    generated_folders={"rocm": "cuda"},
    generated_providers={"kRocmExecutionProvider": "kCudaExecutionProvider"},
    training_roots=("orttraining/",),
    training_paths=("orttraining/**",),
)

MXNET = Profile(
    dialect="mxnet",
    markers=("include/mxnet/", "src/operator/"),
    source_roots=("src/", "plugin/"),
    include_roots=("src/",),
    # The reader knows the macro that this defines, which has been written in three ways.
    ignored=("src/operator/subgraph/subgraph_property.h",),
    flags={
        "MXNET_USE_CUDA": 1,
        "MXNET_USE_CUDNN": 1,
        "MXNET_USE_CUSOLVER": 1,
        "MXNET_ENABLE_CUDA_RTC": 1,
        "MXNET_USE_MKLDNN": 1,
        "MXNET_USE_ONEDNN": 1,
        "MXNET_USE_LAPACK": 1,
        "MXNET_USE_OPENCV": 1,
        "USE_INTGEMM": 1,
        "DMLC_USE_CXX11": 1,
        # Newer than any that a condition asks for.
        "CUDA_VERSION": 99000,
        "CUDNN_MAJOR": 99,
        "CUDNN_VERSION": 990000,
        "NDEBUG": 1,
    },
    training_paths=(
        "python/mxnet/gluon/**",
        "python/mxnet/optimizer/**",
        "python/mxnet/autograd.py",
        "python/mxnet/lr_scheduler.py",
        "src/operator/optimizer_op*",
    ),
)

PROFILES = (ONNX_RUNTIME, MXNET)
