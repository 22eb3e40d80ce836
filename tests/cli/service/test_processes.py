import json
import resource

import psutil
import pytest
import requests

from tests.support.queue import post
from tests.support.service import Service, sample_change, wait_for

README = {"README.md": "More.\n"}


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        (["serve"], {}, "cannot listen"),
        (["serve", "--no-worker"], {"KERNELGATE_WEBHOOK_SECRET": ""}, "KERNELGATE_WEBHOOK_SECRET"),
        (["worker"], {"KERNELGATE_PRIVATE_KEY": "not a key"}, "not an RSA key"),
        (["worker", "--distributed"], {}, "DATABASE_URL"),
    ],
)
def test_what_could_never_work_is_refused_in_one_line(service, arguments, settings, message):
    result = service.run(*arguments, **settings)
    [line] = result.stderr.splitlines()
    assert result.returncode == 2 and message in line


def test_sigterm_lets_the_job_in_hand_end_and_starts_no_other(tmp_path):
    with Service(
        tmp_path, start=False, KERNELGATE_CONCURRENCY="1", KERNELGATE_DRAIN_SECONDS="100"
    ) as service:
        server = service.spawn("serve")
        service.await_start()
        repo = service.sample_repo()
        with service.github.hold("POST .*/check-runs") as gate:
            in_hand = repo.open_pull(README)
            gate.wait()
            waiting = repo.open_pull({"README.md": "Another commit."})
            service.github.hooks.drain()
            children = psutil.Process(server.pid).children(recursive=True)
            server.terminate()
            wait_for(lambda: not service.store.workers.alive())
            wait_for(lambda: len([child for child in children if not is_gone(child)]) == 1)
        assert server.wait() == 0
        assert (in_hand.check()["conclusion"], waiting.check()) == ("success", None)
        assert all(json.loads(line)["level"] == "info" for line in service.log().splitlines())


def test_it_comes_through_an_outage_and_the_death_of_its_processes_and_leaks_no_secret(tmp_path):
    settings = {
        "KERNELGATE_RECOVERY_SECONDS": "1",
        "KERNELGATE_LEASE_SECONDS": "3",
        "KERNELGATE_LOG_LEVEL": "debug",
    }
    with Service(tmp_path, start=False, **settings) as service:
        github, repo = service.github, service.sample_repo()
        with github.hooks.dropped():
            pull = repo.open_pull(sample_change())
        github.fail("git-upload-pack", 500)
        with github.hold("GET .*/info/refs") as gate:
            server = service.spawn("serve")
            gate.wait()
            family = psutil.Process(server.pid).children(recursive=True)
            arguments = [" ".join(process.cmdline()) for process in family]
            for child in psutil.Process(server.pid).children():
                child.kill()
        wait_for(lambda: (pull.check() or {}).get("conclusion"))
        service.await_start()
        service.settle()
        assert pull.check()["conclusion"] == "failure" and len(pull.bot_comments()) == 1

        files = [file.read_text("latin-1") for file in service.home.rglob("*") if file.is_file()]
        written = "\n".join([service.log(), *arguments, *files, str(pull.comments()), str(pull.check_runs())])
        key_line = service.environment["KERNELGATE_PRIVATE_KEY"].splitlines()[1]
        assert any("fetch" in line for line in arguments) and github.site.tokens.grants
        for secret in (*github.site.tokens.grants, github.hooks.secret, key_line, "eC1hY2Nlc3MtdG9rZW4"):
            assert secret not in written

        family = psutil.Process(server.pid).children(recursive=True)
        server.kill()
        wait_for(lambda: all(map(is_gone, family)))


@pytest.fixture(scope="module")
def web_alone(tmp_path_factory):
    """With GitHub and the broker both down, and between two webhook secrets."""
    from kernelgate_cli.standin.loopback import free_port

    settings = {
        "REDIS_URL": f"redis://127.0.0.1:{free_port()}",
        "KERNELGATE_PREVIOUS_WEBHOOK_SECRET": "the old one",
    }
    with Service(tmp_path_factory.mktemp("web"), start=False, **settings) as service:
        server = service.spawn("serve", "--no-worker")
        service.await_start()
        yield service, psutil.Process(server.pid)


def test_deliveries_are_stored_with_no_broker_under_either_secret(web_alone):
    service, _ = web_alone
    service.store.workers.beat("elsewhere", "main", 1, 600)
    for secret in (None, "the old one"):
        answer, name = post(service, secret=secret)
        assert (answer.status_code, service.store.deliveries.get(name).state) == (202, "pending")
    assert post(service, secret="a third one")[0].status_code == 401
    wait_for(lambda: "the broker cannot be reached" in service.log())
    assert service.github.requests == []


@pytest.mark.full
def test_what_cannot_be_stored_is_not_acknowledged_until_there_is_room(web_alone):
    service, server = web_alone

    def limit_files(size):
        for process in server.children(recursive=True):
            process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    limit_files(0)
    for body in (b"{}", b"{}".ljust(1 << 20)):
        answer, name = post(service, body)
        assert (answer.status_code, service.store.deliveries.get(name)) == (503, None)
    assert [requests.get(f"{service.url}/{page}").status_code for page in ("healthz", "readyz")] == [200, 503]
    limit_files(resource.RLIM_INFINITY)
    assert post(service, delivery=name)[0].status_code == 202
    assert requests.get(f"{service.url}/readyz").status_code == 200
