"""The large environment that ORTModule needs: torch, and the extensions compiled against it."""

import contextlib
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from kernelgate_config.errors import Incomplete
from kernelgate_engine.smoke.environments import Recipe, Runtime
from kernelgate_engine.smoke.guest import FIXED_ENVIRONMENT, virtual_environment
from kernelgate_engine.smoke.overlay import edited_copy, link_or_copy, package_folder
from kernelgate_engine.smoke.sandbox import Limits, Sandbox

EXTENSIONS = "training/ortmodule/torch_cpp_extensions"
BUILDER = "onnxruntime.training.ortmodule.torch_cpp_extensions.install"
LOG_TAIL = 600


def _build_extensions(python: Path) -> None:
    environment = python.parents[1]
    [folder] = environment.glob(f"lib/python*/site-packages/onnxruntime/{EXTENSIONS}")
    readable = virtual_environment(environment).folders
    path = os.pathsep.join([str(python.parent), os.defpath])
    built = subprocess.run(
        Sandbox().command([str(python), "-m", BUILDER], readable, Limits().output, folder),
        # Debugging symbols would double the time.
        env={**FIXED_ENVIRONMENT, "PATH": path, "HOME": "/tmp", "CFLAGS": "-g0", "MAX_JOBS": "2"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        check=False,
    )
    if built.returncode:
        needs = "they need g++ and Python's headers"
        raise Incomplete(f"cannot compile ORTModule's extensions ({needs}): {built.stdout[-LOG_TAIL:]}")
    shutil.rmtree(folder / "build")


# The last release of ORTModule, with the torch and setuptools of its time.
RECIPE = Recipe(
    "onnxruntime-training-cpu",
    "1.19.2",
    extras=("torch==2.4.1", "setuptools==75.1.0", "ninja"),
    label="ortmodule",
    finish=_build_extensions,
)


@contextlib.contextmanager
def with_torch(runtime: Runtime, environment: Runtime) -> Iterator[Runtime]:
    """The runtime's `onnxruntime`, on the environment's torch and with its extensions."""

    def add_extensions(layer: Path) -> None:
        package = layer / "onnxruntime"
        (package / EXTENSIONS).mkdir(parents=True, exist_ok=True)
        for extension in (package_folder(environment) / EXTENSIONS).glob("*.so"):
            (package / EXTENSIONS / extension.name).unlink(missing_ok=True)
            link_or_copy(str(extension), str(package / EXTENSIONS / extension.name))

    with edited_copy(runtime, add_extensions) as layer:
        yield Runtime(runtime.info, environment.interpreter.with_layer(layer), runtime.spec)
