"""The database on a small file system that is filled and then freed. bubblewrap provides the file system."""

import json
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from benchmarks.service.deployment import Deployment, Figure, kernel_change
from tests.support.queue import post
from tests.support.service import wait_for

_DISK_BYTES = 200 << 20


def measure(backend, folder):
    with tempfile.TemporaryDirectory() as disk:  # Not in `folder`, where Postgres's user cannot look.
        small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", str(_DISK_BYTES), "--tmpfs", disk]
        inside = subprocess.check_output([*small_disk, sys.executable, "-m", __name__, backend, folder, disk])
    yield Figure(*json.loads(inside))


def _fill_and_free(backend, folder, disk):
    with Deployment(backend, folder, disk, recovery_seconds=2, lease_seconds=5) as deployment:
        deployment.start_workers(1)
        service, [repo], answers = deployment.service, deployment.repos(1), {}
        repo.open_pull(kernel_change(0))
        service.settle()
        with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(1 << 16))
        while list(answers.values()).count(503) < 20:
            answer, name = post(service, json.dumps({"padding": list(range(4000))}).encode())
            answers[name] = answer.status_code
        pull = repo.open_pull(kernel_change(1, faulty=True))
        deployment.github.hooks.drain()
        (disk / "filler").unlink()
        wait_for(lambda: (pull.check() or {}).get("conclusion"))
        service.settle()
        acknowledged = [name for name, status in answers.items() if status == 202]
        lost = sum(deployment.store.deliveries.get(name) is None for name in acknowledged)
        statuses, after = sorted(set(answers.values())), post(service)[0].status_code
        conclusion = pull.check()["conclusion"]
        return Figure(
            f"while full: {statuses}, {lost} of {len(acknowledged)} acknowledged lost; "
            f"with room: {after}, and the pull request opened meanwhile ends as {conclusion}",
            set(statuses) <= {202, 503} and (lost, after, conclusion) == (0, 202, "failure"),
        )


if __name__ == "__main__":
    print(json.dumps(_fill_and_free(sys.argv[1], *map(Path, sys.argv[2:]))))
