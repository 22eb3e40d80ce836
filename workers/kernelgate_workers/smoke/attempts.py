"""What is asked of a suite, and what is remembered of its last run, so that nothing is tested twice."""

from __future__ import annotations

from collections.abc import Iterator

import msgspec

from kernelgate_bot.store import Store
from kernelgate_bot.store.records import Target
from kernelgate_config.policy.smoke import SmokePolicy
from kernelgate_engine.cache import digest
from kernelgate_engine.smoke.change import Change
from kernelgate_workers.smoke.suites import SUITES, SuiteName


class Group(msgspec.Struct, frozen=True):
    """A merge group, which has no number to look its commits up by."""

    base_sha: str
    head_sha: str


class Wanted(msgspec.Struct, frozen=True):
    suite: SuiteName
    group: Group | None = None
    force: bool = False
    """Run again, though nothing has changed."""
    asked: bool = False
    """Run, though the change does not call for this suite."""

    @property
    def subject(self) -> str:
        return f"smoke {self.suite} {self.group.head_sha}" if self.group else f"smoke {self.suite}"

    def joined(self, newer: Wanted) -> Wanted:
        return Wanted(self.suite, self.group, self.force or newer.force, self.asked or newer.asked)


class Attempt(msgspec.Struct, frozen=True):
    wanted: Wanted
    head_sha: str
    policy: SmokePolicy
    basis: str
    artifacts: tuple[int, ...] | None = None
    """Those that the published result was made from. None while there is no result."""


def basis_of(change: Change) -> str:
    """All that a result depends on, but for the artifacts."""
    return digest(change.base.commit, change.head.commit, change.policy.smoke, change.policy.training)


def last_attempt(store: Store, target: Target, wanted: Wanted) -> Attempt | None:
    return store.pulls.state(target, wanted.subject, Attempt)


def remember(store: Store, target: Target, wanted: Wanted, attempt: Attempt | None) -> None:
    store.pulls.set_state(target, wanted.subject, attempt)


def attempts_on(store: Store, repository: Target, head_sha: str) -> Iterator[tuple[Target, Attempt]]:
    """Of the open pull requests and the merge group that have this head."""
    pulls = [(pull.target, None) for pull in store.pulls.with_head(repository.repository, head_sha)]
    for target, group in [*pulls, (repository, Group("", head_sha))]:
        for suite in SUITES:
            attempt = last_attempt(store, target, Wanted(suite, group))
            if attempt and attempt.head_sha == head_sha:
                yield target, attempt
