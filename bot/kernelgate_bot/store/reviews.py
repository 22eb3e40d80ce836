"""Finished reviews, and the latest manifest of each repository."""

import json
import time
from collections.abc import Mapping

from sqlalchemy import ColumnElement, insert, select

from kernelgate_bot.store.counters import Counters
from kernelgate_bot.store.database import Database, as_record, is_about, pack, target_values, unpack
from kernelgate_bot.store.records import ManifestSummary, ReviewSummary, StoredReview, Target
from kernelgate_bot.store.tables import manifests, reviews
from kernelgate_engine.manifest.records import Manifest
from kernelgate_engine.report.records import Report

_MAIN_CHECK = "kernelgate"


class Reviews:
    def __init__(self, database: Database, counters: Counters) -> None:
        self._database = database
        self._counters = counters

    def add(
        self,
        target: Target,
        check: str = _MAIN_CHECK,
        *,
        head_sha: str,
        base_sha: str,
        title: str,
        verdict: str,
        report: Report | None,
        timings: Mapping[str, float],
        delivery_id: str | None = None,
        detail: str = "",
    ) -> int:
        """`timings` holds the seconds of each step, in order."""
        row = insert(reviews).values(
            **target_values(target),
            check=check,
            head_sha=head_sha,
            base_sha=base_sha,
            title=title,
            verdict=verdict,
            report=None if report is None else pack(report),
            timings=json.dumps(dict(timings)),
            delivery_id=delivery_id,
            detail=detail,
            created_at=time.time(),
        )
        with self._database.write() as connection:
            review_id: int = connection.execute(row.returning(reviews.c.id)).scalar_one()
            self._counters.add_in(connection, {("reviews", f"{check} {verdict}"): 1})
        return review_id

    def get(self, review_id: int) -> StoredReview | None:
        return self._newest(reviews.c.id == review_id)

    def latest(
        self, target: Target, check: str = _MAIN_CHECK, head_sha: str | None = None
    ) -> StoredReview | None:
        of_head = [reviews.c.head_sha == head_sha] if head_sha else []
        return self._newest(is_about(reviews, target), reviews.c.check == check, *of_head)

    def as_of(self, target: Target, moment: float) -> StoredReview | None:
        """What the main check showed at that time."""
        by_then = reviews.c.created_at <= moment
        return self._newest(is_about(reviews, target), reviews.c.check == _MAIN_CHECK, by_then)

    def recent(self, limit: int, before: int | None = None) -> list[ReviewSummary]:
        query = select(*(column for column in reviews.c if column.name not in ("report", "detail")))
        if before is not None:
            query = query.where(reviews.c.id < before)
        rows = self._database.rows(query.order_by(reviews.c.id.desc()).limit(limit))
        return [as_record(ReviewSummary, row, timings=json.loads(row.timings)) for row in rows]

    def _newest(self, *conditions: ColumnElement[bool]) -> StoredReview | None:
        for row in self._database.rows(
            select(reviews).where(*conditions).order_by(reviews.c.id.desc()).limit(1)
        ):
            report = unpack(row.report, Report) if row.report else None
            return as_record(StoredReview, row, timings=json.loads(row.timings), report=report)
        return None


class Manifests:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, repository: str, branch: str, commit: str, manifest: Manifest) -> None:
        self._database.put(
            manifests,
            repository=repository,
            branch=branch,
            commit=commit,
            kernels=len(manifest.kernels),
            updated_at=time.time(),
            manifest=pack(manifest),
        )

    def commit_of(self, repository: str) -> str | None:
        commit: str | None = self._database.value(
            select(manifests.c.commit).where(manifests.c.repository == repository)
        )
        return commit

    def get(self, repository: str) -> Manifest | None:
        packed = self._database.value(
            select(manifests.c.manifest).where(manifests.c.repository == repository)
        )
        return unpack(packed, Manifest) if packed else None

    def listed(self) -> list[ManifestSummary]:
        query = select(*manifests.c[ManifestSummary.__struct_fields__]).order_by(manifests.c.repository)
        return [as_record(ManifestSummary, row) for row in self._database.rows(query)]
