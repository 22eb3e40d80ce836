import zipfile

import pytest
from packaging.tags import sys_tags

from kernelgate_config.errors import Incomplete
from kernelgate_config.policy.smoke import SmokePolicy
from kernelgate_workers.smoke import wheels
from kernelgate_workers.smoke.artifacts import BASE_EVENTS, HEAD_EVENTS, WorkflowRun

HERE = str(next(iter(sys_tags())))
PLAIN, GPU, TRAINING, MXNET = (
    f"{name}-1.0-{HERE}.whl" for name in ("onnxruntime", "onnxruntime_gpu", "onnxruntime_training", "mxnet")
)


def extracted(folder, names, package):
    archive = folder / "artifact.zip"
    with zipfile.ZipFile(archive, "w") as writer:
        for name in names:
            writer.writestr(name, name)
    return wheels.extract_wheel(archive, package)


@pytest.mark.parametrize(
    ("names", "package", "expected"),
    [
        ([GPU, TRAINING, PLAIN, MXNET], "onnxruntime", PLAIN),
        ([GPU, TRAINING, PLAIN, MXNET], "onnxruntime-training-cpu", TRAINING),
        ([GPU, TRAINING, PLAIN, MXNET], "mxnet", MXNET),
        ([TRAINING], "onnxruntime", TRAINING),
        ([PLAIN], "onnxruntime-training-cpu", None),
        (["onnxruntime-1.0-cp27-cp27m-win32.whl", f"numpy-1.0-{HERE}.whl"], "onnxruntime", None),
        (["onnxruntime.whl", "build.log", "dist/"], "onnxruntime", None),
    ],
)
def test_the_wheel_that_fits_the_suite_and_this_machine_is_chosen(tmp_path, names, package, expected):
    assert extracted(tmp_path, names, package) == (expected and tmp_path / expected)


@pytest.mark.parametrize("folders", ["build/dist/", "../", "/", "..\\"])
def test_a_wheel_is_written_beside_the_archive_whatever_its_folders(tmp_path, folders):
    (inner := tmp_path / "inner").mkdir()
    assert extracted(inner, [folders + PLAIN], "onnxruntime") == inner / PLAIN
    assert list(tmp_path.iterdir()) == [inner]


def test_a_wheel_over_the_limit_is_not_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(wheels, "MAX_ARTIFACT_BYTES", 10)
    with pytest.raises(Incomplete, match="over the limit"):
        extracted(tmp_path, [PLAIN], "onnxruntime")
    assert not (tmp_path / PLAIN).exists()


@pytest.mark.parametrize(
    ("workflow", "path", "event", "events", "expected"),
    [
        ("", ".github/workflows/any.yml", "pull_request", HEAD_EVENTS, True),
        ("", ".github/workflows/any.yml", "pull_request_target", HEAD_EVENTS, False),
        ("", ".github/workflows/any.yml", "pull_request", BASE_EVENTS, False),
        ("ci.yml", ".github/workflows/ci.yml", "push", BASE_EVENTS, True),
        (".github/workflows/ci.yml", ".github/workflows/ci.yml@main", "push", BASE_EVENTS, True),
        ("ci.yml", ".github/workflows/my-ci.yml", "push", BASE_EVENTS, False),
    ],
)
def test_which_runs_may_have_built_a_commit(workflow, path, event, events, expected):
    run = WorkflowRun(id=1, head_sha="0" * 40, event=event, path=path)
    assert run.may_build(SmokePolicy(artifact="wheel", workflow=workflow), events) is expected
