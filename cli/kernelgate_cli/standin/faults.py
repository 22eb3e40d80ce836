"""GitHub's bad days, on request. A pattern is searched for in `METHOD /path`."""

import re
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from flask import request

from kernelgate_cli.standin.refusal import Refused

_PATIENCE_SECONDS = 120


@dataclass
class _Fault:
    pattern: str
    times: int | None
    strike: Callable[[], None]
    after_success: bool = False


class Gate:
    def __init__(self) -> None:
        self.reached = threading.Event()
        self.opened = threading.Event()

    def wait(self) -> None:
        """Until a request is being held."""
        if not self.reached.wait(_PATIENCE_SECONDS):
            raise TimeoutError("no request came to the gate")


def secondary_limit(seconds: int) -> Refused:
    message = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
    return Refused(403, message, {"retry-after": str(seconds)})


class Faults:
    """Each fault strikes `times` requests, or all of them for None."""

    def __init__(self) -> None:
        self._faults: list[_Fault] = []
        self._faults_lock = threading.Lock()

    def fail(
        self,
        pattern: str,
        status: int = 502,
        times: int | None = 1,
        message: str = "Failed",
        headers: dict[str, str] | None = None,
    ) -> None:
        def strike() -> None:
            raise Refused(status, message, headers)

        self._faults.append(_Fault(pattern, times, strike))

    def rate_limit(
        self, pattern: str, seconds: int = 1, secondary: bool = True, times: int | None = 1
    ) -> None:
        def strike() -> None:
            if secondary:
                raise secondary_limit(seconds)
            headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + seconds + 1)}
            raise Refused(403, "API rate limit exceeded for installation.", headers)

        self._faults.append(_Fault(pattern, times, strike))

    def lose_answer(self, pattern: str, seconds: float = 0, times: int | None = 1) -> None:
        """The request takes effect, but its sender never hears so."""

        def strike() -> None:
            time.sleep(seconds)
            request.environ["werkzeug.socket"].shutdown(socket.SHUT_WR)

        self._faults.append(_Fault(pattern, times, strike, after_success=True))

    @contextmanager
    def hold(self, pattern: str, times: int | None = 1) -> Iterator[Gate]:
        """The request waits, before it takes effect, until the block ends."""
        gate = Gate()

        def strike() -> None:
            gate.reached.set()
            gate.opened.wait(_PATIENCE_SECONDS)

        self._faults.append(_Fault(pattern, times, strike))
        try:
            yield gate
        finally:
            gate.opened.set()

    def clear_faults(self) -> None:
        self._faults = []

    def _strike(self, request_line: str, after_success: bool) -> None:
        with self._faults_lock:
            armed = (f for f in self._faults if f.times != 0 and f.after_success == after_success)
            fault = next((f for f in armed if re.search(f.pattern, request_line)), None)
            if fault and fault.times:
                fault.times -= 1
        if fault:
            fault.strike()
