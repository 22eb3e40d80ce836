"""What the queue costs as it grows: a backlog of one review in each of up to 10,000 repositories."""

import itertools
import time

import requests
from sqlalchemy import insert, select, text

from benchmarks.service.deployment import Deployment, Figure, percentile
from kernelgate_bot.store.records import Target
from kernelgate_bot.store.tables import jobs
from kernelgate_workers.review.job import REVIEW
from kernelgate_workers.review.wanted import Wanted
from tests.support.queue import claim

_SAMPLES = 20


def measure(backend, folder):
    with Deployment(backend, folder) as deployment:
        store, made, numbers = deployment.store, 0, itertools.count(1)
        for repositories in (100, 1000, 10_000):
            # Copies of one job, since queueing each would take most of the run.
            first = store.jobs.add([REVIEW.request(Target(1, f"first-{made}/runtime", 1), Wanted())])[0]
            [row] = store.database.rows(select(jobs).where(jobs.c.id == first))
            model = {name: value for name, value in row._asdict().items() if name != "id"}
            names = [f"owner-{n}/runtime" for n in range(made + 1, repositories)]
            with store.database.write() as connection:
                connection.execute(
                    insert(jobs), [model | dict.fromkeys(("repository", "lane", "key"), n) for n in names]
                )
            made = repositories
            if deployment.postgres:  # Autovacuum does so within a minute.
                store.database.change(text("ANALYZE"))
            queueing = _median(
                lambda: store.jobs.add([REVIEW.request(Target(1, "a/b", next(numbers)), Wanted())])
            )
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
