"""Pushes, shuffled and duplicated, while processes are killed and GitHub fails. Then, what is wrong?"""

import random
import shutil
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from benchmarks.service.deployment import Deployment, Figure, kernel_change
from kernelgate_workers.publish.comments import key_of
from tests.support.service import wait_for

# The defaults' waits, shortened.
SETTINGS = {
    "lease_seconds": 6,
    "retry_seconds": 0.05,
    "recovery_seconds": 2,
    "github_timeout_seconds": 8,
    "max_attempts": 30,
}
_EVENTS_A_ROUND = 10
_WRITES = "(POST|PATCH|PUT) /(repos|graphql)"


class Chaos:
    def __init__(self, deployment, seed):
        self.deployment, self.github = deployment, deployment.github
        self.seed, self.random = seed, random.Random(seed)
        self.expected, self.tally = {}, Counter()

    def run(self, events, pulls):
        self.deployment.start_workers(2)
        repos, calm = self.deployment.repos(max(pulls // 10, 2), smoke=True), threading.Event()
        with ThreadPoolExecutor(1) as background:
            killing = background.submit(self._kill_until, calm)
            try:
                for first in range(0, events, _EVENTS_A_ROUND):
                    self._round(range(first, first + _EVENTS_A_ROUND), repos, pulls)
            finally:
                calm.set()
            killing.result()
        wait_for(lambda: not self._unstored(), 600)
        self.deployment.service.settle()
        return list(self._wrongs(repos))

    def _round(self, serials, repos, pulls):
        hooks, chance = self.github.hooks, self.random
        with hooks.paused() as held:
            for serial in serials:
                self._act(serial, repos, pulls)
            for earlier in chance.sample(hooks.deliveries, min(len(hooks.deliveries), 2)):
                hooks.redeliver(earlier.guid)
            held += chance.sample(held, 2)
            chance.shuffle(held)
        self.github.fail(
            chance.choice([_WRITES, "GET /repos", "git-upload-pack", "/app/"]), chance.choice([500, 502, 503])
        )
        self.github.lose_answer(_WRITES, seconds=chance.choice([0, 0, 0, 9]))
        self.github.rate_limit(chance.choice([_WRITES, "GET /repos"]), secondary=chance.random() < 0.5)
        # Kills and faults should meet work in progress, so the workers get some time to keep up.
        deadline = time.monotonic() + 3
        while time.monotonic() < deadline and not self.deployment.store.idle():
            time.sleep(0.1)

    def _act(self, serial, repos, pulls):
        chance = self.random
        faulty = chance.random() < 0.5
        if len(self.expected) < pulls:
            pull = chance.choice(repos).open_pull(kernel_change(serial, faulty), fork=chance.random() < 0.3)
        else:
            pull = chance.choice(list(self.expected))
            if chance.random() < 0.1:
                pull.comment("author", chance.choice(["/kernelgate recheck", "/kernelgate help"]))
                return
            pull.push(kernel_change(serial, faulty), amend=chance.random() < 0.3)
        self.expected[pull] = "failure" if faulty else "success"

    def _kill_until(self, calm):
        chance, victims = random.Random(self.seed), []
        while not calm.wait(chance.uniform(2, 5)):
            victims = victims or chance.sample(["web", "worker-0", "worker-1", "broker"], 4)
            victim = victims.pop()
            self.tally[victim.partition("-")[0]] += 1
            if victim != "broker":
                self.deployment.kill(victim)
                self.deployment.start(victim)
                self.deployment.await_start(victim)
            elif redis := self.deployment.redis:
                redis.kill()
                time.sleep(1)
                redis.start()
            else:
                shutil.rmtree(self.deployment.service.home / "doorbell", ignore_errors=True)

    def _unstored(self):
        stored = {delivery.id for delivery in self.deployment.store.deliveries.listed()}
        return {delivery.guid for delivery in list(self.github.hooks.deliveries)} - stored

    def _wrongs(self, repos):
        for pull, conclusion in self.expected.items():
            name, check = f"{pull.repo.name}#{pull.number}", pull.check() or {}
            if check.get("conclusion") != conclusion:
                yield f"{name} ends as {check.get('conclusion')}, not {conclusion}"
            shown = {
                "comment": [key_of(comment["body"]) for comment in pull.bot_comments()],
                "inline comment": [
                    (each["original_commit_id"], each["body"]) for each in pull.review_comments()
                ],
                "review": [(review["commit_id"], review["body"]) for review in pull.reviews()],
                "annotation": [str(annotation) for annotation in check.get("annotations", [])],
            }
            yield from (
                f"{name} has a duplicate {kind}" for kind, all_ in shown.items() if len(set(all_)) < len(all_)
            )
            blocks = any(review["state"] == "CHANGES_REQUESTED" for review in pull.reviews())
            if blocks != (conclusion == "failure") or not pull.bot_comments():
                yield f"{name} has a conversation that does not match its check"
        for repo in repos:
            pending = [run for run in repo.checks.runs.values() if run["status"] != "completed"]
            yield from (f"{repo.name} has a pending check on {run['head_sha']}" for run in pending)
        yield from (
            f"dead letter: {job.kind} {job.error}" for job in self.deployment.store.jobs.listed("dead")
        )


def measure(backend, folder, events=1000, pulls=100, seed=1):
    with Deployment(backend, folder, **SETTINGS) as deployment:
        chaos = Chaos(deployment, seed)
        wrongs, sent = chaos.run(events, pulls), deployment.github.hooks.deliveries
        outcomes = Counter()
        for (name, label), count in deployment.store.counters.totals().items():
            outcomes[label.split()[-1]] += int(count) if name == "jobs" else 0
        kills = ", ".join(f"{name} {count}" for name, count in sorted(chaos.tally.items()))
        missed = sum(delivery.status_code != 202 for delivery in sent)
        yield Figure(
            f"{events} events on {pulls} pull requests: "
            f"{len(sent)} deliveries, {missed} not answered; kills: {kills}"
        )
        yield Figure(
            f"jobs: {outcomes['done']} done, {outcomes['retried']} retried, {outcomes['deferred']} deferred"
        )
        yield Figure(f"{len(wrongs)} wrong, duplicate, pending or dead {wrongs[:10] or ''}", not wrongs)
