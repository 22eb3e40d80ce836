"""From sending a pull request's webhook to GitHub having its finished check run, with a warm worker."""

import time

from flask import request

from benchmarks.service.deployment import Deployment, Figure, kernel_change, percentile

PULLS, WARM_UP = 30, 6


def measure(backend, folder):
    with Deployment(backend, folder) as deployment:
        deployment.start_workers(1)
        github, [repo], finished, seconds = deployment.github, deployment.repos(1), [], []

        def note_finish(_):
            if "/check-runs" in request.path and b'"conclusion"' in request.get_data():
                finished.append(time.time())

        github.observers.append(note_finish)
        for serial in range(WARM_UP + PULLS):
            finished.clear()
            with github.hooks.paused() as held:
                repo.open_pull(kernel_change(serial, faulty=serial % 2))
            deployment.service.settle()
            seconds.append(finished[0] - held[-1].sent_at)
        median, slowest = percentile(seconds[WARM_UP:], 0.5), max(seconds[WARM_UP:])
        yield Figure(
            f"webhook to check run: median {median:.2f} s, slowest {slowest:.2f} s of {PULLS}", median <= 0.6
        )
