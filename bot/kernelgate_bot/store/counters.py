"""Totals for the metrics. They live in the database, so every process on every machine sees the same."""

from collections.abc import Mapping

from sqlalchemy import Connection, select

from kernelgate_bot.store.database import Database
from kernelgate_bot.store.tables import counters

BUCKET_SECONDS = (0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 120.0, 600.0, float("inf"))

Increments = Mapping[tuple[str, str], float]
"""By name and label."""


def observation(name: str, label: str, seconds: float) -> Increments:
    """One value of a histogram."""
    bucket = next(bound for bound in BUCKET_SECONDS if seconds <= bound)
    return {(f"{name}:{bucket}", label): 1, (f"{name}:sum", label): max(seconds, 0)}


class Counters:
    def __init__(self, database: Database) -> None:
        self._database = database
        insert = database.insert(counters)
        self._add = insert.on_conflict_do_update(
            index_elements=counters.primary_key, set_={"value": counters.c.value + insert.excluded.value}
        )

    def add_in(self, connection: Connection, increments: Increments) -> None:
        # In one order, so that two transactions cannot wait for each other.
        rows = [{"name": n, "label": label, "value": by} for (n, label), by in sorted(increments.items())]
        if rows:
            connection.execute(self._add, rows)

    def add(self, increments: Increments) -> None:
        with self._database.write() as connection:
            self.add_in(connection, increments)

    def totals(self) -> Increments:
        return {(row.name, row.label): row.value for row in self._database.rows(select(counters))}
