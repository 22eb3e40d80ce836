"""The whole suite on the newest release: what it reports there must be real, and documented."""

import re
from pathlib import Path

import pytest

from kernelgate_engine.smoke.environments import install
from kernelgate_engine.smoke.graph.guest.author import generated_cases
from kernelgate_engine.smoke.graph.passes import KNOWN_PASSES
from kernelgate_engine.smoke.graph.suite import SUITE
from kernelgate_engine.smoke.guest import Guest, GuestFailure
from kernelgate_engine.smoke.run import run_suite
from kernelgate_engine.smoke.sandbox import Sandbox
from tests.support.faulty_models import NEWEST

pytestmark = pytest.mark.full

# It shares neither the suite's session settings nor its comparison.
WITNESS = """
import numpy, onnxruntime
from kernelgate_engine.smoke.graph.guest.bundle import unpack

def agrees(bundle, level, without):
    model, [(feeds, _)], _ = unpack(bundle)

    def outputs(name):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, name)
        return onnxruntime.InferenceSession(model, options, disabled_optimizers=without).run(None, feeds)

    pairs = zip(outputs("ORT_DISABLE_ALL"), outputs("ORT_ENABLE_" + level.upper()))
    return all(a.shape == b.shape and numpy.allclose(a, b, 1e-3, 1e-2, equal_nan=True) for a, b in pairs)
"""


@pytest.fixture(scope="module")
def failures():
    checks = run_suite(SUITE, Sandbox(), spec=f"onnxruntime=={NEWEST}").checks
    assert sum(check.status == "pass" for check in checks) > 0.95 * len(checks)
    return [check for check in checks if check.status in ("fail", "error")]


def test_each_failure_is_of_a_pass_that_the_manual_lists(failures):
    manual = (Path(__file__).parents[4] / "docs/smoke.md").read_text().partition("### Faults open in")[2]
    listed = set(re.findall(r"`(\w+)`", " ".join(re.findall(r"(?m)^\| (`.*?) \|", manual))))
    assert {"".join(re.findall(r"at fault is `(\w+)`", check.detail)) for check in failures} == listed


def test_plain_calls_show_each_failure(failures, tmp_path):
    tmp_path.chmod(0o755)
    (tmp_path / "witness.py").write_text(WITNESS)
    keys = {}
    for check in failures:
        keys.setdefault(check.name, {})[re.search(r"/(\w{8}) ", check.repeat)[1]] = check
    with Guest(
        Sandbox(), install(f"onnxruntime=={NEWEST}").interpreter.with_layer(tmp_path), "witness"
    ) as guest:

        def agrees(case, level, without):
            try:
                return guest.call("agrees", bundle=case["bundle"], level=level, without=without)
            except GuestFailure:
                return False

        for name, checks in keys.items():
            for case in generated_cases(name, list(checks)):
                level = re.match(r"At level `(\w+)`", checks[case["key"]].detail)[1]
                assert agrees(case, "basic", KNOWN_PASSES), case["subject"]
                assert not agrees(case, level, []), case["subject"]
