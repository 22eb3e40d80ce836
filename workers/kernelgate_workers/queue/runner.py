"""Takes jobs from one queue and runs them, one at a time."""

import logging
import math
import os
import socket
import time

from kernelgate_bot.doorbell import Doorbell
from kernelgate_bot.logs import log_fields
from kernelgate_bot.store import Store
from kernelgate_bot.store.records import QUEUES, JobState, Queue, StoredJob
from kernelgate_config.settings import Settings, variable
from kernelgate_engine.cache import Cache
from kernelgate_workers.jobs import Context, Retry
from kernelgate_workers.queue.accounts import is_allowed
from kernelgate_workers.queue.catalog import Catalog
from kernelgate_workers.queue.dispatch import route_pending
from kernelgate_workers.queue.lease_keeper import Interrupted, LeaseKeeper, LeaseLost
from kernelgate_workers.queue.outcomes import Outcomes

log = logging.getLogger(__name__)


def process_name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def job_fields(job: StoredJob) -> dict[str, object]:
    return {"delivery": job.delivery_id, "job": job.id, "kind": job.kind, "target": str(job.target)}


class Runner:
    def __init__(self, settings: Settings, store: Store, catalog: Catalog, doorbell: Doorbell) -> None:
        self._settings = settings
        self._store = store
        self._catalog = catalog
        self._doorbell = doorbell
        self._cache = Cache.default()
        self._outcomes = Outcomes(settings, store, catalog)
        self._keeper = LeaseKeeper(store, settings.lease_seconds)

    @property
    def is_draining(self) -> bool:
        return self._keeper.drain_at < math.inf

    def drain(self) -> None:
        """No new job starts, and the one in hand is given back if it takes too long."""
        self._keeper.drain_at = min(self._keeper.drain_at, time.monotonic() + self._settings.drain_seconds)

    def work(self, queue: Queue) -> None:
        """Until no job is ready."""
        while not self.is_draining:
            route_pending(self._store, self._catalog)
            job = self._store.leases.claim(queue, process_name(), self._settings.lease_seconds)
            self._doorbell.ring_if_ready(*QUEUES)
            if job is None:
                return
            with log_fields(**job_fields(job)):
                self._attempt(job)

    def _attempt(self, job: StoredJob) -> None:
        started = time.monotonic()
        try:
            with self._keeper.keeping(job):
                state, reason = self._run(job)
        except LeaseLost as error:
            log.warning("stopped: %s", error)
        except (Exception, Interrupted) as error:
            self._outcomes.failed(job, error)
        else:
            self._store.leases.finish(job, state, reason)
            log.info("%s in %.2f s%s", state, time.monotonic() - started, reason and f": {reason}")

    def _run(self, job: StoredJob) -> tuple[JobState, str]:
        kind = self._catalog.jobs.get(job.kind)
        if kind is None:  # During an upgrade, a newer worker may know it.
            raise Retry(f"this worker knows no job `{job.kind}`")
        account = job.target.repository.partition("/")[0]
        if not is_allowed(self._settings, account):
            return "refused", f"the account {account} is not in {variable('allowed_accounts')}"
        context = Context(self._settings, self._store, self._cache, job)
        if not job.cause_of_death:
            kind.run(context, kind.decoded(job.payload))
        elif kind.on_dead:
            kind.on_dead(context, kind.decoded(job.payload), job.cause_of_death)
        return "done", ""
