"""Records go by a repository's name. Its id outlasts a rename or a transfer, and tells when to move them."""

from sqlalchemy import Connection, bindparam, delete, exists, insert, select, update

from kernelgate_bot.store import tables
from kernelgate_bot.store.database import Database
from kernelgate_bot.store.records import Target
from kernelgate_bot.store.tables import open_pulls, repositories

_BY_ID = select(*repositories.c["name", "installation_id"]).where(repositories.c.id == bindparam("id"))
# With the columns that tell one record of a repository from another.
_KEPT = {
    tables.acceptances: ("number", "fingerprint"),
    tables.audit: ("number", "once"),
    tables.manifests: (),
    tables.open_pulls: ("number",),
    tables.pull_states: ("number", "name"),
    tables.reviews: ("id",),
}


class Repositories:
    def __init__(self, database: Database) -> None:
        self._database = database

    def follow(self, repository_id: int, place: Target, former_name: str | None = None) -> bool:
        """Notes the repository's name and installation. True if that changed what is kept under the name."""
        name, installation_id = place.repository, place.installation_id
        noted = [tuple(row) for row in self._database.rows(_BY_ID, {"id": repository_id})]
        if noted == [(name, installation_id)] and former_name in (None, name):
            return False
        with self._database.write() as connection:
            self._database.lock(connection, "repositories")
            itself = delete(repositories).where(repositories.c.id == repository_id)
            former_names = set(connection.scalars(itself.returning(repositories.c.name)))
            # A job that was running during the rename may have left records under the name that it had.
            if former_name and _holder_of(connection, former_name) is None:
                former_names.add(former_name)
            former_names.discard(name)
            # A name that was freed and taken again must not bring another repository's acceptances.
            if (other := _holder_of(connection, name)) is not None:
                aside = f"{name}@{other}"
                connection.execute(update(repositories).where(repositories.c.id == other), {"name": aside})
                _move(connection, name, aside)
            for former in former_names:
                _move(connection, former, name)
            installed = {"installation_id": installation_id}
            connection.execute(insert(repositories), {"id": repository_id, "name": name, **installed})
            connection.execute(update(open_pulls).where(open_pulls.c.repository == name), installed)
        return bool(former_names) or other is not None


def _holder_of(connection: Connection, name: str) -> int | None:
    holder: int | None = connection.scalar(select(repositories.c.id).where(repositories.c.name == name))
    return holder


def _move(connection: Connection, former: str, name: str) -> None:
    """A record that both names have stays as the new name has it."""
    for table, key in _KEPT.items():
        there = table.alias()
        is_doubled = exists().where(there.c.repository == name, *(there.c[c] == table.c[c] for c in key))
        connection.execute(delete(table).where(table.c.repository == former, is_doubled))
        connection.execute(update(table).where(table.c.repository == former), {"repository": name})
