"""A web server and workers, each in a process group of its own, installed on the GitHub stand-in."""

import os
import signal
from contextlib import ExitStack
from typing import NamedTuple

import psutil

from kernelgate_cli.demo.local_service import LocalService
from kernelgate_cli.demo.sample import sample_base
from kernelgate_cli.standin.github import GitHub
from tests.support.servers import Postgres, Redis
from tests.support.service import wait_for

BACKENDS = ("embedded", "postgres")

_ROI_ALIGN = "onnxruntime/core/providers/cpu/object_detection/roialign.cc"
_MATMUL = "onnxruntime/core/providers/cuda/math/matmul.cc"
_BASE = sample_base()


class Figure(NamedTuple):
    text: str
    met: bool = True


def kernel_change(serial, faulty=False):
    """Files that no cache has seen. They add a type to one kernel, and may break another's constraint."""
    return {
        _MATMUL: _BASE[_MATMUL].replace(b"<float, ", b"<float, double, ") + b"// %d\n" % serial,
        _ROI_ALIGN: _BASE[_ROI_ALIGN].replace(b'"T1"', b'"T"' if faulty else b'"T1"'),
    }


def percentile(values, share):
    return sorted(values)[min(int(len(values) * share), len(values) - 1)]


class Deployment:
    """On Postgres, each process has a home and a cache of its own, as on a machine of its own."""

    def __init__(self, backend, folder, disk=None, **settings):
        """`disk` is where the database is kept."""
        self.redis = self.postgres = None
        self._folder, self._processes = folder, {}
        settings = {f"KERNELGATE_{name.upper()}": str(value) for name, value in settings.items()}
        with ExitStack() as stack:
            if backend == "postgres":
                self.postgres, self.redis = stack.enter_context(Postgres(disk)), stack.enter_context(Redis())
                settings |= {"DATABASE_URL": self.postgres.new_database(), "REDIS_URL": self.redis.url}
            elif disk:
                settings |= {"DATABASE_URL": f"sqlite:///{disk}/kernelgate.db", "KERNELGATE_HOME": str(disk)}
            self.github = stack.enter_context(GitHub())
            self.github.creations_a_minute = 10**6
            self.service = LocalService(self.github, folder, settings)
            self.service.patience_seconds = 1800
            stack.callback(self.service.close)
            self.start("web")
            self.service.await_start()
            self._cleanup = stack.pop_all()
        self.store = self.service.store

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def start(self, name):
        arguments, own = ["serve", "--no-worker"] if name == "web" else ["worker"], {}
        if self.postgres:
            arguments.append("--distributed")
            own = {f"KERNELGATE_{kind}": str(self._folder / name / kind) for kind in ("HOME", "CACHE_DIR")}
        self._processes[name] = self.service.spawn(*arguments, **own)

    def await_start(self, name):
        if name == "web":
            self.service.await_start()
        else:
            wait_for(lambda: self._has_sweeper(name))

    def start_workers(self, count):
        for step in (self.start, self.await_start):
            for number in range(count):
                step(f"worker-{number}")

    def kill(self, name):
        os.killpg(self._processes[name].pid, signal.SIGKILL)
        self._processes[name].wait()

    def family(self, name):
        first = psutil.Process(self._processes[name].pid)
        return [first, *first.children(recursive=True)]

    def _has_sweeper(self, name):
        sweepers = {int(worker.name.rpartition(":")[2]) for worker in self.store.workers.alive()}
        return any(process.pid in sweepers for process in self.family(name))

    def repos(self, count, smoke=False):
        policy = {} if smoke else {".github/kernelgate.yml": "smoke:\n  graph: false\n"}
        return [self.github.create_repo(_BASE | policy) for _ in range(count)]
