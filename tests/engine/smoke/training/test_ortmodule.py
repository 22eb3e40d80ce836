"""SkipCheck and ORTModule, in the environment that the operator installs."""

import json
import subprocess
import sys

import pytest

from benchmarks.training.breaks import ORT, ORTMODULE
from kernelgate_config.folders import home_folder
from kernelgate_engine.smoke.run import run_suite
from kernelgate_engine.smoke.sandbox import Sandbox
from kernelgate_engine.smoke.training.suite import SUITE
from tests.support.memory_tree import memory_tree
from tests.support.training_trees import ORT_RELEASE, appended, checked, problems, python_of

pytestmark = pytest.mark.slow

ADMIN = [sys.executable, "-m", "kernelgate_cli", "admin", "runtimes"]


@pytest.fixture(scope="module")
def base():
    subprocess.run([*ADMIN, "install"], check=True)
    yield memory_tree(python_of(ORT_RELEASE))
    listed = json.loads(subprocess.run([*ADMIN, "--format", "json"], capture_output=True, check=True).stdout)
    [name] = [runtime["name"] for runtime in listed["runtimes"] if runtime["kept_by_prune"]]
    subprocess.run([*ADMIN, "remove", name], check=True)
    assert not (home_folder() / "runtimes" / name).exists()


def test_every_policy_gives_the_same_losses_on_the_release(base):
    report = run_suite(SUITE, Sandbox(), spec=ORT_RELEASE, only=["skipcheck", "ortmodule"])
    assert problems(report) == []
    assert {check.subject for check in report.checks} >= {
        "the default policy",
        "SKIP_CHECK_DEVICE",
        "SKIP_CHECK_BUILD_GRADIENT",
        "SKIP_CHECK_EXECUTION_AGENT",
        "SKIP_CHECK_DISABLED",
    }


def test_another_default_policy_changes_no_number_and_passes(base):
    other_default = """
_init = _RuntimeOptions._override_from_env_vars
def _with_every_check(self):
    self.skip_check = _SkipCheck.SKIP_CHECK_DISABLED
    _init(self)
_RuntimeOptions._override_from_env_vars = _with_every_check
"""
    report = checked(base, appended(base, f"{ORT}ortmodule/options.py", other_default), "skipcheck")
    assert (report.verdict, problems(report)) == ("pass", [])


def test_falling_back_to_torch_fails(base):
    falling_back = "ORTModule.forward = property(lambda self: self.module.forward, lambda self, value: None)"
    head = appended(base, f"{ORT}ortmodule/ortmodule.py", falling_back)
    [check] = checked(base, head, "skipcheck/the default policy").checks
    assert (check.status, check.detail) == ("fail", "torch runs the model at each step, not ONNX Runtime")


@pytest.mark.parametrize("fault", ORTMODULE, ids=lambda fault: f"{fault.check}: {fault.what}")
def test_a_break_fails_the_check_that_guards_it(base, fault):
    report = checked(base, fault.applied_to(base), fault.check)
    assert {check.name for check in report.checks if check.status == "fail"} == {fault.check}
