"""From webhook to finished check run on ONNX Runtime: `ORT_REPO=CLONE python -m benchmarks.worker`.

The real server and one worker run against the GitHub stand-in, which shares the machine with them.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from flask import request

from kernelgate_cli.demo.local_service import LocalService
from kernelgate_cli.standin.github import GitHub
from tests.support.pull_requests import api_requests, policy

REVISION = "cc8e901ecc"
SOURCES = ("onnxruntime/core", "onnxruntime/contrib_ops", "orttraining/orttraining/training_ops", "include")
CONSTRAINT = '.TypeConstraint("T",'
PULLS = 20


def grep(clone, *arguments):
    return subprocess.check_output(["git", "-C", clone, "grep", "--threads=1", "-F", *arguments], text=True)


def unit_seconds(clone):
    started = time.perf_counter()
    grep(clone, "-c", "KernelDefBuilder", REVISION, "--", *SOURCES)
    return time.perf_counter() - started


class Bench:
    def __init__(self, service, clone):
        self.service, self.finished = service, []
        service.github.observers.append(self._note_finish)
        self.repo = service.github.create_repo(source=Path(clone))
        self.repo.commit(policy(), parent=self.repo.git.find(REVISION))

    def change(self, path, faulty):
        """A file that no cache has seen."""
        source = self.repo.read("main", path).decode()
        if faulty:
            source = source.replace(CONSTRAINT, '.TypeConstraint("Wrong",', 1)
        return {path: f"// {time.time()}\n{source}"}

    def timed(self, act, files):
        """The seconds to the finished check, those of each step, and the API requests."""
        with self.service.github.hooks.paused() as held:
            act(files)
        self.finished.clear()
        before = len(api_requests(self.repo))
        self.service.settle()
        [review] = self.service.store.reviews.recent(1)
        assert review.verdict != "incomplete", review
        return self.finished[0] - held[-1].sent_at, review.timings, len(api_requests(self.repo)) - before

    def _note_finish(self, _):
        if "/check-runs" in request.path and b'"conclusion"' in request.get_data():
            self.finished.append(time.time())


def describe(name, runs, unit):
    seconds = [each[0] for each in runs]
    median = statistics.median(seconds)
    steps = ", ".join(f"{s} {statistics.median(each[1][s] for each in runs):.2f}" for s in runs[0][1])
    print(
        f"{name}: median {median:.2f} s = {median / unit:.1f} B, worst {max(seconds):.2f} s of {len(runs)} "
        f"({steps}); at most {max(each[2] for each in runs)} API requests"
    )


def measure(clone, service):
    bench = Bench(service, clone)
    service.settle()
    found = grep(clone, "-l", CONSTRAINT, REVISION, "--", "onnxruntime/core/providers/c*.cc").split()
    paths = random.Random(0).sample([line.partition(":")[2] for line in found], PULLS + 1)
    first = bench.timed(bench.repo.open_pull, bench.change(paths[0], faulty=True))
    opened, pushed, units = [], [], []
    for number, path in enumerate(paths[1:], 2):
        faulty = number % 2
        opened.append(bench.timed(bench.repo.open_pull, bench.change(path, faulty)))
        pushed.append(bench.timed(bench.repo.pulls[number].push, bench.change(path, faulty)))
        units.append(unit_seconds(clone))
    unit = statistics.median(units)
    print(f"B = {unit:.2f} s")
    describe("first review of an installation, fetch included", [first], unit)
    describe("a new pull request that edits one file", opened, unit)
    describe("a push that changes no finding", pushed, unit)


def main():
    clone = os.environ.get("ORT_REPO") or sys.exit("ORT_REPO must name a clone of ONNX Runtime")
    with tempfile.TemporaryDirectory() as folder, GitHub() as github:
        github.creations_a_minute = 10**6
        service = LocalService(github, Path(folder), {})
        service.patience_seconds = 600
        try:
            service.launch()
            service.await_start()
            measure(clone, service)
        finally:
            service.close()


if __name__ == "__main__":
    main()
