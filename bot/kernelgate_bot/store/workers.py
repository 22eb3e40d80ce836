"""Which workers are alive, and the times by which they share chores."""

import time

from sqlalchemy import bindparam, delete, func, select

from kernelgate_bot.store.database import Database, as_record
from kernelgate_bot.store.records import Queue, WorkerSeen
from kernelgate_bot.store.tables import jobs, marks, workers

_HAS_IDLE = select(
    select(func.sum(workers.c.processes))
    .where(workers.c.queue == bindparam("wanted"), workers.c.alive_until > bindparam("now"))
    .scalar_subquery()
    > select(func.count())
    .where(jobs.c.queue == bindparam("wanted"), jobs.c.state == "running")
    .scalar_subquery()
)


class Workers:
    def __init__(self, database: Database) -> None:
        self._database = database

    def beat(self, name: str, queue: Queue, processes: int, valid_seconds: float) -> None:
        now = time.time()
        self._database.put(
            workers, name=name, queue=queue, processes=processes, seen_at=now, alive_until=now + valid_seconds
        )

    def has_idle(self, queue: Queue) -> bool:
        """Whether a process on any machine would answer this queue's doorbell."""
        return bool(self._database.value(_HAS_IDLE, {"now": time.time(), "wanted": queue}))

    def leave(self, name: str) -> None:
        self._database.change(delete(workers).where(workers.c.name == name))

    def alive(self) -> list[WorkerSeen]:
        query = select(workers).where(workers.c.alive_until > time.time()).order_by(workers.c.name)
        return [as_record(WorkerSeen, row) for row in self._database.rows(query)]


class Marks:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, name: str) -> float | None:
        found: float | None = self._database.value(select(marks.c.time).where(marks.c.name == name))
        return found

    def set(self, name: str, moment: float) -> None:
        self._database.put(marks, name=name, time=moment)

    def take_turn(self, chore: str, every_seconds: float) -> bool:
        """True for one caller in each period."""
        now = time.time()
        turn = self._database.insert(marks).values(name=chore, time=now)
        due = marks.c.time <= now - every_seconds
        taken = turn.on_conflict_do_update(index_elements=marks.primary_key, set_={"time": now}, where=due)
        with self._database.write() as connection:
            return connection.scalar(taken.returning(marks.c.name)) is not None
