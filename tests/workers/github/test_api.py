import pytest

from kernelgate_config.settings import Settings
from kernelgate_workers.github.records import CheckRun, Comment
from kernelgate_workers.jobs import Retry
from kernelgate_workers.queue import accounts
from tests.support.installation import client_of


@pytest.mark.parametrize("body", ["", '{"id": 1, "full_na', "<html>Sign in</html>", "null", "{}"])
def test_an_answer_that_is_empty_cut_short_or_not_githubs_is_tried_again(github, body):
    repo = github.create_repo()
    repo.open_pull({"a.txt": "a"})
    client = client_of(github, repo)
    client.repository()
    github.observers.append(lambda response: response.set_data(body))
    for ask in (
        client.repository,
        lambda: list(client.each("/issues/1/comments", Comment)),
        lambda: list(client.each("/commits/main/check-runs", CheckRun, "check_runs")),
        lambda: client.graphql("{ __typename }", {}, dict[str, str]),
    ):
        with pytest.raises(Retry):
            ask()


def test_the_apps_owner_is_still_served_under_a_new_name(github, monkeypatch):
    for name, value in github.environment().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(accounts, "_FRESH_SECONDS", 0)
    assert not accounts.is_allowed(Settings(), "renamed")
    monkeypatch.setattr("kernelgate_cli.standin.site.OWNER", "renamed")
    assert accounts.is_allowed(Settings(), "renamed")
