"""MXNet's Gluon, on the real wheel in the real sandbox."""

import pytest

from benchmarks.training.breaks import GLUON, MXNET
from kernelgate_engine.smoke.run import run_suite
from kernelgate_engine.smoke.sandbox import Sandbox
from kernelgate_engine.smoke.training.suite import SUITE
from tests.support.memory_tree import memory_tree
from tests.support.training_trees import MXNET_RELEASE, appended, checked, problems, python_of

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def base():
    return memory_tree(python_of(MXNET_RELEASE))


def test_every_check_passes_on_the_release():
    report = run_suite(SUITE, Sandbox(), spec=MXNET_RELEASE)
    assert problems(report) == []
    assert {check.name for check in report.checks} == {each.check for each in GLUON}


def test_a_harmless_edit_passes(base):
    report = checked(base, appended(base, f"{MXNET}gluon/trainer.py", "# Harmless."))
    assert (report.runtime.origin, problems(report)) == ("overlay", [])


@pytest.mark.parametrize("fault", GLUON, ids=lambda fault: f"{fault.check}: {fault.what}")
def test_a_break_fails_the_check_that_guards_it(base, fault):
    report = checked(base, fault.applied_to(base), fault.check)
    assert {check.name for check in report.checks if check.status == "fail"} == {fault.check}
