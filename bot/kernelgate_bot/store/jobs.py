"""Jobs going into the queue, and what the queue holds."""

import time
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, Row, case, func, insert, literal, or_, select, update

from kernelgate_bot.store.database import Database, as_record, target_values
from kernelgate_bot.store.records import QUEUES, JobRequest, QueueDepth, StoredJob
from kernelgate_bot.store.tables import deliveries, delivery_jobs, jobs, pauses

UNFINISHED = or_(jobs.c.state == "waiting", jobs.c.state == "running")

# Each unfinished job of a repository puts its next one this far back in the order, though not in time.
# So a quiet repository's job goes ahead of a busy one's backlog, and every job's turn still comes.
_TURN_SECONDS = 60
_LONGEST_SETTLING_SECONDS = 30


class Jobs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, requests: Iterable[JobRequest], delivery_id: str | None = None) -> list[int]:
        with self._database.write() as connection:
            return [self.add_in(connection, request, delivery_id) for request in requests]

    def add_in(self, connection: Connection, request: JobRequest, delivery_id: str | None) -> int:
        now = time.time()
        twins = self.lock_twins(connection, request.key)
        waiting = next((twin for twin in twins if twin.state == "waiting"), None)
        run_at = now + request.delay
        if twins:
            latest = (waiting.created_at if waiting else now) + _LONGEST_SETTLING_SECONDS
            run_at = max(run_at, min(now + request.settle_seconds, latest))
        values = {
            **target_values(request.target),
            "payload": request.payload,
            "cause_of_death": request.cause_of_death,
            "delivery_id": delivery_id,
            "run_at": run_at,
            "attempts": 0,
            "error": "",
        }
        if waiting:
            job_id: int = waiting.id
            if request.merge:
                values["payload"] = request.merge(waiting.payload, request.payload)
            connection.execute(update(jobs).where(jobs.c.id == job_id), values)
        else:
            values |= {"kind": request.kind, "queue": request.queue, "lane": request.lane, "key": request.key}
            values |= {"state": "waiting", "created_at": now, "turn": _next_turn(connection, request, now)}
            job_id = connection.execute(insert(jobs).returning(jobs.c.id), values).scalar_one()
        if delivery_id and not request.cause_of_death:
            link = select(deliveries.c.id, literal(job_id)).where(deliveries.c.id == delivery_id)
            self.link(connection, link)
        return job_id

    def lock_twins(self, connection: Connection, key: str | None) -> list[Row[Any]]:
        """The unfinished jobs with this key. No other is added until the transaction ends."""
        if key is None:
            return []
        self._database.lock(connection, f"job {key}")
        twins = select(*jobs.c["id", "state", "payload", "created_at"]).where(jobs.c.key == key, UNFINISHED)
        return list(connection.execute(twins.with_for_update()))

    def link(self, connection: Connection, deliveries_and_jobs: Any) -> None:
        links = self._database.insert(delivery_jobs).from_select(list(delivery_jobs.c), deliveries_and_jobs)
        connection.execute(links.on_conflict_do_nothing())

    def get(self, job_id: int) -> StoredJob | None:
        rows = self._database.rows(select(jobs).where(jobs.c.id == job_id))
        return as_record(StoredJob, rows[0]) if rows else None

    def listed(
        self,
        state: str | None = None,
        kind: str | None = None,
        limit: int | None = None,
        delivery_id: str | None = None,
    ) -> list[StoredJob]:
        """Newest first."""
        query = select(jobs).order_by(jobs.c.id.desc()).limit(limit)
        if state:
            query = query.where(jobs.c.state == state)
        if kind:
            query = query.where(jobs.c.kind == kind)
        if delivery_id:
            query = query.join(delivery_jobs).where(delivery_jobs.c.delivery_id == delivery_id)
        return [as_record(StoredJob, row) for row in self._database.rows(query)]

    def depths(self) -> list[QueueDepth]:
        now = time.time()
        standing = case(
            (jobs.c.state != "waiting", jobs.c.state),
            (or_(jobs.c.run_at > now, pauses.c.until > now), "deferred"),
            else_="ready",
        ).label("standing")
        query = (
            select(jobs.c.queue, standing, func.count().label("jobs"), func.min(jobs.c.run_at).label("since"))
            .outerjoin(pauses, pauses.c.installation_id == jobs.c.installation_id)
            .where(jobs.c.state.in_(["waiting", "running", "dead"]))
            .group_by(jobs.c.queue, "standing")
        )
        groups = {(row.queue, row.standing): row for row in self._database.rows(query)}
        depths = []
        for queue in QUEUES:
            counts = {
                name: groups[queue, name].jobs if (queue, name) in groups else 0
                for name in ("ready", "deferred", "running", "dead")
            }
            oldest_wait = now - groups[queue, "ready"].since if counts["ready"] else 0.0
            depths.append(QueueDepth(queue, oldest_wait=oldest_wait, **counts))
        return depths


def _next_turn(connection: Connection, request: JobRequest, now: float) -> float:
    last_turns = [
        select(func.max(jobs.c.turn))
        .where(jobs.c.repository == request.target.repository, jobs.c.state == state)
        .scalar_subquery()
        for state in ("waiting", "running")
    ]
    turns = connection.execute(select(*last_turns)).one()
    return max([now, *(turn + _TURN_SECONDS for turn in turns if turn is not None)])
