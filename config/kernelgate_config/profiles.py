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
    """Glob patterns of sources that are no part of the runtime."""
    flags: Flags = {}
    training_roots: tuple[str, ...] = ()
    """Kernels under these serve training only."""
    training_paths: tuple[str, ...] = ()
    """Glob patterns. A change to one of these runs the training checks."""


ONNX_RUNTIME = Profile(
    dialect="onnxruntime",
    markers=("onnxruntime/core/", "onnxruntime/contrib_ops/", "include/onnxruntime/"),
    source_roots=("onnxruntime/", "orttraining/orttraining/", "include/"),
    include_roots=("include/onnxruntime/", "onnxruntime/", "orttraining/"),
    training_roots=("orttraining/",),
    training_paths=("orttraining/**",),
)

MXNET = Profile(
    dialect="mxnet",
    markers=("include/mxnet/", "src/operator/"),
    source_roots=("src/", "plugin/"),
    include_roots=("include/", "src/"),
    training_paths=("python/mxnet/gluon/**", "python/mxnet/optimizer/**", "python/mxnet/autograd.py"),
)

PROFILES = (ONNX_RUNTIME, MXNET)
