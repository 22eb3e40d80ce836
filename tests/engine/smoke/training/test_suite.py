import pytest

from kernelgate_config.policy import Policy
from kernelgate_config.policy.training import TrainingPolicy
from kernelgate_config.profiles import MXNET, ONNX_RUNTIME
from kernelgate_engine.cache import Cache
from kernelgate_engine.smoke.change import Change
from kernelgate_engine.smoke.training.suite import concerns
from tests.support.memory_tree import memory_tree

API = "orttraining/orttraining/python/training/api/module.py"


@pytest.mark.parametrize(
    ("profile", "path", "policy", "expected"),
    [
        (ONNX_RUNTIME, API, {}, True),
        (ONNX_RUNTIME, "orttraining/orttraining/training_api/checkpoint.cc", {}, True),
        (ONNX_RUNTIME, "onnxruntime/core/session/environment.cc", {}, False),
        (ONNX_RUNTIME, API, {"enabled": False}, False),
        (ONNX_RUNTIME, API, {"paths": ("learn/**",)}, False),
        (ONNX_RUNTIME, API, {"paths": ()}, False),
        (ONNX_RUNTIME, "learn/deep/loop.py", {"paths": ("learn/**",)}, True),
        (ONNX_RUNTIME, "loop.py", {"paths": ("**/loop.py",)}, True),
        (MXNET, "python/mxnet/gluon/nn/basic_layers.py", {}, True),
        (MXNET, "python/mxnet/lr_scheduler.py", {}, True),
        (MXNET, "python/mxnet/visualization.py", {}, False),
    ],
)
def test_which_changes_call_for_the_training_checks(profile, path, policy, expected):
    empty, holding = memory_tree({}), memory_tree({path: "x"})
    for base, head in [(empty, holding), (holding, empty)]:
        change = Change(base, head, profile, Policy(training=TrainingPolicy(**policy)), Cache.default())
        assert concerns(change) is expected
