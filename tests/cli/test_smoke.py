import json
import re
import shlex

import pytest
from click.testing import CliRunner

from kernelgate_cli.main import main
from kernelgate_engine.smoke import sandbox
from tests.support.faulty_models import FAULTY, NEWEST, OLD
from tests.support.models import onnx_model


def smoke(*arguments):
    return CliRunner().invoke(main, ["smoke", "graph", *map(str, arguments)], catch_exceptions=False)


def reported(*arguments):
    result = smoke(*arguments, "--format", "json")
    return result.exit_code, json.loads(result.stdout)


def blamed(check):
    return next(iter(re.findall(r"at fault is `(\w+)`", check["detail"])), "none")


@pytest.fixture
def faulty(tmp_path):
    for name, model in FAULTY.items():
        (tmp_path / name).write_bytes(model)
    return [tmp_path / name for name in FAULTY]


def test_without_a_sandbox_nothing_runs(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    sandbox.sandbox_problem.cache_clear()
    result = smoke()
    sandbox.sandbox_problem.cache_clear()
    assert result.exit_code == 3
    assert "there is no sandbox, so nothing was run" in result.stdout
    assert "--no-sandbox" in result.stderr


@pytest.mark.parametrize("arguments", [["absent.onnx"], ["--runtime", "onnxruntime=1", "--no-sandbox"]])
def test_wrong_use(arguments):
    assert smoke(*arguments).exit_code == 2


@pytest.mark.full
def test_faulty_models_fail_on_the_old_release_with_their_pass_and_pictures(faulty):
    status, report = reported(*faulty, "--runtime", f"onnxruntime=={OLD}")
    assert (status, report["runtime"]) == (1, {"package": "onnxruntime", "version": OLD, "origin": "release"})
    assert [(check["status"], blamed(check)) for check in report["checks"]] == [
        ("fail", name) for name in FAULTY
    ]
    before, after = report["checks"][0]["figures"]
    assert ("Pad" in before["mermaid"], "Pad" in after["mermaid"]) == (True, False)


@pytest.mark.full
@pytest.mark.parametrize("options", [[], ["--no-sandbox"]])
def test_they_pass_on_the_newest(faulty, options):
    result = smoke(*faulty, "--runtime", f"onnxruntime=={NEWEST}", *options)
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "pass: 3 passed")


@pytest.mark.full
def test_the_generators_find_them_and_the_repeat_command_repeats_one():
    patterns = ["--only", "pad-window", "--only", "gemm-transpose", "--only", "cast-chain"]
    _, report = reported(*patterns, "--runtime", f"onnxruntime=={OLD}")
    failures = [check for check in report["checks"] if check["status"] == "fail"]
    assert set(map(blamed, failures)) >= FAULTY.keys()
    _, again = reported(*shlex.split(failures[0]["repeat"])[3:])
    assert again["checks"] == failures[:1]


@pytest.mark.full
def test_a_huge_tensor_is_a_clear_result(tmp_path):
    graph = """(float[1] x) => (float[?,?] y) <int64[2] size = {1000000, 1000000}> {
        huge = Expand(x, size) y = Neg(huge) }"""
    (tmp_path / "m.onnx").write_bytes(onnx_model(graph))
    status, report = reported(tmp_path / "m.onnx", "--runtime", f"onnxruntime=={NEWEST}")
    assert status == 3
    assert "more memory than the limit" in report["checks"][0]["detail"]


@pytest.mark.full
def test_an_only_that_matches_nothing_is_wrong_use():
    assert smoke("--only", "absent", "--runtime", f"onnxruntime=={NEWEST}").exit_code == 2


@pytest.mark.full
@pytest.mark.parametrize(("version", "status"), [("1.9.0", 1), ("1.9.1", 0)])
def test_mxnet_fuses_through_a_copy_from_1_9_1(version, status):
    exit_status, report = reported("--runtime", f"mxnet=={version}")
    assert exit_status == status
    assert all(
        "fusion is missing" in check["detail"] for check in report["checks"] if check["status"] != "pass"
    )
