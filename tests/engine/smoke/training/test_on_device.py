"""ONNX Runtime's on-device training, on the real wheel in the real sandbox."""

import json
import subprocess
import sys

import pytest

from benchmarks.training.breaks import ON_DEVICE, ORT
from kernelgate_config.errors import KernelgateError
from kernelgate_engine.smoke.run import run_suite
from kernelgate_engine.smoke.sandbox import Limits, Sandbox
from kernelgate_engine.smoke.training import checks, probing
from kernelgate_engine.smoke.training.suite import SUITE
from tests.support.memory_tree import memory_tree
from tests.support.runtime_tree import FRAMEWORK, TABLE, row, table
from tests.support.runtimes import release_wheel
from tests.support.training_trees import ORT_RELEASE, appended, checked, problems, python_of

pytestmark = pytest.mark.full

OPTIMIZER = f"{ORT}api/optimizer.py"
FIRST = "learning/AdamW on float*"
GRADIENT_KERNELS = "orttraining/orttraining/training_ops/cpu/gradients.cc"
KERNEL = "ONNX_OPERATOR_KERNEL_EX({}, kMSDomain, 1, kCpuExecutionProvider, KernelDefBuilder(), Kernel);\n"


@pytest.fixture(scope="module")
def base():
    return memory_tree(python_of(ORT_RELEASE))


def test_every_check_passes_on_the_release():
    command = [sys.executable, "-m", "kernelgate_cli", "smoke", "training", "--format", "json"]
    done = subprocess.run([*command, "--runtime", ORT_RELEASE], capture_output=True, check=True)
    report = json.loads(done.stdout)
    assert report["runtime"] == {
        "package": "onnxruntime-training-cpu",
        "version": "1.19.2",
        "origin": "release",
    }
    [skipped] = [check for check in report["checks"] if check["status"] != "pass"]
    assert (skipped["name"], skipped["status"]) == ("skipcheck", "skipped")
    assert "kernelgate admin runtimes install" in skipped["detail"]
    names = {check["name"] for check in report["checks"]}
    assert names - {"skipcheck"} == {each.check for each in ON_DEVICE} - {"syntax", "import"}


def test_a_harmless_edit_passes_and_shows_both_curves(base):
    head = appended(appended(base, OPTIMIZER, "# Harmless."), f"{ORT}utils/ptable.py", "# Harmless.")
    report = checked(base, head)
    assert (report.verdict, report.runtime.origin) == ("pass", "overlay")
    [figure] = [figure for check in report.checks for figure in check.figures]
    assert figure.title == "Loss: the head follows the base"
    assert figure.mermaid.count("line [") == 2
    assert ("resume", "a checkpoint written by the base", "pass") in {
        (check.name, check.subject, check.status) for check in report.checks
    }
    unrun = [check.subject for check in report.checks if check.name == "python-code"]
    assert unrun == ["onnxruntime/training/utils/ptable.py"]


@pytest.mark.parametrize("fault", ON_DEVICE, ids=lambda fault: f"{fault.check}: {fault.what}")
def test_a_break_fails_the_check_that_guards_it(base, fault):
    report = checked(base, fault.applied_to(base), fault.check)
    assert {check.name for check in report.checks if check.status == "fail"} == {fault.check}


def test_a_failure_names_the_step_and_the_command_that_repeats_it(base):
    [fault] = [each for each in ON_DEVICE if "50th" in each.what]
    [check] = checked(base, fault.applied_to(base), "learning/a long run").checks
    assert check.detail.startswith("the loss parts from NumPy's at step 51")
    assert check.figures[0].title == "Loss: the head parts from the base at step 51"
    assert check.repeat.startswith("kernelgate smoke training --only 'learning/a long run' --runtime ")


def test_a_new_format_that_only_the_head_can_read_fails_on_the_bases_checkpoint(base):
    scrambling = """
_save, _load = CheckpointState.save_checkpoint, CheckpointState.load_checkpoint
def _shifted(state, by):
    if "epoch" in state.properties:
        state.properties["epoch"] += by
    return state
CheckpointState.save_checkpoint = lambda s, *a, **k: (_save(_shifted(s, 1), *a, **k), _shifted(s, -1))
CheckpointState.load_checkpoint = lambda path: _shifted(_load(path), -1)
"""
    report = checked(base, appended(base, f"{ORT}api/checkpoint_state.py", scrambling), "resume")
    assert problems(report) == [
        ("resume", "a checkpoint written by the base", "the property `epoch` is 2, not 3")
    ]


