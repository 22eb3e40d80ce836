import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """Keeps the tests away from the user's folders, git settings and service settings."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("KERNELGATE_", "GIT_")) or name in ("DATABASE_URL", "REDIS_URL", "PORT"):
                patch.delenv(name)
        patch.setenv("KERNELGATE_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("KERNELGATE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("ORT_DISABLE_TELEMETRY", "1")
        yield


@pytest.fixture
def github():
    from kernelgate_cli.standin.github import GitHub

    with GitHub() as stand_in:
        yield stand_in


@pytest.fixture(scope="session")
def shared_service(private_environment, tmp_path_factory):
    from tests.support.service import Service

    with Service(tmp_path_factory.mktemp("service")) as running:
        yield running


@pytest.fixture
def service(shared_service):
    """One server and worker for all tests. Each test makes a repository of its own."""
    yield shared_service
    shared_service.github.clear_faults()


@pytest.fixture(scope="session")
def postgres():
    from tests.support.servers import Postgres

    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.full)])
def any_store(request, tmp_path):
    """An empty store, on each kind of database."""
    from kernelgate_bot.store import Store

    on_disk = request.param == "sqlite"
    url = (
        f"sqlite:///{tmp_path / 'store.db'}"
        if on_disk
        else request.getfixturevalue("postgres").new_database()
    )
    with Store.open(url) as store:
        store.migrate()
        yield store
