"""The service: webhooks, slash commands, the dashboard and `admin`, against the GitHub stand-in."""

import time
from collections import defaultdict
from functools import partial

import requests
from flask import request

from benchmarks.service.deployment import Deployment
from benchmarks.speed.timing import CLOSE_RUNS, FEW_RUNS, RUNS, Timing, in_turn_with_unit, timed
from kernelgate_cli.demo.local_service import KERNELGATE
from kernelgate_cli.service.ports import is_listening
from kernelgate_cli.standin.loopback import HOST
from kernelgate_config.folders import home_folder
from tests.support.service import wait_for

_TOKEN = "a-token-for-the-benchmark-only"
_COMMANDS = (
    "help",
    "explain version-gap",
    "recheck",
    "accept on purpose",
    "run ci [all]",
    "update-hashes",
    "smoke",
)
_ADMIN = ("audit", "deliveries", "doctor", "installations", "jobs", "migrate", "prune", "runtimes list")


def service(subject):
    """Each round has a new service: its first review is a first, and one person's commands are limited."""
    seconds = defaultdict(list)
    for number in range(FEW_RUNS):
        with _deployment(subject.cache.with_name(f"service{number}")) as deployment:
            repo, watch = _install(deployment, subject), _Watch(deployment)
            opened = (partial(repo.open_pull, subject.files()) for _ in range(1 + CLOSE_RUNS))
            seconds["first review of an installation, fetch included"].append(
                watch.until_checked(next(opened))
            )
            pull = repo.open_pull(subject.files(subject.fault))
            deployment.service.settle()
            if number == 0:
                reviews = map(watch.until_checked, opened)
                yield in_turn_with_unit(subject.name, "webhook to finished check run, one file", reviews)
                yield f"{subject.name}: {_requests_for_a_push(pull, watch)}"
                yield from _pages(subject, deployment, repo)
            for command, taken in _slash_commands(deployment, pull, watch):
                seconds[f"`/kernelgate {command}`"].append(taken)
    yield from (Timing(subject.name, work, each) for work, each in seconds.items())


def operating(folder):
    with _deployment(folder) as deployment:
        for command in _ADMIN:
            yield Timing("", f"`admin {command}`", _admin(deployment, *command.split()))
        for work, name in (
            ("`serve`, until it listens", "web"),
            ("`worker`, until it takes jobs", "worker-0"),
        ):
            yield Timing("", work, [_restart(deployment, name) for _ in range(FEW_RUNS)])


def _deployment(folder):
    """With this machine's runtimes, so that installing one is not timed."""
    (folder / "home").mkdir(parents=True)
    (home_folder() / "runtimes").mkdir(parents=True, exist_ok=True)
    (folder / "home/runtimes").symlink_to(home_folder() / "runtimes")
    deployment = Deployment("embedded", folder, dashboard_token=_TOKEN)
    deployment.start_workers(1)
    return deployment


def _install(deployment, subject):
    repo = deployment.github.create_repo(source=subject.scratch.folder)
    with deployment.github.hooks.dropped():
        for branch in ("main", "release"):
            repo.move(branch, subject.base, "maintainer")
    return repo


def _requests_for_a_push(pull, watch):
    before = len(pull.repo.requests())
    watch.until_checked(partial(pull.push, {"README.md": "No finding changes."}))
    calls = [each for each in pull.repo.requests()[before:] if ".git/" not in each.path]
    return f"GitHub requests for a push that changes no finding: {len(calls)} (at most 8, aim 5)"


def _slash_commands(deployment, pull, watch):
    """Each until all that it sets off has ended."""
    pull.repo.add_workflow_run(pull.head_sha, "CI", {"linux": "failure"})
    for command in (*_COMMANDS, "backport release"):
        if command not in _COMMANDS:
            pull.merge()
            deployment.service.settle()
        yield command, watch.until_idle(partial(pull.comment, "maintainer", f"/kernelgate {command}"))
        asked = [each for each in pull.comments() if each["body"].startswith("/kernelgate")][-1]
        if "EYES" not in map(str.upper, pull.reactions(asked)):
            raise RuntimeError(f"{command} was not taken up: {pull.comments()[-1]['body']}")


def _pages(subject, deployment, repo):
    for page in ("", "/reviews/1", "/kernels", "/kernels?q=conv", f"/operator?{subject.operator}"):
        work = f"`/dashboard{page.removesuffix(f'?{subject.operator}')}`"
        yield Timing(subject.name, work, [_get(deployment, page) for _ in range(RUNS)])
    dry_run = ("review", "--dry-run", repo.full_name, "1")
    yield Timing(subject.name, "`admin review --dry-run`", _admin(deployment, *dry_run))


def _admin(deployment, *arguments):
    command = [*KERNELGATE, "admin", *arguments]
    return [timed(command, deployment.service.environment, statuses=(0, 1)) for _ in range(FEW_RUNS)]


def _restart(deployment, name):
    deployment.kill(name)
    wait_for(lambda: name != "web" or not is_listening(HOST, int(deployment.service.environment["PORT"])))
    started = time.perf_counter()
    deployment.start(name)
    deployment.await_start(name)
    return time.perf_counter() - started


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
