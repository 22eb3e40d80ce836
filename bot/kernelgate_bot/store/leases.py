"""Jobs coming out of the queue. A worker holds a job by a lease, and only its holder can end it."""

import secrets
import time
from contextlib import suppress

from sqlalchemy import ColumnElement, Connection, and_, bindparam, exists, literal, select, update
from sqlalchemy.exc import IntegrityError

from kernelgate_bot.store.counters import Counters, observation
from kernelgate_bot.store.database import Database, as_record
from kernelgate_bot.store.jobs import Jobs
from kernelgate_bot.store.records import JobRequest, JobState, Merge, Queue, StoredJob
from kernelgate_bot.store.tables import delivery_jobs, jobs, pauses

_NOW = bindparam("now", type_=jobs.c.run_at.type)
_other = jobs.alias("other")
_NEXT = (
    select(jobs.c.id)
    .where(
        jobs.c.state == "waiting",
        jobs.c.queue == bindparam("wanted"),
        jobs.c.run_at <= _NOW,
        ~exists().where(pauses.c.installation_id == jobs.c.installation_id, pauses.c.until > _NOW),
        ~exists().where(_other.c.lane == jobs.c.lane, _other.c.state == "running"),
        ~exists().where(
            _other.c.lane == jobs.c.lane,
            _other.c.state == "waiting",
            _other.c.id < jobs.c.id,
            _other.c.run_at <= _NOW,
        ),
    )
    .order_by(jobs.c.turn, jobs.c.id)
    .limit(1)
)


def notice_key(key: str) -> str:
    """The key of the job that reports a dead letter with this key."""
    return f"dead {key}"


class Leases:
    def __init__(self, database: Database, queue: Jobs, counters: Counters) -> None:
        self._database = database
        self._jobs = queue
        self._counters = counters

    def has_ready(self, queue: Queue) -> bool:
        return self._database.value(_NEXT, {"now": time.time(), "wanted": queue}) is not None

    def claim(self, queue: Queue, worker: str, seconds: float) -> StoredJob | None:
        if not self.has_ready(queue):  # Asked first, since a reader waits for no writer.
            return None
        # The unique index settles a race for one lane. The loser has nothing to do.
        with suppress(IntegrityError), self._database.write() as connection:
            wanted = {"now": time.time(), "wanted": queue}
            job_id = connection.scalar(_NEXT.with_for_update(skip_locked=True, of=jobs), wanted)
            if job_id is None:
                return None
            now = time.time()
            take = update(jobs).where(jobs.c.id == job_id).values(attempts=jobs.c.attempts + 1)
            lease = {"worker": worker, "lease": secrets.token_hex(8), "lease_until": now + seconds}
            taken = connection.execute(take.returning(jobs), {"state": "running", "started_at": now, **lease})
            return as_record(StoredJob, taken.one())
        return None

    def renew(self, job: StoredJob, seconds: float) -> bool:
        return bool(
            self._database.change(update(jobs).where(_held(job)).values(lease_until=time.time() + seconds))
        )

    def expired(self) -> list[StoredJob]:
        query = select(jobs).where(jobs.c.state == "running", jobs.c.lease_until < time.time())
        return [as_record(StoredJob, row) for row in self._database.rows(query)]

    def finish(
        self, job: StoredJob, state: JobState, error: str = "", successor: JobRequest | None = None
    ) -> bool:
        """False if the lease was lost, in which case nothing changes."""
        ended = {"state": state, "error": error, "finished_at": time.time()}
        with self._database.write() as connection:
            if not connection.execute(update(jobs).where(_held(job)), ended).rowcount:
                return False
            if successor:
                self._jobs.add_in(connection, successor, job.delivery_id)
            elif state == "done" and job.key:
                # An earlier failure that is still to be reported would now cover a good result.
                stale = update(jobs).where(jobs.c.key == notice_key(job.key), jobs.c.state == "waiting")
                connection.execute(stale, {**ended, "state": "superseded"})
                mended = update(jobs).where(jobs.c.key == job.key, jobs.c.state == "dead")
                connection.execute(mended, {"state": "superseded"})
            self._count(connection, job, state)
        return True

    def put_back(
        self, job: StoredJob, delay: float, error: str, *, charged: bool, merge: Merge | None = None
    ) -> bool:
        """Has the job run again. If a newer one with its key is waiting, that one takes its place."""
        now = time.time()
        with self._database.write() as connection:
            twins = self._jobs.lock_twins(connection, job.key)
            newer = next((twin for twin in twins if twin.state == "waiting"), None)
            if newer:
                values = {"state": "superseded", "finished_at": now}
            else:
                attempts = job.attempts if charged else job.attempts - 1
                values = {"state": "waiting", "run_at": now + delay, "attempts": attempts, "error": error}
            if not connection.execute(update(jobs).where(_held(job)), values).rowcount:
                return False
            if newer:
                links = select(delivery_jobs.c.delivery_id, literal(newer.id))
                self._jobs.link(connection, links.where(delivery_jobs.c.job_id == job.id))
                if merge:
                    payload = merge(job.payload, newer.payload)
                    connection.execute(update(jobs).where(jobs.c.id == newer.id), {"payload": payload})
            self._count(connection, job, "retried" if charged else "deferred")
        return True

    def pause(self, installation_id: int, seconds: float) -> None:
        """No worker starts a job of this installation for that long. A longer pause stands."""
        insert = self._database.insert(pauses).values(
            installation_id=installation_id, until=time.time() + seconds
        )
        self._database.change(
            insert.on_conflict_do_update(
                index_elements=pauses.primary_key,
                set_={"until": insert.excluded.until},
                where=pauses.c.until < insert.excluded.until,
            )
        )

    def paused(self) -> dict[int, float]:
        """Until when, by installation."""
        rows = self._database.rows(select(pauses).where(pauses.c.until > time.time()))
        return {row.installation_id: row.until for row in rows}

    def _count(self, connection: Connection, job: StoredJob, outcome: str) -> None:
        started_at = job.started_at or job.run_at
        increments = {
            ("jobs", f"{job.kind} {outcome}"): 1,
            **observation("job_wait", job.queue, started_at - job.run_at),
            **observation("job_run", job.kind, time.time() - started_at),
        }
        self._counters.add_in(connection, increments)


def _held(job: StoredJob) -> ColumnElement[bool]:
    return and_(jobs.c.id == job.id, jobs.c.lease == job.lease, jobs.c.state == "running")
