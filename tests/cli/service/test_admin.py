import json

import pytest
from click.testing import CliRunner

from kernelgate_cli.main import main
from tests.support.queue import post
from tests.support.service import sample_change


@pytest.fixture
def admin(service):
    def run(*arguments, status=0, **settings):
        result = CliRunner().invoke(
            main, ["admin", *arguments], env=service.environment | settings, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "json" in arguments else result.output

    return run


def test_deliveries_are_paged_until_all_are_asked_for(service, admin):
    names = [post(service)[1] for _ in range(51)]
    service.settle()
    page = admin("deliveries", "--format", "json")["deliveries"]
    assert [each["id"] for each in page] == names[:0:-1]
    assert page[0].items() >= {("event", "ping"), ("state", "ignored")}
    assert names[0] in admin("deliveries", "--all") and "--all" in admin("deliveries", "list")
    assert admin("deliveries", "--format", "json", "show", names[0])["body"] == "{}"


def test_a_dead_letter_is_told_listed_and_replayed(service, admin):
    repo = service.sample_repo()
    service.github.fail(f"GET /repos/{repo.full_name}/pulls/1$", 422, message="Mend me")
    pull = repo.open_pull({"README.md": "More.\n"})
    service.settle(dead_ok=True)
    assert pull.check()["conclusion"] not in ("success", "neutral", "skipped")
    assert "Mend me" in pull.check()["output"]["summary"]

    letters = admin("deliveries", "dead", "--format", "json")["deliveries"]
    [name] = [each["id"] for each in letters if each["repository"] == repo.full_name]
    assert "Mend me" in admin("deliveries", "show", name) and "Mend me" in admin("jobs", "--state", "dead")
    assert admin("deliveries", "replay", name) == f"replayed {name}\n"
    service.settle()
    assert pull.check()["conclusion"] == "success"
    assert service.store.deliveries.get(name).state == "done"


def test_a_review_can_be_tried_and_then_published(service, admin):
    repo = service.sample_repo()
    with service.github.hooks.dropped():
        pull = repo.open_pull(sample_change())
    tried = admin("review", repo.full_name.upper(), "1", "--dry-run", "--format", "json", status=1)
    assert tried["findings"] and not repo.writes()

    assert admin("review", repo.full_name.upper(), "1", "--format", "json", status=1) == tried
    assert pull.check()["conclusion"] == "failure"
    [entry] = admin("audit", repo.full_name, "1", "--format", "json")["entries"]
    assert (entry["user"], entry["action"]) == ("(operator)", "recheck")
    assert "no pull request" in admin("review", repo.full_name, "99", status=2)
    service.settle()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["review", "no-slash", "1"], "not OWNER/REPO"),
        (["review", "example/..", "1"], "not OWNER/REPO"),
        (["review", "example/absent", "1"], "not installed"),
        (["deliveries", "show", "absent"], "no delivery"),
        (["deliveries", "replay", "absent"], "no delivery"),
        (["deliveries", "replay"], "--dead"),
        (["migrate", "--distributed"], "DATABASE_URL"),
    ],
)
def test_wrong_use_is_one_line(admin, arguments, message):
    [line] = admin(*arguments, status=2).splitlines()
    assert message in line


def test_only_the_apps_owner_is_served_by_default(service, admin):
    ours, theirs = service.sample_repo(), service.sample_repo(owner="someone-else")
    theirs.open_pull(sample_change())
    service.settle()
    assert theirs.requests() == []
    allowed = {
        each["id"]: each["allowed"] for each in admin("installations", "--format", "json")["installations"]
    }
    assert (allowed[ours.installation_id], allowed[theirs.installation_id]) == (True, False)


def test_migrate_and_prune_say_what_they_did(admin, tmp_path):
    elsewhere = {"KERNELGATE_HOME": str(tmp_path), "KERNELGATE_CACHE_DIR": str(tmp_path)}
    assert "now at schema" in admin("migrate", **elsewhere)
    assert "already at schema" in admin("migrate", **elsewhere)
    assert set(admin("prune", "--format", "json", **elsewhere)["removed"].values()) == {0}


def test_the_doctor_finds_nothing_wrong_with_a_sound_service(service, admin):
    service.sample_repo()
    checks = {check["name"]: check["status"] for check in admin("doctor", "--format", "json")["checks"]}
    assert {checks[name] for name in ("settings", "database", "broker", "app", "installations")} == {"ok"}
    assert "sandbox" in admin("doctor")


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("settings", {"PORT": "x"}),
        ("database", {"DATABASE_URL": "postgres://user:hunter2-hunter2@127.0.0.1:{closed}/name"}),
        ("broker", {"REDIS_URL": "redis://:hunter2-hunter2@127.0.0.1:{closed}"}),
        ("broker", {"REDIS_URL": "redis://:hunter2-hunter2@127.0.0.1:port"}),
        ("credentials", {"KERNELGATE_PRIVATE_KEY": "hunter2-hunter2"}),
        ("app", {"KERNELGATE_APP_ID": "999"}),
        ("app", {"KERNELGATE_GITHUB_URL": "http://127.0.0.1:{closed}"}),
    ],
)
def test_the_doctor_names_what_is_broken_and_how_to_mend_it(admin, closed_port, name, settings):
    settings = {variable: value.format(closed=closed_port) for variable, value in settings.items()}
    report = admin("doctor", "--format", "json", status=1, **settings)
    [failed] = [check for check in report["checks"] if check["status"] == "fail"]
    assert failed["name"] == name and failed["fix"]
    assert "hunter2" not in str(report)


def test_the_doctor_names_a_missing_permission(service, admin, monkeypatch):
    monkeypatch.setitem(service.github.permissions, "checks", "read")
    assert "checks: write" in admin("doctor", status=1)


def test_the_doctor_sees_that_github_signs_with_another_secret(service, admin, monkeypatch):
    service.settle()
    monkeypatch.setattr(service.github.hooks, "secret", "another secret")
    service.github.hooks.send("ping", {})
    service.github.hooks.drain()
    [webhook] = [each for each in admin("doctor", "--format", "json")["checks"] if each["name"] == "webhook"]
    assert (webhook["status"], "401" in webhook["detail"]) == ("warning", True)
    assert "KERNELGATE_WEBHOOK_SECRET" in webhook["fix"]


def test_a_format_before_a_subcommand_holds_for_it(admin):
    assert list(admin("runtimes", "--format", "json", "list")) == ["runtimes"]
