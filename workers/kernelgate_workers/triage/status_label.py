"""One label that says whom a pull request waits for."""

import re
from collections.abc import Iterable
from enum import StrEnum
from types import NoneType

from kernelgate_workers.github.app import client_for
from kernelgate_workers.github.client import Client
from kernelgate_workers.github.records import CheckRun, Pull, Record, Review
from kernelgate_workers.jobs import Context, Job
from kernelgate_workers.publish.labels import change_labels

_WIP = re.compile(r"\bWIP\b", re.IGNORECASE)
_PASSED = ("success", "neutral", "skipped")


class Waiting(StrEnum):
    WORK = "pr-work-in-progress"
    TESTING = "pr-awaiting-testing"
    REVIEW = "pr-awaiting-review"
    RESPONSE = "pr-awaiting-response"
    MERGE = "pr-awaiting-merge"


class Status(Record, frozen=True):
    state: str


def set_status_label(context: Context, _: None) -> None:
    github = client_for(context)
    pull = github.pull(context.number)
    wanted: set[str] = {_waiting(github, pull).value} if pull.is_open else set()
    change_labels(github, pull, add=wanted, remove={label.value for label in Waiting} - wanted)


def _waiting(github: Client, pull: Pull) -> Waiting:
    if pull.draft or _WIP.search(pull.title):
        return Waiting.WORK
    results = _ci_results(github, pull.head.sha)
    if results - {"pending", *_PASSED}:
        return Waiting.WORK
    if "pending" in results or not results:
        return Waiting.TESTING
    stances = _stances(github.each(f"/pulls/{pull.number}/reviews", Review), pull)
    counted = [review for login, review in stances.items() if github.can_write(login)]
    states = {review.state for review in counted}
    if "APPROVED" in states and "CHANGES_REQUESTED" not in states:
        return Waiting.MERGE
    # A push answers a review, and hands the turn back.
    if any(r.state in ("CHANGES_REQUESTED", "COMMENTED") and r.commit_id == pull.head.sha for r in counted):
        return Waiting.RESPONSE
    return Waiting.REVIEW


def _ci_results(github: Client, head: str) -> set[str]:
    """The combined `state` is not used: it is `pending` when a commit has no statuses at all."""
    statuses = github.each(f"/commits/{head}/status", Status, "statuses")
    runs = sorted(github.each(f"/commits/{head}/check-runs", CheckRun, "check_runs"), key=lambda run: run.id)
    latest = {(run.app and run.app.id, run.name): run.conclusion or "pending" for run in runs}
    return {*(status.state for status in statuses), *latest.values()}


def _stances(reviews: Iterable[Review], pull: Pull) -> dict[str, Review]:
    """Each person's last word. As on GitHub, a comment does not take back an approval or a request."""
    stances: dict[str, Review] = {}
    for review in reviews:
        if review.user and review.user.type != "Bot" and review.user != pull.user:
            last = stances.get(review.user.login)
            is_decided = last is not None and last.state in ("APPROVED", "CHANGES_REQUESTED")
            if review.state != "PENDING" and not (review.state == "COMMENTED" and is_decided):
                stances[review.user.login] = review
    return stances


STATUS_LABEL = Job("status-label", NoneType, set_status_label, lane="label", key=str, settle_seconds=1.0)
