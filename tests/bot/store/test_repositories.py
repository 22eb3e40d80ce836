from kernelgate_bot.store.records import OpenPull, Target

OLD, NEW = Target(1, "old/name", 7), Target(2, "new/name", 7)


def accept(store, target, *fingerprints):
    store.acceptances.add(target, fingerprints, user="maintainer", reason=target.repository, head_sha="a")


def reasons(store, target):
    return {name: each.reason for name, each in store.acceptances.of(target).items()}


def test_every_record_follows_a_transfer(any_store):
    accept(any_store, OLD, "a")
    any_store.pulls.put(OpenPull(OLD, "main", "a", True))
    any_store.pulls.set_state(OLD, "base", "b")
    any_store.audit.record(OLD, actor="maintainer", action="accept")
    any_store.reviews.add(OLD, head_sha="a", base_sha="b", title="", verdict="pass", report=None, timings={})
    assert [any_store.repositories.follow(5, place) for place in (OLD, NEW, NEW)] == [False, True, False]
    assert (reasons(any_store, OLD), reasons(any_store, NEW)) == ({}, {"a": "old/name"})
    assert [pull.target for pull in any_store.pulls.on_base("new/name", "main")] == [NEW]
    assert any_store.pulls.state(NEW, "base", str) == "b"
    assert len(any_store.audit.listed("new/name")) == 1
    assert any_store.reviews.latest(NEW).verdict == "pass"


def test_two_repositories_swap_their_names(any_store):
    for number, place in enumerate((OLD, NEW)):
        any_store.repositories.follow(number, place)
        accept(any_store, place, "a")
    any_store.repositories.follow(0, NEW)
    assert reasons(any_store, OLD) == {}
    any_store.repositories.follow(1, OLD, former_name="new/name")
    assert (reasons(any_store, OLD), reasons(any_store, NEW)) == ({"a": "new/name"}, {"a": "old/name"})


def test_what_a_running_job_left_under_the_former_name_is_merged_in(any_store):
    any_store.repositories.follow(5, NEW)
    accept(any_store, NEW, "a")
    accept(any_store, OLD, "a", "b")
    any_store.repositories.follow(5, NEW, former_name="old/name")
    assert reasons(any_store, NEW) == {"a": "new/name", "b": "old/name"}
