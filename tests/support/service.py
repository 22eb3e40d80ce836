"""The real server and a real worker, installed on the GitHub stand-in."""

import signal
import subprocess
import time
from contextlib import ExitStack

from kernelgate_cli.demo.local_service import KERNELGATE, LocalService
from kernelgate_cli.demo.sample import sample_base, sample_change
from kernelgate_cli.standin.github import GitHub
from kernelgate_config.folders import cache_folder
from tests.support.github_description import hold_to_description

__all__ = ["Service", "sample_base", "sample_change", "wait_for"]

QUICK = {"KERNELGATE_RETRY_SECONDS": "0.05", "KERNELGATE_SWEEP_SECONDS": "0.1"}


def wait_for(condition, seconds=120):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


class Service(LocalService):
    def __init__(self, folder, arguments=(), start=True, **settings):
        self._cleanup = ExitStack()
        github = self._cleanup.enter_context(GitHub())
        super().__init__(github, folder, {**QUICK, "KERNELGATE_CACHE_DIR": str(cache_folder()), **settings})
        self._cleanup.callback(self.close)
        self._arguments = arguments
        self._starts_itself = start
        self._known_dead = set()
        self._departures = hold_to_description(github)

    def __enter__(self):
        with self._cleanup:
            if self._starts_itself:
                self.start()
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, *_):
        self._cleanup.close()
        assert not self._departures

    def start(self):
        self.launch(self._arguments)
        self.await_start()

    def kill(self):
        self.stop(signal.SIGKILL)

    def run(self, *arguments, **settings):
        return subprocess.run(
            [*KERNELGATE, *arguments], env=self.environment | settings, capture_output=True, text=True
        )

    def sample_repo(self, files=None, **options):
        return self.github.create_repo({**sample_base(), **(files or {})}, **options)

    def settle(self, dead_ok=False):
        super().settle()
        dead = [*self.store.jobs.listed("dead"), *self.store.deliveries.listed("dead")]
        errors = [letter.error for letter in dead if letter.id not in self._known_dead]
        self._known_dead.update(letter.id for letter in dead)
        assert dead_ok or not errors, f"{errors}\n{self.log()[-4000:]}"
