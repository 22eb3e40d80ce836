import time
from concurrent.futures import ThreadPoolExecutor

from tests.support.queue import claim, job


def run_all(store):
    order = []
    while taken := claim(store):
        order.append(taken)
        store.leases.finish(taken, "done")
    return order


def test_a_pull_request_is_handled_by_one_worker_at_a_time_oldest_first(any_store):
    first, second, other = any_store.jobs.add([job(), job(), job(number=2)])
    running = claim(any_store)
    assert (running.id, claim(any_store).id, claim(any_store)) == (first, other, None)
    any_store.leases.finish(running, "done")
    assert claim(any_store).id == second


def test_racing_workers_run_each_job_once_and_never_two_of_a_lane(any_store):
    ids = any_store.jobs.add([job(number=1 + n % 3) for n in range(30)])
    in_hand, ran = set(), []

    def work(_):
        while not any_store.idle():
            if taken := claim(any_store):
                ran.append((taken.id, taken.lane in in_hand))
                in_hand.add(taken.lane)
                time.sleep(0.002)
                in_hand.discard(taken.lane)
                any_store.leases.finish(taken, "done")
            time.sleep(0.001)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert sorted(ran) == [(job_id, False) for job_id in ids]


def test_a_busy_repository_does_not_starve_a_quiet_one(any_store):
    any_store.jobs.add([job("example/busy", number) for number in range(1, 20)])
    any_store.jobs.add([job("example/quiet")])
    assert [each.target.repository for each in run_all(any_store)].index("example/quiet") == 1


def test_each_queue_has_its_own_jobs(any_store):
    [slow] = any_store.jobs.add([job(queue="smoke")])
    assert claim(any_store, "main") is None
    assert claim(any_store, "smoke").id == slow


def test_a_waiting_job_takes_in_requests_with_its_key(any_store):
    any_store.jobs.add([job(key="k", payload=b"%d" % n, merge=bytes.__add__) for n in range(4)])
    assert [each.payload for each in run_all(any_store)] == [b"0123"]


def test_only_a_burst_waits_to_settle(any_store):
    any_store.jobs.add([job(key="k", settle_seconds=20)])
    any_store.leases.finish(running := claim(any_store), "done")
    any_store.jobs.add([job(key="k", settle_seconds=20)] * 2)
    assert running and claim(any_store) is None


def test_a_job_that_is_put_back_gives_way_to_a_newer_twin_and_loses_no_payload(any_store):
    any_store.jobs.add([job(key="k", payload=b"old ")])
    running = claim(any_store)
    any_store.jobs.add([job(key="k", payload=b"new")])
    any_store.leases.put_back(running, 0, "502", charged=True, merge=bytes.__add__)
    assert [each.payload for each in run_all(any_store)] == [b"old new"]


def test_a_job_that_is_put_off_does_not_block_its_lane(any_store):
    _, now = any_store.jobs.add([job(delay=600), job()])
    assert [each.id for each in run_all(any_store)] == [now]
    assert not any_store.idle()


def test_a_worker_that_lost_its_lease_can_change_nothing(any_store):
    any_store.jobs.add([job()])
    lost = claim(any_store, seconds=-1)
    [expired] = any_store.leases.expired()
    any_store.leases.put_back(expired, 0, "silent", charged=True)
    assert claim(any_store).attempts == 2
    assert not any_store.leases.renew(lost, 60)
    assert not any_store.leases.finish(lost, "done")
    assert not any_store.leases.put_back(lost, 0, "", charged=True)
    assert any_store.jobs.get(lost.id).state == "running"


def test_a_rate_limit_pauses_one_installation_and_the_longer_pause_stands(any_store):
    _, other = any_store.jobs.add([job(installation=1), job("other/one", installation=2)])
    any_store.leases.pause(1, 600)
    any_store.leases.pause(1, -1)
    assert [each.id for each in run_all(any_store)] == [other]
    assert (any_store.jobs.depths()[0].ready, any_store.jobs.depths()[0].deferred) == (0, 1)


def test_a_process_is_idle_until_as_many_jobs_run_as_there_are_live_processes(any_store):
    any_store.workers.beat("gone", "main", 5, -1)
    assert not any_store.workers.has_idle("main")
    any_store.workers.beat("here", "main", 1, 60)
    assert any_store.workers.has_idle("main")
    any_store.jobs.add([job()])
    claim(any_store)
    assert not any_store.workers.has_idle("main")


def test_one_worker_gets_each_turn_at_a_chore(any_store):
    assert [any_store.marks.take_turn("chore", seconds) for seconds in (60, 60, 0)] == [True, False, True]


def test_a_limit_counts_a_repeated_job_once(any_store):
    waits = [any_store.limits.take("user", 2, 600, once) for once in "aabcb"]
    assert [wait > 0 for wait in waits] == [False, False, False, True, False]
