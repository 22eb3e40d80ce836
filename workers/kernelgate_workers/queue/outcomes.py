"""What becomes of a job that did not succeed: later, again, or a dead letter."""

import logging
import random

import msgspec

from kernelgate_bot.store import Store
from kernelgate_bot.store.leases import notice_key
from kernelgate_bot.store.records import JobRequest, Merge, StoredJob
from kernelgate_config.errors import KernelgateError
from kernelgate_config.settings import Settings
from kernelgate_workers.jobs import Defer
from kernelgate_workers.queue.catalog import Catalog
from kernelgate_workers.queue.failures import can_pass, cause_of, is_about_lost_commit, rate_limit_seconds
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
        elif can_pass(error) or is_about_lost_commit(error):
            self.retry(job, cause)
        else:
            self._give_up(job, cause, None if isinstance(error, KernelgateError) else error)

    def retry(self, job: StoredJob, cause: str) -> None:
        if job.attempts >= self._settings.max_attempts * (_NOTICE_PATIENCE if job.cause_of_death else 1):
            self._give_up(job, f"{cause} (after {job.attempts} attempts)")
            return
        steps = min(2 ** (job.attempts - 1), _LONGEST_BACK_OFF)
        delay = self._settings.retry_seconds * steps * random.uniform(0.75, 1)
        if self._leases.put_back(job, delay, cause, charged=True, merge=self._merge(job)):
            log.warning("attempt %d failed, again in %.1f s: %s", job.attempts, delay, cause)

    def _defer(self, job: StoredJob, seconds: float, cause: str) -> None:
        if self._leases.put_back(job, seconds, cause, charged=False, merge=self._merge(job)):
            log.info("deferred for %.1f s: %s", seconds, cause)

    def _give_up(self, job: StoredJob, cause: str, unexpected: BaseException | None = None) -> None:
        if self._leases.finish(job, "dead", cause, self._notice(job, cause)):
            log.error("dead letter: %s", cause, exc_info=unexpected)

    def _merge(self, job: StoredJob) -> Merge | None:
        return self._kinds[job.kind].merged if job.kind in self._kinds else None

    def _notice(self, job: StoredJob, cause: str) -> JobRequest | None:
        kind = self._kinds.get(job.kind)
        if job.cause_of_death or kind is None or kind.on_dead is None:
            return None
        same = msgspec.convert(job, JobRequest, from_attributes=True)
        return msgspec.structs.replace(same, key=job.key and notice_key(job.key), cause_of_death=cause)
