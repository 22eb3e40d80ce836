import concurrent.futures
import zipfile
from datetime import timedelta

import pytest

from kernelgate_config.errors import Incomplete, KernelgateError
from kernelgate_engine.smoke import environments
from kernelgate_engine.smoke.environments import Recipe, install, install_recipe


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("onnxruntime=1.20", "neither a requirement"),
        ("--index-url=x", "neither a requirement"),
        ("onnxruntime @ file:///wheel", "neither a requirement"),
        ("requests", "not a package of ONNX Runtime or MXNet"),
        ("missing/onnxruntime-1.0-py3-none-any.whl", "cannot read"),
    ],
)
def test_a_bad_spec_is_wrong_use(spec, message):
    with pytest.raises(KernelgateError, match=message) as error:
        install(spec)
    assert error.value.exit_status == 2


def test_a_wheel_that_is_no_archive_is_refused(tmp_path):
    wheel = tmp_path / "onnxruntime-1.0-py3-none-any.whl"
    wheel.write_text("cut short")
    with pytest.raises(Incomplete, match="is not a wheel"):
        install(str(wheel))


def test_a_wheel_that_unpacks_to_too_much_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(environments, "MAX_UNPACKED_BYTES", 100)
    wheel = tmp_path / "onnxruntime-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("large", "x" * 101)
    with pytest.raises(Incomplete, match="unpacks to more than"):
        install(str(wheel))


@pytest.mark.full
def test_a_runtime_is_installed_once_however_many_ask_and_pruned_when_unused(tmp_path, monkeypatch):
    monkeypatch.setenv("KERNELGATE_HOME", str(tmp_path))
    finished = []
    recipe = Recipe("onnxruntime", "1.32.0", finish=finished.append)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        runtimes = list(pool.map(install_recipe, [recipe] * 4))
    assert finished == [runtimes[0].interpreter.python]
    assert environments.prune(timedelta(days=1)) == []
    [installed] = environments.installed()
    assert environments.prune(timedelta(0)) == [installed.name]
    assert environments.installed() == []


def test_a_wheel_in_an_unknown_version_of_zip_is_refused(tmp_path):
    wheel = tmp_path / "onnxruntime-1.0-py3-none-any.whl"
    member = zipfile.ZipInfo("file")
    member.extract_version = 200
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr(member, "x")
    with pytest.raises(Incomplete, match="is not a wheel"):
        install(str(wheel))
