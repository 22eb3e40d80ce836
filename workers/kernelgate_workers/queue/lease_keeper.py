"""Renews a running job's lease, and interrupts the job when it must not go on."""

import logging
import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.exc import SQLAlchemyError

from kernelgate_bot.store import Store
from kernelgate_bot.store.database import describe
from kernelgate_bot.store.records import Queue, StoredJob

TIME_LIMIT_SECONDS: dict[Queue, int] = {"main": 15 * 60, "smoke": 2 * 3600}

_TICK_SECONDS = 0.1
_GRACE_SECONDS = 60

log = logging.getLogger(__name__)


class Interrupted(BaseException):
    """Raised inside a job. It is no Exception, so that the job's own handlers let it by."""


class Drained(Interrupted):
    pass


class OutOfTime(Interrupted):
    pass


class LeaseLost(Interrupted):
    pass


class LeaseKeeper:
    """One for each process, which runs its jobs in its main thread."""

    def __init__(self, store: Store, lease_seconds: float) -> None:
        self.drain_at = math.inf
        self._store = store
        self._lease_seconds = lease_seconds
        self._interruptions: list[Interrupted] = []

    @contextmanager
    def keeping(self, job: StoredJob) -> Iterator[None]:
        ended = threading.Event()
        # A list for each job, so that a watcher that is late cannot interrupt the next one.
        self._interruptions = []
        signal.signal(signal.SIGUSR2, self._raise)
        # Code that is stuck outside Python sees no interruption. This signal ends its process.
        signal.alarm(TIME_LIMIT_SECONDS[job.queue] + _GRACE_SECONDS)
        threading.Thread(target=self._watch, args=(job, ended, self._interruptions), daemon=True).start()
        try:
            yield
        finally:
            self._interruptions = []
            ended.set()
            signal.alarm(0)

    def _raise(self, *_: object) -> None:
        if self._interruptions:
            raise self._interruptions.pop()

    def _watch(self, job: StoredJob, ended: threading.Event, interruptions: list[Interrupted]) -> None:
        if interruption := self._renew_until(job, ended):
            interruptions.append(interruption)
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR2)

    def _renew_until(self, job: StoredJob, ended: threading.Event) -> Interrupted | None:
        started = renewed = time.monotonic()
        limit = TIME_LIMIT_SECONDS[job.queue]
        while not ended.wait(_TICK_SECONDS):
            now = time.monotonic()
            if now > self.drain_at:
                return Drained("the worker was stopped")
            if now > started + limit:
                return OutOfTime(f"it did not end in {limit // 60} minutes")
            if now < renewed + self._lease_seconds / 3:
                continue
            try:
                if not self._store.leases.renew(job, self._lease_seconds):
                    return LeaseLost("another worker has taken the job")
                renewed = now
            except SQLAlchemyError as error:
                if time.monotonic() > renewed + self._lease_seconds:
                    return LeaseLost(f"the lease could not be renewed: {describe(error)}")
        return None
