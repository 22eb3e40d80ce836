"""The database is the truth: deliveries, jobs, reviews and the audit trail. Each call is one transaction."""

import time
from contextlib import nullcontext
from pathlib import Path
from typing import Self

from filelock import FileLock
from sqlalchemy import exists, inspect, or_, select, text
from sqlalchemy.exc import SQLAlchemyError

from kernelgate_bot.store import tables
from kernelgate_bot.store.audit import Acceptances, Audit
from kernelgate_bot.store.counters import Counters
from kernelgate_bot.store.database import Database, describe
from kernelgate_bot.store.deliveries import Deliveries
from kernelgate_bot.store.jobs import UNFINISHED, Jobs
from kernelgate_bot.store.leases import Leases
from kernelgate_bot.store.limits import Limits
from kernelgate_bot.store.pulls import Pulls
from kernelgate_bot.store.repositories import Repositories
from kernelgate_bot.store.reviews import Manifests, Reviews
from kernelgate_bot.store.workers import Marks, Workers
from kernelgate_config.errors import KernelgateError
from kernelgate_config.settings import Settings, create_home


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.counters = Counters(database)
        self.jobs = Jobs(database)
        self.leases = Leases(database, self.jobs, self.counters)
        self.deliveries = Deliveries(database, self.jobs, self.counters)
        self.workers = Workers(database)
        self.marks = Marks(database)
        self.limits = Limits(database)
        self.repositories = Repositories(database)
        self.reviews = Reviews(database, self.counters)
        self.manifests = Manifests(database)
        self.pulls = Pulls(database)
        self.acceptances = Acceptances(database)
        self.audit = Audit(database)

    @classmethod
    def open(cls, url: str) -> Self:
        return cls(Database(url))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.engine.dispose()

    def idle(self) -> bool:
        pending = exists().where(tables.deliveries.c.state == "pending")
        return not self.database.value(select(or_(pending, exists().where(UNFINISHED))))

    def check_writable(self) -> None:
        self.marks.set("last probed", time.time())

    def revision(self) -> str | None:
        """Of the schema. None for an empty database."""
        try:
            self.database.create_privately()
            with self.database.engine.connect() as connection:
                if not inspect(connection).has_table("alembic_version"):
                    return None
                revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
                return revision
        except (SQLAlchemyError, OSError) as error:
            raise KernelgateError(
                f"cannot open the database {self.database.name}: {describe(error)}"
            ) from None

    def migrate(self) -> str | None:
        """Returns the revision that it found. Safe from several processes at once."""
        # SQLite does not wait for its turn while a new file changes to WAL mode.
        try:
            with FileLock(f"{self.database.file}.lock") if self.database.file else nullcontext():
                if (found := self.revision()) != tables.REVISION:
                    self._upgrade()
                return found
        except OSError as error:
            raise KernelgateError(f"cannot open the database {self.database.name}: {error}") from None

    def _upgrade(self) -> None:
        from alembic import command, config, util

        setup = config.Config()
        setup.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
        try:
            with self.database.write() as connection:
                self.database.lock(connection, "migration")
                setup.attributes["connection"] = connection
                command.upgrade(setup, "head")
        except util.CommandError as error:
            raise KernelgateError(
                f"the database is of a newer kernelgate; upgrade this one ({error})"
            ) from None
        except SQLAlchemyError as error:
            raise KernelgateError(f"cannot migrate {self.database.name}: {describe(error)}") from None


def open_store(settings: Settings) -> Store:
    if settings.database_url:
        return Store.open(settings.database_url.get_secret_value())
    return Store.open(f"sqlite:///{create_home() / 'kernelgate.db'}")
