"""Keeps child processes running until SIGTERM, then lets them drain.

Children are forked, so they start warm. That is safe because this process has no thread and no connection.
"""

import gc
import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from multiprocessing.process import BaseProcess

_TICK_SECONDS = 0.1
_SLOWEST_RESTART_SECONDS = 16.0
_EXIT_SECONDS = 4.0
_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}

log = logging.getLogger(__name__)


class _Child:
    def __init__(self, name: str, run: Callable[[], None]) -> None:
        self._name = name
        self._run = run
        self._least_seconds = 1.0
        self._start()

    def revive(self) -> None:
        lived = time.monotonic() - self._started_at
        if self.process.is_alive() or lived < self._least_seconds:
            return
        log.warning("the %s process ended with %s, and starts again", self._name, self.process.exitcode)
        # One that cannot start at all must not take the machine's cores with it.
        is_looping = lived < 2 * _SLOWEST_RESTART_SECONDS
        self._least_seconds = min(2 * self._least_seconds, _SLOWEST_RESTART_SECONDS) if is_looping else 1.0
        self._start()

    def _start(self) -> None:
        self._started_at = time.monotonic()
        self.process: BaseProcess = multiprocessing.get_context("fork").Process(target=self._live)
        gc.freeze()  # A collection in the child would otherwise copy every page that it shares.
        # Held back until the child has dropped this process's handlers, which would swallow them.
        signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        self.process.start()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)

    def _live(self) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.signal(signal.SIGINT, lambda *_: None)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
        stop_with_parent()
        try:
            self._run()
        except Exception:
            log.exception("the %s process failed", self._name)
            raise SystemExit(1) from None


class Supervisor:
    def __init__(self) -> None:
        self._children: list[_Child] = []
        self._is_stopping = False
        for number in _STOP_SIGNALS:
            signal.signal(number, self._note_signal)

    def start(self, name: str, run: Callable[[], None]) -> None:
        self._children.append(_Child(name, run))

    def watch(self, until: Callable[[], bool] = lambda: False) -> bool:
        """False if a signal ended the wait."""
        while not self._is_stopping and not until():
            for child in self._children:
                child.revive()
            time.sleep(_TICK_SECONDS)
        return not self._is_stopping

    def stop(self, drain_seconds: float) -> None:
        log.info("stopping: jobs in hand have %g s to end", drain_seconds)
        deadline = time.monotonic() + drain_seconds + _EXIT_SECONDS
        for child in self._children:
            child.process.terminate()
        for child in self._children:
            child.process.join(max(deadline - time.monotonic(), 0))
            child.process.kill()

    def _note_signal(self, *_: object) -> None:
        self._is_stopping = True


def stop_with_parent() -> None:
    """If the parent is killed, this process gets SIGTERM, and so does not keep the port or take jobs."""
    parent = multiprocessing.parent_process()

    def watch() -> None:
        while parent and os.getppid() == parent.pid:
            time.sleep(_TICK_SECONDS)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
