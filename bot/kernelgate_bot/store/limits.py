"""Rate limits that hold across all workers."""

import time

from sqlalchemy import delete, insert, select

from kernelgate_bot.store.database import Database
from kernelgate_bot.store.tables import grants


class Limits:
    def __init__(self, database: Database) -> None:
        self._database = database

    def take(self, bucket: str, limit: int, window_seconds: float, once: str | None = None) -> float:
        """0 if granted, or else the seconds until it would be. The same `once` is charged only one time."""
        in_bucket = grants.c.bucket == bucket
        with self._database.write() as connection:
            self._database.lock(connection, f"limit {bucket}")
            now = time.time()
            connection.execute(delete(grants).where(in_bucket, grants.c.expires_at <= now))
            held = connection.execute(select(grants).where(in_bucket).order_by(grants.c.expires_at)).all()
            if once is not None and any(grant.once == once for grant in held):
                return 0.0
            if len(held) >= limit:
                return float(held[-limit].expires_at - now) if limit else window_seconds
            connection.execute(
                insert(grants).values(bucket=bucket, once=once, expires_at=now + window_seconds)
            )
        return 0.0
