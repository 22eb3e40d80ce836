import time

import pytest

from kernelgate_bot.store.deliveries import Routed
from kernelgate_bot.store.records import Delivery, OpenPull, Target
from kernelgate_bot.store.retention import prune_rows
from tests.support.queue import claim, deliver, job


def states(store):
    return {delivery.id: delivery.state for delivery in store.deliveries.listed()}


@pytest.mark.parametrize(("ending", "state"), [("done", "done"), ("dead", "dead"), ("refused", "ignored")])
def test_the_state_of_deliveries_follows_the_job_that_they_share(any_store, ending, state):
    deliver(any_store, "a", job(key="k"))
    deliver(any_store, "b", job(key="k"))
    assert states(any_store) == {"a": "queued", "b": "queued"}
    any_store.leases.finish(claim(any_store), ending, "why")
    assert states(any_store) == {"a": state, "b": state}
    assert any_store.deliveries.get("a").error == "why"


@pytest.mark.parametrize(("ending", "runs_again"), [("done", False), ("dead", True)])
def test_a_redelivery_runs_only_if_the_first_try_failed(any_store, ending, runs_again):
    deliver(any_store, "a", job())
    any_store.leases.finish(claim(any_store), ending)
    deliver(any_store, "a", job())
    assert bool(claim(any_store)) == runs_again
    assert not any_store.jobs.listed("dead")


def test_a_later_success_clears_a_dead_letter_of_the_same_key(any_store):
    for name, ending in (("a", "dead"), ("b", "done")):
        deliver(any_store, name, job(key="k"))
        any_store.leases.finish(claim(any_store), ending)
    assert states(any_store) == {"a": "done", "b": "done"}


def test_two_workers_that_route_one_delivery_make_one_job(any_store):
    deliver(any_store, "a", job())
    assert not any_store.deliveries.mark_routed([Routed("a", "pull_request", [job()])])
    assert len(any_store.jobs.listed()) == 1


def test_a_batch_may_repeat_an_id_and_hold_any_text(any_store):
    any_store.deliveries.add([Delivery("a", "push", "nul \0 half \ud800", b"\xff\0")] * 2)
    assert [delivery.body for delivery in any_store.deliveries.pending(10)] == [b"\xff\0"]


def test_pruning_keeps_what_is_unfinished_and_keeps_dead_letters_longer(any_store):
    for name in ("done", "dead"):
        deliver(any_store, name, job())
        any_store.leases.finish(claim(any_store), name)
    deliver(any_store, "ignored")
    deliver(any_store, "queued", job())
    any_store.deliveries.add([Delivery("pending", "push", "", b"{}")])
    later = time.time() + 1

    assert not any(prune_rows(any_store.database, 0, 0).values())
    prune_rows(any_store.database, later, 0)
    assert states(any_store).keys() == {"dead", "queued", "pending"}
    prune_rows(any_store.database, later, later)
    assert states(any_store).keys() == {"queued", "pending"}
    assert [each.state for each in any_store.jobs.listed()] == ["waiting"]


def test_pruning_keeps_the_audit_trail_and_what_is_known_of_open_pull_requests(any_store):
    still_open, closed = Target(1, "example/one", 1), Target(1, "example/one", 2)
    any_store.pulls.put(OpenPull(still_open, "main", "a" * 40, changes_kernels=True))
    for target in (still_open, closed):
        any_store.pulls.set_state(target, "note", 7)
        any_store.audit.record(target, actor="maintainer", action="accept")
    prune_rows(any_store.database, time.time() + 1, time.time() + 1)
    assert [any_store.pulls.state(target, "note", int) for target in (still_open, closed)] == [7, None]
    assert len(any_store.audit.listed()) == 2
