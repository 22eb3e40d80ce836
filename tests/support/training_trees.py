"""Repositories whose training Python is that of a release wheel, so that nothing has to be fetched."""

from functools import cache

from kernelgate_config.policy import Policy
from kernelgate_config.profiles import MXNET, ONNX_RUNTIME
from kernelgate_engine.cache import Cache
from kernelgate_engine.smoke.change import Change
from kernelgate_engine.smoke.environments import install
from kernelgate_engine.smoke.overlay import package_folder
from kernelgate_engine.smoke.run import run_suite
from kernelgate_engine.smoke.sandbox import Sandbox
from kernelgate_engine.smoke.training.suite import SUITE

ORT_RELEASE = "onnxruntime-training-cpu==1.19.2"
MXNET_RELEASE = "mxnet==1.9.1"


@cache
def python_of(spec):
    runtime = install(spec)
    [(source, place)] = SUITE.python[runtime.dialect].items()
    folder = package_folder(runtime).parent / place
    files = {source + file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*.py")}
    return files if runtime.dialect == "mxnet" else {**files, "VERSION_NUMBER": b"1.19.2\n"}


def checked(base, head, *only, **options):
    profile = ONNX_RUNTIME if "VERSION_NUMBER" in base else MXNET
    change = Change(base, head, profile, Policy(), Cache.default())
    return run_suite(SUITE, Sandbox(), change=change, only=only, **options)


def problems(report):
    return [(check.name, check.subject, check.detail) for check in report.checks if check.status != "pass"]


def appended(tree, path, text):
    return tree.with_files({path: tree.read(path) + b"\n" + text.encode() + b"\n"})
