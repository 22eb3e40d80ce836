import json
import secrets
import time

import pytest
from git import GitCommandError
from github import GithubException
from sqlalchemy.exc import OperationalError

from kernelgate_bot.doorbell import Doorbell, celery_app
from kernelgate_bot.store.records import Delivery, Target
from kernelgate_config.errors import KernelgateError
from kernelgate_config.settings import Settings
from kernelgate_workers.jobs import Defer, Job, Retry, Route
from kernelgate_workers.queue import lease_keeper
from kernelgate_workers.queue.catalog import Catalog
from kernelgate_workers.queue.runner import Runner
from kernelgate_workers.queue.sweeper import Sweeper
from tests.support.queue import claim, job
from tests.support.service import wait_for

TARGET = Target(1, "example/one", 1)


class Bench:
    """A runner with one kind of job, whose attempts each take the next step: raise it, or call it."""

    def __init__(self, store, *steps, routes=(), **settings):
        self.store, self.steps, self.notices = store, list(steps), []
        self.kind = Job("test", int, self._run, key=lambda _: "", on_dead=self._tell)
        quick = {"allowed_accounts": "Example", "retry_seconds": 0.001, "max_attempts": 3, "drain_seconds": 0}
        chosen = Settings(**quick | settings)
        parts = chosen, store, Catalog({"test": self.kind}, routes), Doorbell(celery_app(chosen), store)
        self.runner, self.sweeper = Runner(*parts), Sweeper(*parts)

    def add(self, target=TARGET):
        return self.store.jobs.add([self.kind.request(target, 1)])[0]

    def run_once(self, target=TARGET):
        job_id = self.add(target)
        self.runner.work("main")
        return self.store.jobs.get(job_id)

    def run_out(self):
        job_id = self.add()
        wait_for(lambda: self.runner.work("main") or self.store.idle())
        return self.store.jobs.get(job_id)

    def _run(self, context, payload):
        step = self.steps.pop(0) if self.steps else lambda context: None
        if isinstance(step, BaseException):
            raise step
        step(context)

    def _tell(self, context, payload, cause):
        self._run(context, payload)
        self.notices.append(cause)


def hang(context):
    time.sleep(120)


def test_errors_that_can_pass_are_retried(any_store):
    bench = Bench(any_store, GithubException(502), OSError(28, "No space left on device"))
    ended = bench.run_out()
    assert (ended.state, ended.attempts, ended.error, bench.notices) == ("done", 3, "", [])


def test_a_head_that_is_amended_away_during_the_job_is_no_dead_letter(any_store):
    bench = Bench(any_store, GithubException(422, {"message": f"No commit found for SHA: {'a' * 40}"}))
    assert (bench.run_out().state, bench.notices) == ("done", [])


def test_the_back_off_doubles(any_store):
    bench = Bench(any_store, Retry("down"), retry_seconds=100, max_attempts=9)
    job_id = bench.add()
    for _ in range(2):
        any_store.leases.put_back(claim(any_store), 0, "", charged=True)
    bench.runner.work("main")
    third = any_store.jobs.get(job_id)
    assert third.started_at + 300 <= third.run_at <= time.time() + 400


def test_after_the_last_attempt_the_pull_request_is_told_even_if_the_outage_goes_on(any_store):
    bench = Bench(any_store, *[GithubException(503, {"message": "Unavailable"})] * 8)
    assert bench.run_out().state == "dead"
    assert bench.notices == ["GitHub answered 503 Unavailable (after 3 attempts)"]


@pytest.mark.parametrize("status", [403, 404])
def test_a_refusal_that_may_be_githubs_lag_gets_a_few_more_attempts(any_store, status):
    assert Bench(any_store, GithubException(status)).run_out().state == "done"
    ended = Bench(any_store, *[GithubException(status)] * 4, max_attempts=10).run_out()
    assert (ended.state, ended.attempts) == ("dead", 4)


@pytest.mark.parametrize(
    "error",
    [
        KeyError("/srv/private"),
        OSError(28, "No space left on device", "/srv/private"),
        OperationalError("SELECT 1", (), Exception("no connection to private.internal")),
        GitCommandError("git", 128, "cannot write /srv/private"),
    ],
)
def test_the_pull_request_is_not_told_of_the_operators_hosts_and_folders(any_store, error):
    bench = Bench(any_store, error, max_attempts=1)
    assert "private" in bench.run_out().error
    assert bench.notices == [f"an error in the App's server ({type(error).__name__})"]


