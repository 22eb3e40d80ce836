"""What a worker does beside its jobs. The sweep finds all that a crash, or a lost message, left undone."""

import logging
import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import chain, repeat

from github import GithubException
from sqlalchemy.exc import SQLAlchemyError

from kernelgate_bot.doorbell import Doorbell, celery_app
from kernelgate_bot.logs import log_fields
from kernelgate_bot.store import Store, open_store
from kernelgate_bot.store.records import Queue
from kernelgate_config.settings import Settings
from kernelgate_workers.jobs import Retry
from kernelgate_workers.queue.catalog import Catalog
from kernelgate_workers.queue.dispatch import route_pending
from kernelgate_workers.queue.failures import can_pass, cause_of
from kernelgate_workers.queue.outcomes import Outcomes
from kernelgate_workers.queue.pruning import prune
from kernelgate_workers.queue.recovery import recover
from kernelgate_workers.queue.runner import job_fields, process_name

_PRUNE_SECONDS = 3600
# Soon after a start, or a service that is restarted often would never prune.
_FIRST_PRUNE_SECONDS = 300
_FIRST_RECOVERY_SECONDS = 3  # By then the web server listens.

log = logging.getLogger(__name__)


def processes_of(settings: Settings) -> Mapping[Queue, int]:
    return {"main": settings.concurrency, "smoke": settings.smoke_concurrency}


class Sweeper:
    def __init__(self, settings: Settings, store: Store, catalog: Catalog, doorbell: Doorbell) -> None:
        self._settings = settings
        self._store = store
        self._catalog = catalog
        self._doorbell = doorbell
        self._outcomes = Outcomes(settings, store, catalog)
        self._beaten_at = -math.inf

    def sweep(self) -> None:
        processes = {queue: count for queue, count in processes_of(self._settings).items() if count}
        if time.monotonic() > self._beaten_at + self._settings.lease_seconds / 3:
            for queue, count in processes.items():
                self._store.workers.beat(process_name(), queue, count, self._settings.lease_seconds)
            self._beaten_at = time.monotonic()
        for job in self._store.leases.expired():
            with log_fields(**job_fields(job)):
                self._outcomes.failed(job, Retry("its worker stopped answering"))
        route_pending(self._store, self._catalog)
        self._doorbell.ring_if_ready(*processes)


def sweep_until_stopped(settings: Settings, catalog: Catalog) -> None:
    store = open_store(settings)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    _beside("pruning", lambda: prune(settings, store), _PRUNE_SECONDS, _FIRST_PRUNE_SECONDS)
    if settings.recovery_seconds:
        _beside("recovery", _recovery(settings, store), settings.recovery_seconds, _FIRST_RECOVERY_SECONDS)
    sweeper = Sweeper(settings, store, catalog, Doorbell(celery_app(settings), store))
    try:
        _repeat("the sweep", sweeper.sweep, settings.sweep_seconds, 0)
    finally:
        with suppress(SQLAlchemyError):
            store.workers.leave(process_name())


def _recovery(settings: Settings, store: Store) -> Callable[[], object]:
    """The workers take turns, but a start follows downtime, so each also looks then."""
    gaps = chain([0], repeat(settings.recovery_seconds * 0.9))
    return lambda: store.marks.take_turn("recovery", next(gaps)) and recover(settings, store)


def _beside(name: str, chore: Callable[[], object], every: float, first: float) -> None:
    threading.Thread(target=_repeat, args=(name, chore, every, first), daemon=True).start()


def _repeat(name: str, chore: Callable[[], object], every: float, first: float) -> None:
    """A fault that lasts is logged once."""
    time.sleep(first)
    last_cause = ""
    while True:
        try:
            chore()
            last_cause = ""
        except Exception as error:
            if cause_of(error) != last_cause:
                last_cause = cause_of(error)
                is_expected = can_pass(error) or isinstance(error, GithubException)
                log.warning(
                    "%s failed, and will be tried again: %s", name, last_cause, exc_info=not is_expected
                )
        time.sleep(every)
