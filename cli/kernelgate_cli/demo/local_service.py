"""`kernelgate serve` as a child process, installed on a GitHub stand-in."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from kernelgate_cli.service.ports import is_listening
from kernelgate_cli.standin.github import GitHub
from kernelgate_cli.standin.loopback import HOST, free_port
from kernelgate_config.errors import Incomplete

if TYPE_CHECKING:
    from kernelgate_bot.store import Store

KERNELGATE = (sys.executable, "-m", "kernelgate_cli")

_POLL_SECONDS = 0.02
_LOG_LINES = 30
# An operator's own database, broker or Jenkins must never be reached from here.
_NOT_INHERITED = ("KERNELGATE_", "DATABASE_URL", "REDIS_URL", "CELERY_", "GIT_DIR", "GIT_INDEX", "GIT_WORK")


class LocalService:
    def __init__(self, github: GitHub, folder: Path, settings: Mapping[str, str | None]) -> None:
        """A setting of None is left unset."""
        self.github = github
        self.home = folder / "home"
        self.patience_seconds = 120.0
        self._log = folder / "service.log"
        self._server: subprocess.Popen[bytes] | None = None
        self._children: list[subprocess.Popen[bytes]] = []
        environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)},
            **github.environment(),
            "no_proxy": ",".join(
                filter(None, (HOST, os.environ.get("no_proxy", os.environ.get("NO_PROXY"))))
            ),
            "PORT": str(free_port()),
            "KERNELGATE_HOME": str(self.home),
            "KERNELGATE_CACHE_DIR": str(folder / "cache"),
            "KERNELGATE_RECOVERY_SECONDS": "0",
            **settings,
        }
        self.environment = {name: value for name, value in environment.items() if value is not None}
        self.url = f"http://{HOST}:{self.environment['PORT']}"
        github.hooks.url = f"{self.url}/webhook"
        folder.mkdir(parents=True, exist_ok=True)
        self._log.touch()

    @cached_property
    def store(self) -> Store:
        from kernelgate_bot.store import Store

        return Store.open(self.environment.get("DATABASE_URL", f"sqlite:///{self.home / 'kernelgate.db'}"))

    def launch(self, arguments: Sequence[str] = ()) -> None:
        self._server = self.spawn("serve", *arguments)

    def spawn(self, *arguments: str, **settings: str) -> subprocess.Popen[bytes]:
        """A kernelgate command in its own process group, which `close` ends."""
        with self._log.open("ab") as log:
            child = subprocess.Popen(
                [*KERNELGATE, *arguments],
                env=self.environment | settings,
                cwd=self._log.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._children.append(child)
        return child

    def await_start(self) -> None:
        self._wait(lambda: is_listening(HOST, int(self.environment["PORT"])), "start")

    def settle(self) -> None:
        """Until every webhook has arrived, and every job that follows from one has ended."""
        self._wait(lambda: self._stays(self.store.idle), "finish")

    def settle_but_for_smoke(self, grace_seconds: float) -> bool:
        """Gives the smoke checks, which can take minutes, only so long. True if they have ended too."""
        self._wait(lambda: self._stays(self._has_only_smoke), "finish")
        deadline = time.monotonic() + grace_seconds
        while not (is_idle := self._stays(self.store.idle)) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        return is_idle

    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        if self._server:
            _end(self._server, how)
            self._server = None

    def close(self) -> None:
        for child in self._children:
            _end(child, signal.SIGKILL)
        if "store" in vars(self):
            self.store.close()

    def _has_only_smoke(self) -> bool:
        if self.store.deliveries.count_pending():
            return False
        [main] = (depth for depth in self.store.jobs.depths() if depth.queue == "main")
        return not (main.ready or main.deferred or main.running)

    def _stays(self, condition: Callable[[], bool]) -> bool:
        """It holds, and no webhook that could change that is on its way."""
        sent = self.github.hooks.sent
        self.github.hooks.drain()
        return condition() and self.github.hooks.sent == sent

    def _wait(self, condition: Callable[[], bool], goal: str) -> None:
        deadline = time.monotonic() + self.patience_seconds
        while not condition():
            if time.monotonic() > deadline or (self._server and self._server.poll() is not None):
                ending = "\n".join(self.log().splitlines()[-_LOG_LINES:])
                raise Incomplete(f"the service did not {goal}. Its log ends:\n{ending}")
            time.sleep(_POLL_SECONDS)


def _end(child: subprocess.Popen[bytes], how: signal.Signals) -> None:
    if child.poll() is None:
        with suppress(ProcessLookupError):
            (os.killpg if how == signal.SIGKILL else os.kill)(child.pid, how)
        child.wait()
