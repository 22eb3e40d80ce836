"""Which workers are alive, and the times by which they share chores."""

import time

from sqlalchemy import delete, select, update

from kernelgate_bot.store.database import Database, as_record
from kernelgate_bot.store.records import WorkerSeen
from kernelgate_bot.store.tables import marks, workers


class Workers:
    def __init__(self, database: Database) -> None:
        self._database = database

    def beat(self, name: str, started_at: float, valid_seconds: float) -> None:
        now = time.time()
        self._database.put(
            workers, name=name, started_at=started_at, seen_at=now, alive_until=now + valid_seconds
        )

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
        """True for one caller in each period. The first period starts with the first call."""
        now, last = time.time(), self.get(chore)
        if last is None:
            self.set(chore, now)
        if last is None or now - last < every_seconds:
            return False
        turn = update(marks).where(marks.c.name == chore, marks.c.time == last).values(time=now)
        return bool(self._database.change(turn))

    def make_due(self, chore: str) -> None:
        """Unless it has never been scheduled."""
        self._database.change(update(marks).where(marks.c.name == chore).values(time=0))
