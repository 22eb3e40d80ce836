"""The GitHub stand-in against GitHub's REST description and example webhooks."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator

from flask import Flask

from benchmarks.conformance.outcome import Outcome
from kernelgate_cli.standin.github import GitHub
from kernelgate_cli.standin.rest import routes
from kernelgate_config.errors import KernelgateError
from tests.support.github_description import VARIABLE, operation_for, published

_NO_EXAMPLE = {
    "pull_request: changes": "no example is of the action `edited`",
    "workflow_run: installation": "no example was sent to an App",
}


def run() -> Iterator[Outcome]:
    if not os.environ.get(VARIABLE):
        raise KernelgateError(f"set {VARIABLE} to the folder that docs/demo.md describes")
    yield _routes()
    yield _traffic()
    yield _webhooks()


def _routes() -> Outcome:
    app = Flask(__name__)
    app.register_blueprint(routes)
    served = [
        (method, rule.rule.removeprefix("/api/v3"))
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule.startswith("/api/v3/")
    ]
    faults = [
        f"{method} {path}"
        for method, path in served
        if not operation_for(method.lower(), re.sub("<.*?>", "1", path))
    ]
    return Outcome("REST routes that GitHub has", len(served) - len(faults), len(served), tuple(faults))


def _traffic() -> Outcome:
    command = [sys.executable, "-m", "pytest", "tests/cli/standin", "-q", "-rpfE", "--tb=no"]
    lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    ran = {line.split()[1] for line in lines if line.startswith(("PASSED", "FAILED", "ERROR"))}
    failed = sorted({line.split()[1] for line in lines if line.startswith(("FAILED", "ERROR"))})
    faults = tuple(failed) if ran else ("no test ran",)
    return Outcome(
        "tests whose requests and answers fit the description", len(ran) - len(failed), len(ran), faults
    )


def _webhooks() -> Outcome:
    """The examples are too uneven to require a field, so this only finds those that GitHub never sends."""
    sent = {(event, field) for event, payload in _every_webhook() for field in payload}
    examples = published("webhook-examples")
    unseen = {f"{event}: {field}" for event, field in sent if all(field not in e for e in examples[event])}
    remarks = tuple(f"{name}, since {_NO_EXAMPLE[name]}" for name in sorted(unseen & _NO_EXAMPLE.keys()))
    faults = tuple(sorted(unseen - _NO_EXAMPLE.keys()))
    subject = "top-level webhook fields in GitHub's examples"
    return Outcome(subject, len(sent) - len(unseen), len(sent), faults, remarks)


def _every_webhook() -> list[tuple[str, dict[str, object]]]:
    with GitHub() as github:
        repo = github.create_repo()
        pull = repo.open_pull({"a.cc": "a\n"})
        head = pull.push({"b.cc": "b\n"})
        pull.edit("Another title")
        pull.label("a label")
        pull.edit_comment(pull.comment("author", "A comment")["id"], "Edited")
        pull.review_comment("maintainer", "On a line", "a.cc", 1)
        repo.checks.create(head, {"name": "kernelgate", "actions": [{"identifier": "fix"}]})
        pull.press("fix")
        pull.rerequest_suite()
        repo.set_status(head, "build", "success")
        repo.add_workflow_run(head)
        pull.enqueue()
        pull.merge()
        github.hooks.drain()
        return [(delivery.event, delivery.payload) for delivery in github.hooks.deliveries]
