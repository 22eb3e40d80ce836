"""Connections and transactions. All that differs between SQLite and Postgres is here."""

import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    Row,
    Table,
    and_,
    create_engine,
    event,
    func,
    make_url,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError

from kernelgate_bot.logs import redact
from kernelgate_bot.store.records import Target
from kernelgate_config.errors import KernelgateError

Record = TypeVar("Record", bound=msgspec.Struct)

_WAIT_SECONDS = 8  # Under the 10 s in which GitHub wants its answer.
_SQLITE_PRAGMAS = (
    "journal_mode=WAL",
    "synchronous=FULL",
    "foreign_keys=ON",
    f"journal_size_limit={16 << 20}",
)


class Database:
    def __init__(self, url: str) -> None:
        try:
            parsed = make_url(url)
        except (ArgumentError, ValueError):
            raise KernelgateError("DATABASE_URL is not a URL such as postgresql://user@host/name") from None
        self.is_sqlite = parsed.get_backend_name() == "sqlite"
        self.file = Path(parsed.database) if self.is_sqlite and parsed.database else None
        if self.file and self.file.name != ":memory:":
            options: dict[str, Any] = {"connect_args": {"timeout": _WAIT_SECONDS}}
        elif parsed.get_backend_name() in ("postgres", "postgresql"):
            parsed = parsed.set(drivername="postgresql+psycopg")
            options = {"pool_pre_ping": True, "connect_args": {"connect_timeout": _WAIT_SECONDS}}
        else:
            raise KernelgateError("DATABASE_URL must name a Postgres database or an SQLite file")
        self.name = redact(parsed.render_as_string())
        self.engine = create_engine(parsed, hide_parameters=True, pool_timeout=_WAIT_SECONDS, **options)
        event.listen(self.engine, "connect", _prepare_sqlite if self.is_sqlite else _prepare_postgres)

    def create_privately(self) -> None:
        """Deliveries hold private repositories' text. SQLite gives its side files the main file's mode."""
        if self.file and not self.file.exists():
            os.close(os.open(self.file, os.O_CREAT, 0o600))

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self.engine.begin() as connection:
            if self.is_sqlite:
                # A transaction that starts as a reader fails at once, rather than wait, when it first writes.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def change(self, statement: Executable) -> int:
        """Runs one statement as a transaction, and counts the rows that it changed."""
        with self.write() as connection:
            return connection.execute(statement).rowcount

    def rows(self, query: Executable, values: Mapping[str, Any] | None = None) -> Sequence[Row[Any]]:
        with self.engine.connect() as connection:
            return connection.execute(query, values).all()

    def value(self, query: Executable, values: Mapping[str, Any] | None = None) -> Any:
        with self.engine.connect() as connection:
            return connection.scalar(query, values)

    def lock(self, connection: Connection, name: str) -> None:
        """Until the transaction ends. SQLite has one writer at a time anyway."""
        if not self.is_sqlite:
            connection.execute(select(func.pg_advisory_xact_lock(zlib.crc32(name.encode(errors="replace")))))

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def put(self, table: Table, **values: object) -> None:
        """Inserts a row, or replaces the one with its primary key."""
        insert = self.insert(table).values(values)
        replacement = {name: insert.excluded[name] for name in values}
        self.change(insert.on_conflict_do_update(index_elements=table.primary_key, set_=replacement))


def describe(error: Exception) -> str:
    """The driver's own words on one line, without the statement."""
    return redact(" ".join(str(error.orig if isinstance(error, DBAPIError) else error).split()))


def target_values(target: Target) -> dict[str, Any]:
    return {**msgspec.structs.asdict(target), "number": target.number or 0}


def is_about(table: Table, target: Target) -> ColumnElement[bool]:
    return and_(table.c.repository == target.repository, table.c.number == (target.number or 0))


def as_record(shape: type[Record], row: Row[Any], **decoded: object) -> Record:
    values = {**row._asdict(), **decoded}
    if "installation_id" in values:
        values["target"] = Target(row.installation_id, row.repository, row.number or None)
    return shape(**{name: values[name] for name in shape.__struct_fields__})


def pack(record: msgspec.Struct) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(record), level=1)


def unpack(packed: bytes, shape: type[Record]) -> Record | None:
    """None if another version of kernelgate wrote it in another shape."""
    try:
        return msgspec.msgpack.decode(zlib.decompress(packed), type=shape)
    except msgspec.ValidationError:
        return None


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    for pragma in _SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _prepare_postgres(connection: Any, _: object) -> None:
    # A machine that vanishes inside a transaction must not keep its locks.
    connection.execute("SET idle_in_transaction_session_timeout = '60s'")
    connection.commit()
