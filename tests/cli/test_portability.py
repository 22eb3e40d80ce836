"""The local commands in a Python that lacks what Windows lacks, on a work tree as git leaves it there."""

import os
import subprocess
import sys

import pytest

from tests.support.clone import Clone
from tests.support.models import unary
from tests.support.recorded_tree import Op, sources

LOCK = ".kernelgate/CPUExecutionProvider.lock"
ABS = Op("Abs", 13)
WITHOUT_POSIX = """
import os, runpy, signal, subprocess, sys
for module in ("fcntl", "grp", "pty", "pwd", "resource", "termios"):
    sys.modules[module] = None
for name in ("chown", "fork", "geteuid", "getuid", "killpg", "mkfifo", "sched_getaffinity", "setsid"):
    vars(os).pop(name, None)
for name in ("SIGALRM", "SIGHUP", "SIGPIPE", "alarm", "pthread_sigmask", "setitimer"):
    vars(signal).pop(name, None)
runpy.run_module("kernelgate_cli", run_name="__main__")
"""


@pytest.fixture
def clone(tmp_path):
    clone = Clone(tmp_path / "My Projects" / "rüntime")
    clone.git("config", "core.autocrlf", "true")
    clone.commit(crlf(sources(ABS)))
    return clone


def crlf(files):
    return {path: text.replace("\n", "\r\n") for path, text in files.items()}


def run(clone, *arguments):
    command = [sys.executable, "-c", WITHOUT_POSIX, *arguments]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, cwd=clone.folder, env=environment, capture_output=True)
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    return done


def test_from_init_to_a_passing_check(clone):
    assert b"manifest" in run(clone, "--help").stdout
    assert run(clone, "init").returncode == 0
    clone.commit({})
    clone.write(crlf(sources(ABS._replace(types="float, double"))) | {"new.onnx": unary("Abs")})
    told = run(clone, "check", "--format", "markdown")
    assert told.returncode == 1 and "` → `" in told.stdout.decode("utf-8")
    assert run(clone, "update").stdout == f"Wrote {LOCK}\n".encode()
    assert run(clone, "check").stdout.endswith(b"Passed: no findings. Kernels: 1 changed\n")
