"""A delivery is stored as `pending`, and leaves that state in the transaction that queues its jobs."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import msgspec
from sqlalchemy import (
    ColumnElement,
    Connection,
    bindparam,
    case,
    delete,
    exists,
    func,
    literal_column,
    select,
    update,
)

from kernelgate_bot.store.counters import Counters
from kernelgate_bot.store.database import Database, as_record
from kernelgate_bot.store.jobs import UNFINISHED, Jobs
from kernelgate_bot.store.records import Delivery, JobRequest, StoredDelivery
from kernelgate_bot.store.tables import deliveries, delivery_jobs, jobs


class Routed(msgspec.Struct, frozen=True):
    id: str
    event: str
    requests: Sequence[JobRequest] = ()
    error: str = ""


def _has_job(condition: ColumnElement[bool]) -> ColumnElement[bool]:
    # Named by text, since SQLAlchemy does not correlate a subquery inside ON CONFLICT.
    of_this_delivery = delivery_jobs.c.delivery_id == literal_column("deliveries.id")
    its_job = select(condition).where(jobs.c.id == delivery_jobs.c.job_id).correlate(delivery_jobs)
    return exists().where(of_this_delivery, its_job.scalar_subquery())


# Derived rather than stored, so that no crash or race can leave a delivery at odds with its jobs.
STATE = case(
    (deliveries.c.state != "routed", deliveries.c.state),
    (_has_job(jobs.c.state == "dead"), "dead"),
    (_has_job(UNFINISHED), "queued"),
    (_has_job(jobs.c.state != "refused"), "done"),
    else_="ignored",
)
_JOB_ERROR = (
    select(func.max(jobs.c.error))
    .select_from(jobs.join(delivery_jobs))
    .where(delivery_jobs.c.delivery_id == deliveries.c.id)
    .scalar_subquery()
)
_SUMMARY = select(
    *deliveries.c["id", "event", "action", "repository", "received_at"],
    STATE.label("state"),
    func.coalesce(_JOB_ERROR, deliveries.c.error).label("error"),
)
_PENDING = deliveries.c.state == "pending"
# These run for each delivery, and building a statement costs more than running it.
_NAME = bindparam("name", type_=deliveries.c.id.type)
_OLDEST = select(deliveries.c.id).where(_PENDING).order_by(deliveries.c.position).limit(bindparam("most"))
_CONTENT = select(deliveries).where(deliveries.c.id == _NAME)
_MARK = update(deliveries).where(deliveries.c.id == _NAME, _PENDING)
_UNLINK = delete(delivery_jobs).where(delivery_jobs.c.delivery_id == _NAME).returning(delivery_jobs.c.job_id)


class Deliveries:
    def __init__(self, database: Database, queue: Jobs, counters: Counters) -> None:
        self._database = database
        self._jobs = queue
        self._counters = counters
        insert = database.insert(deliveries)
        # A redelivery keeps its id. It runs again only if its first run failed.
        self._add = insert.on_conflict_do_update(
            index_elements=[deliveries.c.id],
            set_={name: insert.excluded[name] for name in ("event", "action", "state", "error", "body")},
            where=STATE == "dead",
        )

    def add(self, arrived: Iterable[Delivery]) -> None:
        now = time.time()
        rows = [
            {**msgspec.structs.asdict(each), "state": "dead" if each.error else "pending", "received_at": now}
            for each in arrived
        ]
        with self._database.write() as connection:
            connection.execute(self._add, rows)

    def pending(self, limit: int) -> Iterator[Delivery]:
        """Oldest first, with one body in memory at a time."""
        for row in self._database.rows(_OLDEST, {"most": limit}):
            if delivery := self.content(row.id):
                yield delivery

    def count_pending(self) -> int:
        return int(self._database.value(select(func.count()).where(_PENDING)))

    def mark_routed(self, batch: Sequence[Routed]) -> bool:
        """Queues their jobs. False if another worker had routed one of them first."""
        events: Counter[tuple[str, str]] = Counter()
        with self._database.write() as connection:
            self._database.lock(connection, "routing")
            for routed in batch:
                state = "dead" if routed.error else "routed" if routed.requests else "ignored"
                marked = {"name": routed.id, "state": state, "error": routed.error}
                if connection.execute(_MARK, marked).rowcount:
                    self._forget_earlier_run(connection, routed.id)
                    for request in routed.requests:
                        self._jobs.add_in(connection, request, routed.id)
                    events["deliveries", routed.event] += 1
            self._counters.add_in(connection, events)
        return events.total() == len(batch)

    def replay(self, delivery_id: str) -> bool:
        again = update(deliveries).where(deliveries.c.id == delivery_id).values(state="pending", error="")
        return bool(self._database.change(again))

    def get(self, delivery_id: str) -> StoredDelivery | None:
        rows = self._database.rows(_SUMMARY.where(deliveries.c.id == delivery_id))
        return as_record(StoredDelivery, rows[0]) if rows else None

    def content(self, delivery_id: str) -> Delivery | None:
        rows = self._database.rows(_CONTENT, {"name": delivery_id})
        return as_record(Delivery, rows[0]) if rows else None

    def listed(self, state: str | None = None, limit: int | None = None) -> list[StoredDelivery]:
        """Newest first."""
        query = _SUMMARY.order_by(deliveries.c.position.desc()).limit(limit)
        rows = self._database.rows(query.where(STATE.in_([state])) if state else query)
        return [as_record(StoredDelivery, row) for row in rows]

    @staticmethod
    def _forget_earlier_run(connection: Connection, delivery_id: str) -> None:
        if earlier := connection.scalars(_UNLINK, {"name": delivery_id}).all():
            dead = update(jobs).where(jobs.c.id.in_(earlier), jobs.c.state == "dead")
            connection.execute(dead.values(state="replayed"))
