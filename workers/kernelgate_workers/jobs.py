"""How a kind of job is declared, and how a delivery becomes jobs. Any job can run twice."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

import msgspec

from kernelgate_bot.store import Store
from kernelgate_bot.store.records import JobRequest, Queue, StoredJob, Target
from kernelgate_config.settings import Settings
from kernelgate_engine.cache import Cache

Payload = TypeVar("Payload")
Event = TypeVar("Event")

ATTEMPTS_WHILE_GITHUB_LAGS = 3


class Retry(Exception):
    """A fault that can pass. The job runs again after a back-off, until its attempts are used up."""


class Defer(Exception):
    """The job runs again later, and this attempt is not counted."""

    def __init__(self, seconds: float, reason: str) -> None:
        super().__init__(reason)
        self.seconds = seconds


class Moved(Exception):
    """The repository has another name now, under which the job starts again."""

    def __init__(self, name: str) -> None:
        super().__init__(f"the repository is now {name}")
        self.name = name


@dataclass(frozen=True)
class Context:
    settings: Settings
    store: Store
    cache: Cache
    job: StoredJob

    @property
    def target(self) -> Target:
        return self.job.target

    @property
    def number(self) -> int:
        """Of the pull request, in a job that has one."""
        assert self.target.number is not None
        return self.target.number

    @property
    def delivery_id(self) -> str | None:
        return self.job.delivery_id

    @property
    def github_may_lag(self) -> bool:
        """What a delivery told of may not have reached GitHub's API or git servers yet."""
        return self.job.attempts <= ATTEMPTS_WHILE_GITHUB_LAGS

    def enqueue(self, *requests: JobRequest) -> None:
        self.store.jobs.add(requests, self.delivery_id)


@dataclass(frozen=True)
class Job(Generic[Payload]):
    name: str
    shape: type[Payload]
    run: Callable[[Context, Payload], None]
    queue: Queue = "main"
    lane: str | Callable[[Payload], str] = "pull"
    """The jobs of one target and lane run one at a time, oldest first."""
    key: Callable[[Payload], str] | None = None
    """A waiting job of this kind, target and key takes a new request in."""
    merge: Callable[[Payload, Payload], Payload] = lambda older, newer: newer
    settle_seconds: float = 0.0
    """How long to wait for more requests, when one with this key is already waiting or running."""
    on_dead: Callable[[Context, Payload, str], None] | None = None
    """Tells the pull request that the job was given up, and why."""

    def request(self, target: Target, payload: Payload, delay: float = 0.0) -> JobRequest:
        lane = self.lane if isinstance(self.lane, str) else self.lane(payload)
        return JobRequest(
            kind=self.name,
            target=target,
            payload=msgspec.json.encode(payload),
            queue=self.queue,
            lane=f"{target} {lane}",
            key=f"{target} {self.name} {self.key(payload)}" if self.key else None,
            merge=self.merged,
            delay=delay,
            settle_seconds=self.settle_seconds,
        )

    def decoded(self, payload: bytes) -> Payload:
        return msgspec.json.decode(payload, type=self.shape)

    def merged(self, older: bytes, newer: bytes) -> bytes:
        return msgspec.json.encode(self.merge(self.decoded(older), self.decoded(newer)))


@dataclass(frozen=True)
class Route(Generic[Event]):
    event: str
    shape: type[Event]
    requests: Callable[[Event, Store], Iterable[JobRequest]]
    """May read the store, but writes nothing and does not ask GitHub."""
    actions: tuple[str, ...] = ()
    """Empty for every action."""
