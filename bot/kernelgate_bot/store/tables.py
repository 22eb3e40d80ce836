"""The schema. A change here needs a migration, and `REVISION` must name it."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)

REVISION = "0002"

metadata = MetaData()


class AnyText(TypeDecorator[str]):
    """Text from outside may hold NUL or half a surrogate pair, which the databases refuse."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd").encode(errors="replace").decode()


def _serial(name: str = "id") -> Column[int]:
    return Column(name, BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


def _required(name: str, kind: Any = AnyText, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _target(primary_key: bool = False) -> list[Column[Any]]:
    """`number` is 0 for a repository as a whole, since NULL cannot be part of a key."""
    return [
        _required("installation_id", BigInteger),
        _required("repository", primary_key=primary_key),
        _required("number", BigInteger, primary_key=primary_key, autoincrement=False),
    ]


def _where(condition: str) -> dict[str, Any]:
    return {"sqlite_where": text(condition), "postgresql_where": text(condition)}


deliveries = Table(
    "deliveries",
    metadata,
    _serial("position"),
    _required("id", unique=True),
    _required("event"),
    _required("action"),
    _required("repository"),
    _required("state"),
    _required("error"),
    _required("received_at", Double),
    _required("body", LargeBinary),
    Index("deliveries_by_state", "state", "position"),
)

jobs = Table(
    "jobs",
    metadata,
    _serial(),
    _required("kind"),
    *_target(),
    _required("queue"),
    Column("lane", AnyText),
    Column("key", AnyText),
    _required("cause_of_death"),
    _required("state"),
    _required("turn", Double),
    _required("attempts", Integer),
    _required("error"),
    Column("delivery_id", AnyText),
    Column("worker", AnyText),
    Column("lease", AnyText),
    Column("lease_until", Double),
    _required("created_at", Double),
    _required("run_at", Double),
    Column("started_at", Double),
    Column("finished_at", Double),
    _required("payload", LargeBinary),
    Index("jobs_by_turn", "state", "turn", "id"),
    Index("jobs_by_repository", "repository", "state", "turn"),
    Index("jobs_by_lane", "lane", "state"),
    Index("jobs_by_key", "key", "state"),
    Index("one_running_job_in_a_lane", "lane", unique=True, **_where("state = 'running'")),
    sqlite_autoincrement=True,
)

delivery_jobs = Table(
    "delivery_jobs",
    metadata,
    Column("delivery_id", AnyText, ForeignKey(deliveries.c.id, ondelete="CASCADE"), primary_key=True),
    Column("job_id", BigInteger, ForeignKey(jobs.c.id, ondelete="CASCADE"), primary_key=True, index=True),
)

pauses = Table(
    "pauses",
    metadata,
    _required("installation_id", BigInteger, primary_key=True, autoincrement=False),
    _required("until", Double),
)

workers = Table(
    "workers",
    metadata,
    _required("name", primary_key=True),
    _required("queue", primary_key=True),
    _required("processes", Integer),
    _required("seen_at", Double),
    _required("alive_until", Double),
)

marks = Table("marks", metadata, _required("name", primary_key=True), _required("time", Double))

counters = Table(
    "counters",
    metadata,
    _required("name", primary_key=True),
    _required("label", primary_key=True),
    _required("value", Double),
)

repositories = Table(
    "repositories",
    metadata,
    _required("id", BigInteger, primary_key=True, autoincrement=False),
    _required("name", unique=True),
    _required("installation_id", BigInteger),
)

reviews = Table(
    "reviews",
    metadata,
    _serial(),
    *_target(),
    _required("check"),
    _required("head_sha"),
    _required("base_sha"),
    _required("title"),
    _required("verdict"),
    _required("timings"),
    Column("delivery_id", AnyText),
    _required("created_at", Double, index=True),
    _required("detail"),
    Column("report", LargeBinary),
    Index("reviews_by_pull", "repository", "number", "id"),
    sqlite_autoincrement=True,
)

manifests = Table(
    "manifests",
    metadata,
    _required("repository", primary_key=True),
    _required("branch"),
    _required("commit"),
    _required("kernels", Integer),
    _required("updated_at", Double),
    _required("manifest", LargeBinary),
)

open_pulls = Table(
    "open_pulls",
    metadata,
    *_target(primary_key=True),
    _required("base_branch"),
    _required("head_sha"),
    _required("changes_kernels", Boolean),
)

pull_states = Table(
    "pull_states",
    metadata,
    *_target(primary_key=True),
    _required("name", primary_key=True),
    _required("updated_at", Double),
    _required("value", LargeBinary),
)

acceptances = Table(
    "acceptances",
    metadata,
    *_target(primary_key=True),
    _required("fingerprint", primary_key=True),
    _required("user"),
    _required("reason"),
    _required("head_sha"),
    _required("created_at", Double),
)

audit = Table(
    "audit",
    metadata,
    _serial(),
    *_target(),
    _required("actor"),
    _required("action"),
    _required("detail"),
    Column("once", AnyText),
    _required("created_at", Double),
    Index("audit_once", "repository", "number", "once", unique=True),
)

grants = Table(
    "grants",
    metadata,
    _serial(),
    _required("bucket"),
    Column("once", AnyText),
    _required("expires_at", Double),
    Index("grants_by_bucket", "bucket", "expires_at"),
)
