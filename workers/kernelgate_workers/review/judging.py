"""Runs the engine on a mirror."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from kernelgate_bot.store import Store
from kernelgate_bot.store.records import Acceptance, Target
from kernelgate_config.errors import KernelgateError
from kernelgate_config.policy import Policy
from kernelgate_config.settings import Settings
from kernelgate_engine.cache import Cache
from kernelgate_engine.manifest.records import Unread
from kernelgate_engine.policy import read_policy
from kernelgate_engine.report.records import Report
from kernelgate_engine.review import review
from kernelgate_engine.source.repository import Repository
from kernelgate_workers.github.app import app_of
from kernelgate_workers.mirror import Mirror, open_mirror
from kernelgate_workers.review.acceptance import Accepted, without_accepted


@dataclass(frozen=True)
class Reviewed:
    repository: Repository
    tip: str
    """Of the base branch."""
    head: str
    policy: Policy
    report: Report
    """What stands, now that the accepted is taken out."""
    accepted: tuple[Accepted, ...]
    stopped: bool
    """The engine could not review at all. The report's one unread place says why."""

    @property
    def is_ours(self) -> bool:
        return bool(self.accepted) or not self.report.is_empty

    @cached_property
    def fork(self) -> str:
        """The merge base, from which GitHub shows the diff."""
        return self.repository.merge_base(self.tip, self.head) or self.tip

    @cached_property
    def changed_paths(self) -> list[str]:
        return self.repository.tree(self.head).changed_since(self.repository.tree(self.fork))


def judge(
    mirror: Mirror, tip: str, head: str, cache: Cache, acceptances: Mapping[str, Acceptance]
) -> Reviewed:
    policy, stopped = Policy(), False
    try:
        policy = read_policy(mirror.repository.tree(tip))
        report = review(mirror.repository, tip, head, cache, isolated=True)
    except KernelgateError as error:
        mirror.require_sound()
        # Naming the commit keeps an acceptance of this from covering the next push, which is unread too.
        report, stopped = Report(unread=(Unread("", 1, f"`{head[:10]}` was not reviewed: {error}"),)), True
    mirror.require_blobs()
    return Reviewed(mirror.repository, tip, head, policy, *without_accepted(report, acceptances), stopped)


def dry_run(settings: Settings, store: Store, target: Target) -> Report:
    """What the pull request would be told now. Nothing is written to GitHub or the store."""
    assert target.number is not None
    github = app_of(settings).client(target)
    pull = github.pull(target.number)
    with open_mirror(settings, github, pull.base.repo) as mirror:
        tip = mirror.fetch(pull.base.ref, [pull.head.sha])
        return judge(mirror, tip, pull.head.sha, Cache.default(), store.acceptances.of(target)).report
