"""The memory of a worker over many reviews, and of the web server under bodies that are too large."""

import re
from contextlib import suppress
from pathlib import Path

import requests

from benchmarks.service.deployment import Deployment, Figure, kernel_change

REVIEWS, PULLS = 1000, 100
_MB = 1 << 20


def measure(backend, folder):
    with Deployment(backend, folder, concurrency=1, smoke_concurrency=0) as deployment:
        yield _large_bodies(deployment)
        deployment.start_workers(1)
        repos, pulls, sizes = deployment.repos(10), [], []
        for first in range(0, REVIEWS, PULLS):
            for n in range(PULLS):
                files = kernel_change(first + n, faulty=(n + first // PULLS) % 2)
                if first:
                    pulls[n].push(files)
                else:
                    pulls.append(repos[n % len(repos)].open_pull(files))
            deployment.service.settle()
            sizes.append({name: _resident(deployment.family(name)) for name in ("worker-0", "web")})
        reviews = len(deployment.store.reviews.recent(10 * REVIEWS))
        for name in sizes[0]:
            series = [size[name] for size in sizes]
            figures = " ".join(f"{sum(each.values()) / _MB:.0f}" for each in series)
            growth = sum(series[-1].values()) / sum(series[1].values())
            same_processes = series[-1].keys() == series[1].keys()
            text = f"{name} after each {PULLS} of {reviews} reviews, in MB: {figures}"
            yield Figure(text, growth < 1.05 and same_processes and reviews >= REVIEWS)


def _resident(processes):
    """The heap by process id. Private memory would also grow as a fork's shared pages are written to."""
    return {process.pid: (held := process.memory_info()).rss - held.shared for process in processes}


def _large_bodies(deployment):
    def peak():
        statuses = (Path(f"/proc/{process.pid}/status").read_text() for process in deployment.family("web"))
        return sum(int(re.search(r"VmHWM:\s+(\d+)", status)[1]) for status in statuses) / 1024

    url, refusals = f"{deployment.service.url}/webhook", set()
    requests.post(url, b"{}")
    before = peak()
    for body in (bytes(26 * _MB), iter([bytes(_MB)] * 26), iter([bytes(_MB)] * 2000)):
        with suppress(requests.ConnectionError):  # The server may hang up on a sender that goes on.
            refusals.add(requests.post(url, body).status_code)
    growth = peak() - before
    text = f"bodies of 26 MB and 2 GB, with and without a length: {refusals}, peak memory +{growth:.1f} MB"
    return Figure(text, refusals == {413} and growth < 10)
