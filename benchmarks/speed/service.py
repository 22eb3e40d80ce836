"""The service on today's tree: webhooks, slash commands and the dashboard, against the GitHub stand-in."""

import time

import requests
from flask import request

from benchmarks.conformance.outcome import clone
from benchmarks.service.deployment import Deployment
from benchmarks.speed.commands import RUNS
from benchmarks.speed.scratch import Scratch
from benchmarks.speed.timing import TODAY, Timing

_TOKEN = "a-token-for-the-benchmark-only"
_BRANCH = "release"
_COMMANDS = (
    "help",
    "explain version-gap",
    "recheck",
    "accept on purpose",
    "run ci [all]",
    "update-hashes",
    "smoke",
    f"backport {_BRANCH}",
)
_PAGES = ("", "/reviews/1", "/kernels", "/kernels?q=conv", "/operator?domain=ai.onnx&op=Conv")
_FAULTY = "onnxruntime/core/providers/cuda/tensor/gather.cc"


def service(folder):
    scratch = Scratch(folder / "today", clone("ORT_REPO"))
    changes = scratch.one_file_changes(TODAY, ("onnxruntime/co",), b"KernelDefBuilder")
    present = scratch.git("ls-tree", "-r", "--name-only", TODAY).decode().split("\n")
    paths = list(dict.fromkeys(path for _, path in changes if path in present))[: RUNS + 3]
    with Deployment("embedded", folder, dashboard_token=_TOKEN) as deployment:
        deployment.start_workers(1)
        repo = deployment.github.create_repo(source=clone("ORT_REPO"))
        with deployment.github.hooks.dropped():
            for branch in ("main", _BRANCH):
                repo.move(branch, scratch.git("rev-parse", TODAY).decode().strip(), "maintainer")
        watch = _Watch(deployment)

        def edit(path, old=b"", new=b""):
            return {path: b"// %d\n%b" % (time.time_ns(), scratch.read(TODAY, path).replace(old, new))}

        seconds = [watch.until_checked(lambda path=path: repo.open_pull(edit(path))) for path in paths]
        yield Timing("today", "first review of an installation, fetch included", seconds[:1], 15, 10)
        yield Timing("today", "webhook to finished check run, one file", seconds[3:], 1.5, 1)

        pull = repo.open_pull(edit(_FAULTY, b'"Tind"', b'"Tin"'))
        deployment.service.settle()
        before = len(repo.requests())
        watch.until_checked(lambda: pull.push({"README.md": "No finding changes."}))
        calls = [each for each in repo.requests()[before:] if ".git/" not in each.path]
        yield f"GitHub requests for a push that changes no finding: {len(calls)} (at most 8, aim 5)"

        repo.add_workflow_run(pull.head_sha, "CI", {"linux": "failure"})
        for command in _COMMANDS:
            if command.startswith("backport"):
                pull.merge()
                deployment.service.settle()
            seconds = watch.until_idle(lambda text=command: pull.comment("maintainer", f"/kernelgate {text}"))
            yield Timing("today", f"`/kernelgate {command}`", [seconds])
        for page in _PAGES:
            yield Timing("today", f"`/dashboard{page}`", [_get(deployment, page) for _ in range(RUNS)])


class _Watch:
    """Times from the moment that a webhook is sent, so that making the change is left out."""

    def __init__(self, deployment):
        self._deployment = deployment
        self._finished = []
        deployment.github.observers.append(self._note)

    def until_checked(self, act):
        self._finished.clear()
        sent = self._send(act)
        return self._finished[0] - sent

    def until_idle(self, act):
        sent = self._send(act)
        return time.time() - sent

    def _send(self, act):
        with self._deployment.github.hooks.paused() as held:
            act()
        self._deployment.service.settle()
        return held[-1].sent_at

    def _note(self, _):
        body = request.get_json(silent=True) or {}
        if "/check-runs" in request.path and body.get("conclusion") and "/" not in body.get("name", ""):
            self._finished.append(time.time())


def _get(deployment, page):
    answer = requests.get(f"{deployment.service.url}/dashboard{page}", auth=("", _TOKEN), timeout=60)
    answer.raise_for_status()
    return answer.elapsed.total_seconds()
