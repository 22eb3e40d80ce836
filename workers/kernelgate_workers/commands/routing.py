"""Which deliveries hold commands: new comments and reviews, the check's buttons, and a merge."""

import time
from collections.abc import Iterator
from datetime import datetime

from msgspec.structs import replace

from kernelgate_bot.store import Store
from kernelgate_bot.store.records import JobRequest, Target
from kernelgate_workers.commands.backport import awaiting_merge
from kernelgate_workers.commands.framework import Order, all_commands
from kernelgate_workers.commands.framework.catalog import find_command
from kernelgate_workers.commands.framework.parser import addressed_lines
from kernelgate_workers.commands.framework.receiving import COMMANDS_A_WINDOW, PLAIN_NAMES, RECEIVE
from kernelgate_workers.commands.framework.running import RUN
from kernelgate_workers.github.events import CheckRunEvent, Event, PullEvent
from kernelgate_workers.github.records import Record, User
from kernelgate_workers.jobs import Route

# GitHub's times are cut to whole seconds, and its clock is not ours.
_CLOCK_SLACK_SECONDS = 2


class Written(Record, frozen=True):
    id: int
    node_id: str = ""
    body: str | None = None
    user: User | None = None
    created_at: datetime | None = None
    submitted_at: datetime | None = None


class Issue(Record, frozen=True):
    number: int
    pull_request: object = None


class Commented(Event, frozen=True, kw_only=True):
    issue: Issue
    comment: Written


class Reviewed(PullEvent, frozen=True, kw_only=True):
    review: Written


class CommentedOnLine(PullEvent, frozen=True, kw_only=True):
    comment: Written


class Button(Record, frozen=True):
    identifier: str


class Pressed(CheckRunEvent, frozen=True, kw_only=True):
    requested_action: Button


class Ended(Record, frozen=True):
    number: int
    merged: bool | None = None


class Closed(Event, frozen=True, kw_only=True):
    pull_request: Ended


def commented(event: Commented, store: Store) -> Iterator[JobRequest]:
    if event.issue.pull_request is not None:
        yield from _orders(event.target(event.issue.number), "comment", event.comment)


def reviewed(event: Reviewed, store: Store) -> Iterator[JobRequest]:
    return _orders(event.pull_target(), "review", event.review)


def commented_on_line(event: CommentedOnLine, store: Store) -> Iterator[JobRequest]:
    return _orders(event.pull_target(), "line", event.comment)


def pressed(event: Pressed, store: Store) -> Iterator[JobRequest]:
    """A button's identifier is the name of its command."""
    target, words, now = event.pull_target(), event.requested_action.identifier, time.time()
    if target and event.sender and find_command(words):
        user, head = event.sender.login, event.check_run.head_sha
        yield RECEIVE.request(target, Order(key="", user=user, words=words, given_at=now, head_sha=head))


def closed(event: Closed, store: Store) -> Iterator[JobRequest]:
    if event.pull_request.merged and (target := event.target(event.pull_request.number)):
        for order in awaiting_merge(store, target).values():
            yield RUN.request(target, replace(order, key=f"{order.key}-merged"))


def _orders(target: Target | None, kind: str, written: Written) -> Iterator[JobRequest]:
    if target is None or written.user is None or written.user.type == "Bot":
        return
    stamp = written.created_at or written.submitted_at
    given_at = min(time.time(), stamp.timestamp() + _CLOCK_SLACK_SECONDS) if stamp else time.time()
    # Only a job can ask GitHub for the App's own name, so any mention with a command is passed on.
    lines = [
        line
        for line in addressed_lines(written.body or "")
        if line.mention in PLAIN_NAMES or (line.words and find_command(line.words))
    ]
    # One past the limit, which is answered with the reason.
    for position, (mention, words) in enumerate(lines[: COMMANDS_A_WINDOW + 1]):
        order = Order(
            key=f"{kind}-{written.id}-{position}",
            user=written.user.login,
            words=words,
            given_at=given_at,
            mention=mention,
            comment=written.node_id,
        )
        yield RECEIVE.request(target, order)


all_commands()  # Imported before the worker forks.

JOBS = (RECEIVE, RUN)
ROUTES = (
    Route("issue_comment", Commented, commented, actions=("created",)),
    Route("pull_request_review", Reviewed, reviewed, actions=("submitted",)),
    Route("pull_request_review_comment", CommentedOnLine, commented_on_line, actions=("created",)),
    Route("check_run", Pressed, pressed, actions=("requested_action",)),
    Route("pull_request", Closed, closed, actions=("closed",)),
)
