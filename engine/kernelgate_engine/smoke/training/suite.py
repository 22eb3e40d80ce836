"""The training suite, and which changes call for it. Light to import, since every review asks."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from kernelgate_engine.smoke.change import Change
from kernelgate_engine.smoke.suite import Suite
from kernelgate_engine.smoke.training.checks import training_checks

SUITE = Suite(
    "training",
    training_checks,
    packages={"onnxruntime": "onnxruntime-training-cpu", "mxnet": "mxnet"},
    python={
        "onnxruntime": {"orttraining/orttraining/python/training/": "onnxruntime/training/"},
        "mxnet": {"python/mxnet/": "mxnet/"},
    },
    checks_import=True,
)


def concerns(change: Change) -> bool:
    policy = change.policy.training
    patterns = change.profile.training_paths if policy.paths is None else policy.paths
    return policy.enabled and any(_matches(path, patterns) for path in change.paths)


def _matches(path: str, patterns: Iterable[str]) -> bool:
    """`*` crosses folders, and a leading `**/` may stand for none."""
    return any(fnmatchcase(name, pattern) for pattern in patterns for name in (path, f"/{path}"))
