"""`GET /metrics`. All is read from the database, so any process gives the whole service's figures.

No label names a repository, an account or a person.
"""

from collections.abc import Iterator
from itertools import accumulate

from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from kernelgate_bot.store import Store
from kernelgate_bot.store.counters import BUCKET_SECONDS, Increments
from kernelgate_bot.store.records import QUEUES

_COUNTERS = (
    ("deliveries", "Deliveries that a worker has routed.", ["event"]),
    ("jobs", "Attempts at a job, by how they ended.", ["kind", "outcome"]),
    ("reviews", "Results that were published.", ["check", "verdict"]),
)
_HISTOGRAMS = (
    ("job_wait", "From when a job was ready to when it started.", "queue"),
    ("job_run", "How long an attempt took.", "kind"),
)


def metrics_pages(store: Store) -> Blueprint:
    pages = Blueprint("metrics", __name__)

    @pages.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(StoredMetrics(store)), content_type=CONTENT_TYPE_PLAIN_0_0_4)

    return pages


class StoredMetrics(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[Metric]:
        totals = self._store.counters.totals()
        yield from (_counter(totals, *counter) for counter in _COUNTERS)
        yield from (_histogram(totals, *histogram) for histogram in _HISTOGRAMS)
        yield from self._queues()
        yield GaugeMetricFamily(
            "kernelgate_deliveries_pending",
            "Deliveries that are stored, and that no worker has seen yet.",
            self._store.deliveries.count_pending(),
        )
        yield GaugeMetricFamily(
            "kernelgate_installations_paused",
            "Installations that wait for a rate limit to end.",
            len(self._store.leases.paused()),
        )

    def _queues(self) -> Iterator[Metric]:
        jobs = GaugeMetricFamily(
            "kernelgate_queue_jobs",
            "Jobs that are ready, deferred, running or dead.",
            labels=["queue", "state"],
        )
        oldest = GaugeMetricFamily(
            "kernelgate_queue_oldest_seconds", "How long the oldest ready job has waited.", labels=["queue"]
        )
        processes = GaugeMetricFamily(
            "kernelgate_worker_processes", "Processes that take jobs, on all machines.", labels=["queue"]
        )
        for depth in self._store.jobs.depths():
            for state in ("ready", "deferred", "running", "dead"):
                jobs.add_metric([depth.queue, state], getattr(depth, state))
            oldest.add_metric([depth.queue], depth.oldest_wait)
        workers = self._store.workers.alive()
        for queue in QUEUES:
            processes.add_metric([queue], sum(each.processes for each in workers if each.queue == queue))
        yield from (jobs, oldest, processes)


def _counter(totals: Increments, name: str, meaning: str, labels: list[str]) -> Metric:
    family = CounterMetricFamily(f"kernelgate_{name}", meaning, labels=labels)
    for (counted, label), total in sorted(totals.items()):
        if counted == name:
            family.add_metric(label.rsplit(" ", len(labels) - 1), total)
    return family


def _histogram(totals: Increments, name: str, meaning: str, label_name: str) -> Metric:
    family = HistogramMetricFamily(f"kernelgate_{name}_seconds", meaning, labels=[label_name])
    for (counted, label), seconds in sorted(totals.items()):
        if counted == f"{name}:sum":
            counts = accumulate(totals.get((f"{name}:{bound}", label), 0) for bound in BUCKET_SECONDS)
            bounds = map(floatToGoString, BUCKET_SECONDS)
            family.add_metric([label], list(zip(bounds, counts, strict=True)), seconds)
    return family
