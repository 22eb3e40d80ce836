"""What the queue costs as it grows: a backlog of one review in each of up to 10,000 repositories."""

import time

import requests
from sqlalchemy import text

from benchmarks.service.deployment import Deployment, Figure, percentile
from kernelgate_bot.store.records import Target
from kernelgate_workers.review.job import REVIEW
from kernelgate_workers.review.wanted import Wanted
from tests.support.queue import claim

_SAMPLES = 20


def measure(backend, folder):
    with Deployment(backend, folder) as deployment:
        store, made = deployment.store, 0
        for repositories in (100, 1000, 10_000):
            targets = [Target(n, f"owner-{n}/runtime", 1) for n in range(made, repositories)]
            started = time.monotonic()
            store.jobs.add(REVIEW.request(target, Wanted()) for target in targets)
            queueing, made = (time.monotonic() - started) / len(targets), repositories
            if deployment.postgres:  # Autovacuum does so within a minute.
                store.database.change(text("ANALYZE"))
            taking = _median(lambda: store.leases.finish(claim(store), "done"))
            scraping = _median(lambda: requests.get(f"{deployment.service.url}/metrics").raise_for_status())
            yield Figure(
                f"{repositories:,} repositories waiting: queue {queueing * 1000:.1f} ms, "
                f"claim and finish {taking * 1000:.1f} ms, /metrics {scraping * 1000:.0f} ms"
            )


def _median(action):
    seconds = []
    for _ in range(_SAMPLES):
        started = time.monotonic()
        action()
        seconds.append(time.monotonic() - started)
    return percentile(seconds, 0.5)
