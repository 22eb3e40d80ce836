"""GitHub's published example payloads, through the server and a worker."""

import os

import pytest

from tests.support.github_description import VARIABLE, published
from tests.support.pull_requests import reviewed, runtime, unary

pytestmark = pytest.mark.skipif(not os.environ.get(VARIABLE), reason=f"{VARIABLE} is not set")


def examples():
    return [(event, each) for event, payloads in published("webhook-examples").items() for each in payloads]


def states(service, sent):
    service.settle()
    return {delivery.state for delivery in service.store.deliveries.listed() if delivery.id in sent}


def test_each_is_ignored_as_it_is_since_its_account_is_not_allowed(service):
    sent = {service.github.hooks.send(event, payload) for event, payload in examples()}
    assert states(service, sent) == {"ignored"}


def test_each_is_handled_or_ignored_when_it_names_a_repository_that_is_served(service):
    repo = runtime(service, "pull-requests: {status-labels: true, greeting: true, dismiss-approvals: true}")
    pulls = [reviewed(service, repo, unary(**{op: "T"})) for op in ("Abs", "Neg")]
    ours = {"installation": repo.installation(), "repository": repo.json()}
    sent = {service.github.hooks.send(event, payload | ours) for event, payload in examples()}
    assert states(service, sent) == {"done", "ignored"}
    assert [pull.check()["conclusion"] for pull in pulls] == ["success", "success"]
