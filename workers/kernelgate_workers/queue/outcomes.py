"""What becomes of a job that did not succeed: later, again, or a dead letter."""

import logging
import random

import msgspec

from kernelgate_bot.store import Store
from kernelgate_bot.store.leases import notice_key
from kernelgate_bot.store.records import JobRequest, Merge, StoredJob
from kernelgate_config.errors import KernelgateError
from kernelgate_config.settings import Settings
from kernelgate_workers.jobs import ATTEMPTS_WHILE_GITHUB_LAGS, Defer, Moved
from kernelgate_workers.queue.catalog import Catalog
from kernelgate_workers.queue.failures import (
    can_pass,
    cause_of,
    is_about_lost_commit,
    may_be_lag,
    public_cause_of,
    rate_limit_seconds,
)
from kernelgate_workers.queue.lease_keeper import Drained

_LONGEST_BACK_OFF = 150
# The outage that killed a job also stops its notice, and a pull request that is not told waits for ever.
_NOTICE_PATIENCE = 100

log = logging.getLogger(__name__)


class Outcomes:
    def __init__(self, settings: Settings, store: Store, catalog: Catalog) -> None:
        self._settings = settings
        self._leases = store.leases
        self._kinds = catalog.jobs

    def failed(self, job: StoredJob, error: BaseException) -> None:
        cause = cause_of(error)
        if (seconds := rate_limit_seconds(error)) is not None:
            self._leases.pause(job.target.installation_id, seconds)
            self._defer(job, seconds, cause)
        elif isinstance(error, Defer | Drained):
            self._defer(job, error.seconds if isinstance(error, Defer) else 0, cause)
        elif isinstance(error, Moved):
            self._leases.finish(job, "superseded", cause, self._under_name(job, error.name))
            log.info("started again: %s", cause)
        elif (
            can_pass(error)
            or is_about_lost_commit(error)
            or (may_be_lag(error) and job.attempts <= ATTEMPTS_WHILE_GITHUB_LAGS)
        ):
            self._retry(job, error)
        else:
            self._give_up(job, error)

    def _retry(self, job: StoredJob, error: BaseException) -> None:
        if job.attempts >= self._settings.max_attempts * (_NOTICE_PATIENCE if job.cause_of_death else 1):
            self._give_up(job, error)
            return
        steps = min(2 ** (job.attempts - 1), _LONGEST_BACK_OFF)
        delay = self._settings.retry_seconds * steps * random.uniform(0.75, 1)
        if self._leases.put_back(job, delay, cause_of(error), charged=True, merge=self._merge(job)):
            log.warning("attempt %d failed, again in %.1f s: %s", job.attempts, delay, cause_of(error))

    def _defer(self, job: StoredJob, seconds: float, cause: str) -> None:
        if self._leases.put_back(job, seconds, cause, charged=False, merge=self._merge(job)):
            log.info("deferred for %.1f s: %s", seconds, cause)

    def _give_up(self, job: StoredJob, error: BaseException) -> None:
        attempts = f" (after {job.attempts} attempts)" if job.attempts > 1 else ""
        cause, notice = cause_of(error) + attempts, self._notice(job, public_cause_of(error) + attempts)
        if self._leases.finish(job, "dead", cause, notice):
            is_expected = can_pass(error) or isinstance(error, KernelgateError)
            log.error("dead letter: %s", cause, exc_info=None if is_expected else error)

    def _merge(self, job: StoredJob) -> Merge | None:
        return self._kinds[job.kind].merged if job.kind in self._kinds else None

    def _notice(self, job: StoredJob, cause: str) -> JobRequest | None:
        kind = self._kinds.get(job.kind)
        if job.cause_of_death or kind is None or kind.on_dead is None:
            return None
        same = msgspec.convert(job, JobRequest, from_attributes=True)
        return msgspec.structs.replace(same, key=job.key and notice_key(job.key), cause_of_death=cause)

    def _under_name(self, job: StoredJob, name: str) -> JobRequest:
        former = job.target.repository
        return msgspec.structs.replace(
            msgspec.convert(job, JobRequest, from_attributes=True),
            target=msgspec.structs.replace(job.target, repository=name),
            lane=job.lane and job.lane.replace(former, name, 1),
            key=job.key and job.key.replace(former, name, 1),
            merge=self._merge(job),
        )
