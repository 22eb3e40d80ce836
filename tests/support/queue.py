"""Jobs, deliveries and webhooks with only what a test cares about."""

import hmac
import uuid

import requests

from kernelgate_bot.store.deliveries import Routed
from kernelgate_bot.store.records import Delivery, JobRequest, Target


def job(repository="example/one", number=1, installation=1, **fields):
    target = Target(installation, repository, number)
    return JobRequest(**{"kind": "test", "target": target, "payload": b"1", "lane": str(target), **fields})


def deliver(store, name, *job_requests):
    store.deliveries.add([Delivery(name, "pull_request", "opened", b"{}", "example/one")])
    store.deliveries.mark_routed([Routed(name, "pull_request", job_requests)])


def claim(store, queue="main", seconds=60):
    return store.leases.claim(queue, "a worker", seconds)


def signed_headers(secret, body, event="ping", delivery=None):
    return {
        "Content-Type": "application/json",
        "X-GitHub-Event": event,
        "X-GitHub-Delivery": delivery or str(uuid.uuid4()),
        "X-Hub-Signature-256": f"sha256={hmac.digest(secret.encode(), body, 'sha256').hex()}",
    }


def post(service, body=b"{}", headers=None, secret=None, **signing):
    """The answer, and the delivery's id. A header of None is left out."""
    sent = signed_headers(secret or service.github.hooks.secret, body, **signing) | (headers or {})
    return requests.post(f"{service.url}/webhook", body, headers=sent, timeout=60), sent["X-GitHub-Delivery"]
