"""What goes into the store, and what comes out. Times are seconds since the epoch."""

from collections.abc import Callable
from typing import Literal

import msgspec

from kernelgate_engine.report.records import Report

Queue = Literal["main", "smoke"]
QUEUES: tuple[Queue, ...] = ("main", "smoke")
DeliveryState = Literal["pending", "queued", "done", "ignored", "dead"]
JobState = Literal["waiting", "running", "done", "superseded", "refused", "dead", "replayed"]
Merge = Callable[[bytes, bytes], bytes]
"""Makes one payload of an older and a newer one."""


class Target(msgspec.Struct, frozen=True):
    installation_id: int
    repository: str
    """`owner/name`."""
    number: int | None = None

    def __str__(self) -> str:
        return self.repository if self.number is None else f"{self.repository}#{self.number}"


class Delivery(msgspec.Struct, frozen=True):
    id: str
    event: str
    action: str
    body: bytes
    repository: str = ""
    error: str = ""
    """Why it cannot be handled. Such a delivery is kept as a dead letter."""


class StoredDelivery(msgspec.Struct, frozen=True):
    id: str
    event: str
    action: str
    repository: str
    state: DeliveryState
    error: str
    received_at: float


class JobRequest(msgspec.Struct, frozen=True, kw_only=True):
    kind: str
    target: Target
    payload: bytes
    queue: Queue = "main"
    lane: str | None = None
    """Jobs of one lane run one at a time, oldest first."""
    key: str | None = None
    """A waiting job with this key takes the request in, so that no second one is made."""
    merge: Merge | None = None
    delay: float = 0.0
    settle_seconds: float = 0.0
    cause_of_death: str = ""
    """Set on the job that tells a pull request of a dead letter."""


class StoredJob(msgspec.Struct, frozen=True):
    id: int
    kind: str
    target: Target
    payload: bytes
    queue: Queue
    lane: str | None
    key: str | None
    cause_of_death: str
    state: JobState
    attempts: int
    error: str
    delivery_id: str | None
    worker: str | None
    lease: str | None
    created_at: float
    run_at: float
    started_at: float | None
    finished_at: float | None


class QueueDepth(msgspec.Struct, frozen=True):
    queue: str
    ready: int
    deferred: int
    running: int
    dead: int
    oldest_wait: float


class WorkerSeen(msgspec.Struct, frozen=True):
    name: str
    queue: Queue
    processes: int
    seen_at: float


class ReviewSummary(msgspec.Struct, frozen=True):
    id: int
    target: Target
    check: str
    head_sha: str
    base_sha: str
    title: str
    verdict: str
    timings: dict[str, float]
    delivery_id: str | None
    created_at: float


class StoredReview(ReviewSummary, frozen=True):
    report: Report | None
    detail: str


class ManifestSummary(msgspec.Struct, frozen=True):
    repository: str
    branch: str
    commit: str
    kernels: int
    updated_at: float


class OpenPull(msgspec.Struct, frozen=True):
    target: Target
    base_branch: str
    head_sha: str
    changes_kernels: bool


class Acceptance(msgspec.Struct, frozen=True):
    fingerprint: str
    user: str
    reason: str
    head_sha: str
    created_at: float


class AuditEntry(msgspec.Struct, frozen=True):
    target: Target
    actor: str
    action: str
    detail: str
    created_at: float
