from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from kernelgate_bot.store import Store, tables
from kernelgate_bot.store.records import Target
from kernelgate_config.errors import KernelgateError
from kernelgate_config.policy import Policy


def test_the_migrations_make_the_schema_that_the_code_uses(any_store):
    assert any_store.revision() == tables.REVISION
    with any_store.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_a_database_of_the_first_schema_keeps_its_records(any_store):
    target = Target(1, "example/one", 1)
    any_store.acceptances.add(target, ["a"], user="maintainer", reason="why", head_sha="b")
    any_store.database.change(text("DROP TABLE repositories"))
    any_store.database.change(text("UPDATE alembic_version SET version_num = '0001'"))
    assert any_store.migrate() == "0001"
    any_store.repositories.follow(5, target)
    assert list(any_store.acceptances.of(target)) == ["a"]


def test_a_state_that_another_release_wrote_in_another_shape_is_absent(any_store):
    target = Target(1, "example/one", 1)
    any_store.pulls.set_state(target, "policy", {"an-option-that-was-removed": True})
    assert any_store.pulls.state(target, "policy", Policy) is None


def test_a_database_of_a_newer_release_is_refused(any_store):
    any_store.database.change(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(KernelgateError, match="newer kernelgate"):
        any_store.migrate()


def test_sqlite_is_private_and_commits_reach_the_disk_however_many_migrate_at_once(tmp_path):
    def migrate(_):
        with Store.open(f"sqlite:///{tmp_path / 'a.db'}") as store:
            return store.migrate(), store.database.value(text("PRAGMA synchronous"))

    with ThreadPoolExecutor(3) as pool:
        found, synchronous = zip(*pool.map(migrate, range(3)), strict=True)
    assert found.count(None) == 1
    assert set(synchronous) == {2}, "FULL"
    assert (tmp_path / "a.db").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("url", ["nonsense", "mysql://host/name", "sqlite://", "sqlite:///:memory:"])
def test_a_database_that_cannot_hold_the_truth_is_refused(url):
    with pytest.raises(KernelgateError, match="DATABASE_URL"):
        Store.open(url)


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    file = tmp_path / "a.db"
    file.write_text("someone's notes " * 100)
    with (
        Store.open(f"sqlite:///{file}") as store,
        pytest.raises(KernelgateError, match=r"a\.db.*not a database"),
    ):
        store.migrate()
    assert file.read_text() == "someone's notes " * 100
