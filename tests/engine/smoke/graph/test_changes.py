"""What blocks a change, on real runtimes."""

import pytest

from kernelgate_config.policy import Policy
from kernelgate_config.policy.smoke import Fusion, SmokePolicy
from kernelgate_config.profiles import ONNX_RUNTIME
from kernelgate_engine.cache import Cache
from kernelgate_engine.smoke.change import Change
from kernelgate_engine.smoke.environments import install
from kernelgate_engine.smoke.graph.suite import SUITE
from kernelgate_engine.smoke.overlay import package_folder
from kernelgate_engine.smoke.run import run_suite
from kernelgate_engine.smoke.sandbox import Sandbox
from tests.support.faulty_models import FAULTY, NEWEST, OLD
from tests.support.models import onnx_model, unary
from tests.support.runtime_tree import KERNELS, TABLE, row, runtime_tree, table
from tests.support.runtimes import edited_wheel, release_wheel

pytestmark = pytest.mark.full

GOOD, BAD = unary("Relu"), FAULTY["Pad_Fusion"]
NATIVE = {"onnxruntime/core/optimizer/pass.cc": "// edited"}
SESSION = "onnxruntime/capi/onnxruntime_inference_collection.py"
CRASH_ON_AVERAGE_POOL = """
import os, signal
def _crashing(self, model, options, *arguments, start=InferenceSession.__init__, **named):
    is_on = "Pad_Fusion" not in named["disabled_optimizers"] and int(options.graph_optimization_level)
    if is_on and b"AveragePool" in model:
        os.kill(os.getpid(), signal.SIGSEGV)
    start(self, model, options, *arguments, **named)
InferenceSession.__init__ = _crashing
"""


def judged(base, head, policy=(), **options):
    smoke = Policy(smoke=SmokePolicy(**dict(policy)))
    change = Change(runtime_tree(base), runtime_tree(base | head), ONNX_RUNTIME, smoke, Cache(None))
    return run_suite(SUITE, Sandbox(), change=change, **options)


def edited(tmp_path, member, appended):
    wheel = tmp_path / release_wheel(NEWEST).name
    wheel.write_bytes(edited_wheel(release_wheel(NEWEST), member, appended))
    return wheel


@pytest.mark.parametrize(
    ("base", "head", "status", "verdict"),
    [
        ({}, {"m.onnx": GOOD}, "pass", "pass"),
        ({"m.onnx": GOOD}, {"m.onnx": BAD}, "fail", "fail"),
        ({"m.onnx": GOOD}, {"m.onnx": GOOD[:-9]}, "fail", "fail"),
        ({"m.onnx": GOOD}, {"m.onnx": BAD} | NATIVE, "error", "incomplete"),
        ({}, {"m.onnx": BAD}, "error", "incomplete"),
        ({"m.onnx": FAULTY["GemmTransposeFusion"]}, {"m.onnx": BAD, "n.onnx": GOOD}, "skipped", "pass"),
        ({}, {"m.onnx": GOOD} | NATIVE, "pass", "incomplete"),
    ],
)
def test_on_a_release_a_model_blocks_only_if_it_passed_and_no_cpp_changed(base, head, status, verdict):
    report = judged(base, head, spec=f"onnxruntime=={OLD}")
    assert (report.checks[0].status, report.verdict) == (status, verdict)
    assert {check.name for check in report.checks} <= {"model", "native-code"}


@pytest.mark.parametrize(("base", "status"), [(NEWEST, "fail"), (OLD, "skipped")])
def test_a_built_wheel_answers_for_what_the_base_did_right(base, status):
    wheels = {"head_wheel": release_wheel(OLD), "base_wheel": release_wheel(base)}
    report = judged({}, {"m.onnx": BAD} | NATIVE, only=["model", "cast-chain"], **wheels)
    assert report.runtime.origin == "ci"
    assert {(check.name, check.status) for check in report.checks if check.status != "pass"} == {
        ("model", status),
        ("cast-chain", status),
    }


def test_a_crash_is_blamed_and_the_rest_go_on(tmp_path):
    wheels = {
        "head_wheel": edited(tmp_path, SESSION, CRASH_ON_AVERAGE_POOL),
        "base_wheel": release_wheel(NEWEST),
    }
    crashed, after = judged({}, {"a.onnx": BAD, "b.onnx": GOOD}, only=["model"], **wheels).checks
    assert (crashed.status, after.status) == ("fail", "pass")
    assert all(part in crashed.detail for part in ("level `basic`", "SIGSEGV", "`Pad_Fusion`"))


def test_a_wheel_that_does_not_import_fails(tmp_path):
    wheel = edited(tmp_path, "onnxruntime/__init__.py", "import a_missing_module")
    [check] = judged({}, NATIVE, head_wheel=wheel, base_wheel=release_wheel(NEWEST)).checks
    assert (check.name, check.status) == ("import", "fail")
    assert "a_missing_module" in check.detail


def test_the_packages_python_is_laid_over_a_release():
    source = (package_folder(install(f"onnxruntime=={NEWEST}")).parent / SESSION).read_text()
    path = "onnxruntime/python/onnxruntime_inference_collection.py"
    base = {path: source, "VERSION_NUMBER": f"{NEWEST}\n"}
    report = judged(base, {path: f"{source}\nInferenceSession.run = None\n"}, only=["pad-of-axes"])
    assert (report.runtime.origin, report.runtime.version, report.verdict) == ("overlay", NEWEST, "fail")


def test_policy_can_require_a_fusion():
    graph = "(float[2,2] x) => (float[2,2] y) {{ t = Gemm(x, x) y = {}(t) }}"
    fusing, other = (onnx_model(graph.format(op)) for op in ("Relu", "Sin"))
    policy = {"fusions": (Fusion("m.onnx", expect=("FusedGemm",)),)}
    [check] = judged(
        {"m.onnx": fusing}, {"m.onnx": other}, policy, spec="onnxruntime", only=["fusion"]
    ).checks
    assert check.status == "fail"
    assert "has no `FusedGemm`" in check.detail


def test_node_tests_run_for_touched_kernels_and_other_providers_are_not_passed(tmp_path):
    kernels = (
        "ONNX_OPERATOR_KERNEL_EX(Relu, kOnnxDomain, 14, kCpuExecutionProvider, KernelDefBuilder(), Relu);\n"
        "ONNX_OPERATOR_KERNEL_EX(Abs, kOnnxDomain, 13, kCudaExecutionProvider, KernelDefBuilder(), Abs);\n"
    )
    base = {
        KERNELS: kernels,
        TABLE: table(row("Relu", 14), row("Abs", 13, provider="kCudaExecutionProvider")),
    }
    wheels = dict.fromkeys(("head_wheel", "base_wheel"), release_wheel(NEWEST))
    report = judged(base, {KERNELS: f"{kernels}// edited"}, only=["node-test"], **wheels)
    assert [(check.subject, check.status) for check in report.checks] == [
        ("Relu (test_relu)", "pass"),
        ("CUDA", "error"),
    ]


def test_an_edited_workflow_makes_the_artifact_worthless():
    head = {".github/workflows/wheel.yml": "edited"} | NATIVE
    report = judged({}, head, {"artifact": "wheel"}, head_wheel=release_wheel(NEWEST))
    assert (report.verdict, report.runtime) == ("incomplete", None)
