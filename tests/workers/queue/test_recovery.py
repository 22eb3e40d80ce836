import time

import pytest

from kernelgate_bot.store.records import Delivery
from kernelgate_config.settings import load_settings
from kernelgate_workers.queue import recovery


@pytest.fixture
def recover(github, any_store, monkeypatch):
    for name, value in github.environment().items():
        monkeypatch.setenv(name, value)
    return lambda: recovery.recover(load_settings(), any_store)


def missed(github, count=1, hours_ago=0, status=0):
    with github.hooks.dropped():
        names = [github.hooks.send("ping", {}) for _ in range(count)]
    for delivery in github.hooks.deliveries[-count:]:
        delivery.sent_at, delivery.status_code = time.time() - hours_ago * 3600, status
    return names


def test_only_what_failed_and_is_not_stored_is_asked_for_oldest_first(github, any_store, recover):
    missed(github, hours_ago=80)
    older = missed(github, hours_ago=60, status=503)
    missed(github, 110, status=202)
    [answered_too_late] = missed(github)
    any_store.deliveries.add([Delivery(answered_too_late, "ping", "", b"{}")])
    newer = missed(github, status=401)
    assert recover() == older + newer


def arrive(github, store, names):
    """The attempts that were asked for succeed."""
    github.hooks.drain()
    for delivery in github.hooks.deliveries[-len(names) :]:
        delivery.status_code = 202
    store.deliveries.add(Delivery(name, "ping", "", b"{}") for name in names)


def test_a_long_outage_is_recovered_over_several_turns(github, any_store, recover, monkeypatch):
    monkeypatch.setattr(recovery, "_MOST_A_TURN", 2)
    names, asked = missed(github, 5, hours_ago=9), []
    while turn := recover():
        asked += turn
        arrive(github, any_store, turn)
    assert asked == names


def test_while_the_webhook_stays_broken_only_one_is_asked_for(github, any_store, recover):
    names = missed(github, 4, hours_ago=9)
    for expected in (names, names[-1:]):
        assert recover() == expected
        github.hooks.drain()
    arrive(github, any_store, names[-1:])
    assert recover() == names[:-1]


def test_a_turn_that_fails_leaves_the_deliveries_for_the_next(github, recover):
    names = missed(github, hours_ago=9)
    github.fail("POST /app/hook/deliveries")
    with pytest.raises(Exception, match="502"):
        recover()
    assert recover() == names
