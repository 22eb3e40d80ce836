"""Who accepted or triggered what. Neither table is pruned."""

import time
from collections.abc import Iterable

from sqlalchemy import delete, func, select

from kernelgate_bot.store.database import Database, as_record, is_about, target_values
from kernelgate_bot.store.records import Acceptance, AuditEntry, Target
from kernelgate_bot.store.tables import acceptances, audit


class Acceptances:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self, target: Target, fingerprints: Iterable[str], *, user: str, reason: str, head_sha: str
    ) -> None:
        """The first acceptance of a finding stands."""
        shared = {"user": user, "reason": reason, "head_sha": head_sha, "created_at": time.time()}
        rows = [{**target_values(target), **shared, "fingerprint": each} for each in fingerprints]
        if rows:
            with self._database.write() as connection:
                connection.execute(self._database.insert(acceptances).on_conflict_do_nothing(), rows)

    def withdraw(self, target: Target) -> bool:
        """False if there was none."""
        return bool(self._database.change(delete(acceptances).where(is_about(acceptances, target))))

    def of(self, target: Target) -> dict[str, Acceptance]:
        rows = self._database.rows(select(acceptances).where(is_about(acceptances, target)))
        return {row.fingerprint: as_record(Acceptance, row) for row in rows}


class Audit:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record(
        self, target: Target, *, actor: str, action: str, detail: str = "", once: str | None = None
    ) -> None:
        """A second record of this target with the same `once` is dropped, since a job can run twice."""
        entry = self._database.insert(audit).values(
            **target_values(target),
            actor=actor,
            action=action,
            detail=detail,
            once=once,
            created_at=time.time(),
        )
        self._database.change(entry.on_conflict_do_nothing())

    def listed(
        self,
        repository: str | None = None,
        number: int | None = None,
        actor: str | None = None,
        limit: int | None = None,
    ) -> list[AuditEntry]:
        """Newest first."""
        query = select(audit).order_by(audit.c.id.desc()).limit(limit)
        if repository:
            query = query.where(func.lower(audit.c.repository) == repository.lower())
        if number:
            query = query.where(audit.c.number == number)
        if actor:
            query = query.where(func.lower(audit.c.actor) == actor.lower())
        return [as_record(AuditEntry, row) for row in self._database.rows(query)]