@pytest.mark.parametrize("error", [GithubException(422), KernelgateError("ghs_" + "x" * 36)])
def test_an_error_that_cannot_pass_is_a_dead_letter_at_once(any_store, error):
    bench = Bench(any_store, error)
    ended = bench.run_out()
    assert (ended.state, ended.attempts, bench.notices) == ("dead", 1, [ended.error])
    assert "ghs_" not in ended.error


def test_a_notice_that_is_late_does_not_cover_a_good_result(any_store):
    bench = Bench(any_store, KernelgateError("no"), Defer(600, "later"))
    bench.run_once()
    assert (bench.run_out().state, bench.notices) == ("done", [])


def test_deferring_costs_no_attempt(any_store):
    ended = Bench(any_store, *[Defer(0, "later")] * 5).run_out()
    assert (ended.state, ended.attempts) == ("done", 1)


def test_a_rate_limit_holds_back_its_installation_and_no_worker(any_store):
    bench = Bench(
        any_store, GithubException(403, {"message": "secondary rate limit"}, {"retry-after": "600"})
    )
    targets = TARGET, Target(1, "example/two", 1), Target(2, "example/three", 1)
    ended = [bench.run_once(target) for target in targets]
    assert [(each.state, each.attempts) for each in ended] == [("waiting", 0), ("waiting", 0), ("done", 1)]


def test_an_account_that_is_not_allowed_costs_no_work(any_store):
    bench = Bench(any_store, hang)
    ended = bench.run_once(Target(1, "example-too/one", 1))
    assert (ended.state, bench.steps) == ("refused", [hang])
    assert "KERNELGATE_ALLOWED_ACCOUNTS" in ended.error


def test_a_job_that_kills_each_worker_ends_as_a_dead_letter_that_is_told(any_store):
    bench = Bench(any_store)
    job_id = bench.add()
    for _ in range(3):
        wait_for(lambda: claim(any_store, seconds=-1))
        bench.sweeper.sweep()
    bench.runner.work("main")
    assert any_store.jobs.get(job_id).state == "dead"
    assert bench.notices == ["its worker stopped answering (after 3 attempts)"]


def test_a_running_job_keeps_its_lease_and_stops_when_it_loses_it(any_store):
    def outlive_the_lease_then_lose_it(context):
        time.sleep(1.2)
        wait_for(lambda: not any_store.leases.expired())
        any_store.leases.put_back(context.job, 600, "taken away", charged=True)
        hang(context)

    ended = Bench(any_store, outlive_the_lease_then_lose_it, lease_seconds=1).run_once()
    assert (ended.state, ended.error) == ("waiting", "taken away")


def test_a_job_that_outlasts_the_drain_is_given_back_uncharged(any_store):
    bench = Bench(any_store, lambda context: (bench.runner.drain(), hang(context)))
    ended = bench.run_once()
    assert (ended.state, ended.attempts, ended.error) == ("waiting", 0, "the worker was stopped")


def test_a_job_that_hangs_is_given_up(any_store, monkeypatch):
    monkeypatch.setitem(lease_keeper.TIME_LIMIT_SECONDS, "main", 0)
    bench = Bench(any_store, hang)
    assert "did not end in" in bench.run_once().error


def test_a_job_of_a_newer_release_waits_for_a_worker_that_knows_it(any_store):
    [job_id] = any_store.jobs.add([job(kind="new")])
    Bench(any_store, retry_seconds=600).runner.work("main")
    assert any_store.jobs.get(job_id).state == "waiting"


@pytest.mark.parametrize("bad", [{}, {"name": "a/b", "n": 2**63}, {"name": secrets.token_hex(4000), "n": 1}])
def test_what_cannot_be_routed_is_a_dead_letter_and_the_next_delivery_is_handled(any_store, bad):
    route = Route(
        "push", dict, lambda event, _: [bench.kind.request(Target(1, event["name"], event["n"]), 1)]
    )
    bench = Bench(any_store, routes=[route])
    bodies = {"bad": bad, "good": {"name": "example/one", "n": 1}}
    any_store.deliveries.add(Delivery(name, "push", "", json.dumps(bodies[name]).encode()) for name in bodies)
    bench.runner.work("main")
    assert [any_store.deliveries.get(name).state for name in ("bad", "good")] == ["dead", "done"]