def test_a_fault_that_the_base_has_too_does_not_block(base):
    [fault] = [each for each in ON_DEVICE if each.check == "blocks"]
    broken = fault.applied_to(base)
    report = checked(broken, appended(broken, OPTIMIZER, "# Harmless."), "blocks/Neg", "blocks/Abs")
    assert [(check.subject, check.status) for check in report.checks] == [("Neg", "skipped"), ("Abs", "pass")]


@pytest.mark.parametrize(
    "misfit",
    [
        "from onnxruntime.capi._pybind_state import NotInTheWheel",
        "Optimizer.step = lambda self: C.not_in_the_wheel()",
    ],
)
@pytest.mark.parametrize("head_is_mended", [False, True])
def test_a_base_that_does_not_fit_the_wheel_cannot_be_tested(base, misfit, head_is_mended):
    unfit = appended(base, OPTIMIZER, misfit)
    report = checked(unfit, base if head_is_mended else appended(unfit, OPTIMIZER, "# Harmless."), FIRST)
    [check] = report.checks
    assert (report.verdict, check.status) == ("incomplete", "error")
    assert check.detail.startswith("Cannot test: the base")


def test_a_crash_is_a_result_and_the_other_checks_go_on(base):
    head = appended(base, OPTIMIZER, "Optimizer.get_learning_rate = lambda self: os.abort()")
    report = checked(base, head, "learning/a l*", "learning/SGD with Cross*")
    assert [check.status for check in report.checks] == ["pass", "pass", "fail"]
    assert "SIGABRT" in report.checks[-1].detail


def test_a_hang_in_common_code_is_not_waited_for_again_and_again(base, monkeypatch):
    monkeypatch.setattr(checks, "LIMITS", Limits(seconds=10))
    monkeypatch.setattr(probing, "MAX_SECONDS_LOST", 5)
    head = appended(base, OPTIMIZER, "import time; Optimizer.step = lambda self: time.sleep(1000)")
    first, second = checked(base, head, "learning/AdamW on *").checks
    assert (first.status, second.status) == ("fail", "error")
    assert "no answer within 10 s" in first.detail


def test_the_gradient_kernels_that_a_change_touches_are_checked_or_named(base):
    ops = ("ReluGrad", "SoftplusGrad", "NoSuchGrad")
    rows = table(*(row(op, 1, domain="kMSDomain") for op in ops))
    old = base.with_files({path: text.encode() for path, text in {**FRAMEWORK, TABLE: rows}.items()})
    old = old.with_files({GRADIENT_KERNELS: "".join(map(KERNEL.format, ops)).encode()})
    wheel = release_wheel("1.19.2", "onnxruntime-training-cpu")
    report = checked(old, appended(old, GRADIENT_KERNELS, "// Edited."), head_wheel=wheel)
    found = {check.subject: check for check in report.checks if check.name == "gradients"}
    assert (report.verdict, found["Relu(a)"].status) == ("pass", "pass")
    assert "ReluGrad" not in found
    assert found["NoSuch"].detail == "no graph can be generated for it"
    assert found["NoSuchGrad"].detail.endswith("no generated graph uses it.")
    # Its graph can be generated, but neither build has a gradient for it.
    assert found["Softplus"].detail.startswith("Fails on the base too.")


def test_a_runtime_without_training_cannot_be_tested():
    [check] = run_suite(SUITE, Sandbox(), spec="onnxruntime==1.20.0").checks
    assert check.status == "error"
    assert "is not a training build" in check.detail


def test_a_pattern_that_matches_nothing_is_refused():
    with pytest.raises(KernelgateError, match="no training check matches nonsense"):
        run_suite(SUITE, Sandbox(), spec=ORT_RELEASE, only=["nonsense"])


def test_a_built_wheel_does_not_pass_a_gpu_kernel(base):
    rows = table(row("ReluGrad", 1, domain="kMSDomain", provider="kCudaExecutionProvider"))
    files = {**FRAMEWORK, TABLE: rows, GRADIENT_KERNELS: KERNEL.format("ReluGrad").replace("kCpu", "kCuda")}
    old = base.with_files({path: text.encode() for path, text in files.items()})
    wheel = release_wheel("1.19.2", "onnxruntime-training-cpu")
    report = checked(old, appended(old, GRADIENT_KERNELS, "// Edited."), FIRST, head_wheel=wheel)
    assert report.verdict == "incomplete"
    assert [(name, subject) for name, subject, _ in problems(report)] == [("native-code", "CUDA")]


def test_a_file_with_wildcards_in_its_name_is_laid_over_like_any_other(base):
    assert checked(base, base.with_files({f"{ORT}api/a**b.py": b""}), FIRST).verdict == "pass"
