import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.service import Service, sample_change, wait_for

PROCFILE = Path(__file__).parents[2] / "Procfile"

pytestmark = pytest.mark.full


def honcho(service, process, folder):
    """Each process gets a home of its own, as it would on its own machine."""
    home = folder / process
    home.mkdir(exist_ok=True)
    shutil.copy(PROCFILE, home)
    environment = service.environment | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "KERNELGATE_HOME": str(home),
        "KERNELGATE_CACHE_DIR": str(home / "cache"),
        "KERNELGATE_HOST": "127.0.0.1",
    }
    with (home / "log").open("w") as log:
        command = [sys.executable, "-m", "honcho", "start", process]
        return subprocess.Popen(command, cwd=home, env=environment, stdout=log, stderr=log)


@pytest.mark.parametrize("process", ["web", "worker", "release"])
def test_each_process_refuses_to_start_without_a_shared_database(tmp_path, process):
    with Service(tmp_path, start=False) as service:
        assert honcho(service, process, tmp_path).wait() == 2
    assert "DATABASE_URL" in (tmp_path / process / "log").read_text()


def test_a_review_on_postgres_and_redis_through_the_loss_of_each(tmp_path):
    from tests.support.servers import Postgres, Redis

    with (
        Postgres() as postgres,
        Redis() as redis,
        Service(tmp_path, start=False, DATABASE_URL=postgres.new_database(), REDIS_URL=redis.url) as service,
    ):
        assert honcho(service, "release", tmp_path).wait() == 0
        running = [honcho(service, process, tmp_path) for process in ("web", "worker")]
        try:
            service.await_start()
            repo = service.sample_repo()
            first = repo.open_pull(sample_change())
            service.settle()

            redis.kill()
            second = repo.open_pull({"README.md": "More.\n"})
            service.github.hooks.drain()
            postgres.stop()
            lost = service.github.hooks.send("ping", {})
            service.github.hooks.drain()
            postgres.start()
            redis.start()
            wait_for(lambda: (second.check() or {}).get("conclusion"))
        finally:
            for process in running:
                process.terminate()
                process.wait()

        assert (first.check()["conclusion"], second.check()["conclusion"]) == ("failure", "success")
        assert [each.status_code for each in service.github.hooks.deliveries if each.guid == lost] == [503]
        assert not list(tmp_path.rglob("*.db"))
        assert not [log for log in tmp_path.glob("*/log") if "-password" in log.read_text()]
