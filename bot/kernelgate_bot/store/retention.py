"""Removes old rows, in short transactions. What is unfinished stays, however old."""

import time
from typing import Any

from sqlalchemy import Column, ColumnElement, delete, exists, select, tuple_

from kernelgate_bot.store import tables
from kernelgate_bot.store.database import Database
from kernelgate_bot.store.deliveries import STATE

_ROWS_A_TRANSACTION = 200


def prune_rows(database: Database, deliveries_before: float, reviews_before: float) -> dict[str, int]:
    """How many went from each table. A dead letter stays as long as a review does."""
    deliveries, jobs, states, pulls = tables.deliveries, tables.jobs, tables.pull_states, tables.open_pulls
    now = time.time()
    is_open = exists().where(pulls.c.repository == states.c.repository, pulls.c.number == states.c.number)
    is_linked = exists().where(tables.delivery_jobs.c.job_id == jobs.c.id)

    def expired(moment: Column[Any], state: ColumnElement[Any]) -> ColumnElement[bool]:
        return (moment < deliveries_before) & ((state != "dead") | (moment < reviews_before))

    conditions = {
        deliveries: expired(deliveries.c.received_at, STATE) & STATE.not_in(["pending", "queued"]),
        jobs: expired(jobs.c.finished_at, jobs.c.state) & ~is_linked,
        tables.reviews: tables.reviews.c.created_at < reviews_before,
        tables.manifests: tables.manifests.c.updated_at < reviews_before,
        states: (states.c.updated_at < reviews_before) & ~is_open,
        tables.grants: tables.grants.c.expires_at < now,
        tables.pauses: tables.pauses.c.until < now,
        tables.workers: tables.workers.c.alive_until < now,
    }
    removed = {}
    for table, condition in conditions.items():
        key = tuple_(*table.primary_key)
        old = [tuple(row) for row in database.rows(select(*table.primary_key).where(condition))]
        # The condition is asked again, since a row may have been replayed meanwhile.
        removed[table.name] = sum(
            database.change(delete(table).where(key.in_(old[start : start + _ROWS_A_TRANSACTION]), condition))
            for start in range(0, len(old), _ROWS_A_TRANSACTION)
        )
    return removed
