"""How much faster two workers, of one process each, clear a backlog than one.

With an instant GitHub the work is all computing, so cores are the limit. With a delay on each request, as
the real one has, a lock of ours would show as a ratio under 2.
"""

import time

import psutil

from benchmarks.service.deployment import Deployment, Figure, kernel_change

PULLS = 60


def measure(backend, folder):
    for delay in (0, 0.1):
        (one, _), (two, busy) = (_clear(backend, folder / f"{delay}-{n}", n, delay) for n in (1, 2))
        yield Figure(
            f"{PULLS} pull requests of one repository, GitHub {delay * 1000:.0f} ms away: "
            f"one worker {one:.1f} s, two {two:.1f} s, {one / two:.2f} times as fast, "
            f"with {psutil.cpu_count()} cores {busy:.0f}% busy"
        )


def _clear(backend, folder, workers, delay):
    with Deployment(backend, folder, concurrency=1, smoke_concurrency=0) as deployment:
        deployment.start_workers(workers)
        github, [repo] = deployment.github, deployment.repos(1)
        github.observers.append(lambda _: time.sleep(delay))
        for first, count in ((0, 4), (4, PULLS)):  # The first batch warms the workers.
            with github.hooks.paused():
                pulls = [repo.open_pull(kernel_change(n, faulty=n % 2)) for n in range(first, first + count)]
            psutil.cpu_percent()
            started = time.monotonic()
            deployment.service.settle()
        assert all(pull.check()["status"] == "completed" for pull in pulls)
        return time.monotonic() - started, psutil.cpu_percent()
