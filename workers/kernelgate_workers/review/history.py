"""What a finished review leaves in the store."""

from contextlib import suppress

from kernelgate_config.errors import KernelgateError
from kernelgate_engine.snapshot import Snapshot
from kernelgate_workers.jobs import Context
from kernelgate_workers.mirror import Mirror
from kernelgate_workers.review.judging import Reviewed
from kernelgate_workers.review.outcome import CHECK
from kernelgate_workers.review.stopwatch import Stopwatch


def record_review(context: Context, reviewed: Reviewed, title: str, watch: Stopwatch, forced: bool) -> None:
    """A late or repeated delivery that changes nothing is not one more review."""
    last = context.store.reviews.latest(context.target, CHECK)
    same = (reviewed.head, reviewed.tip, reviewed.report)
    if forced or last is None or (last.head_sha, last.base_sha, last.report) != same:
        context.store.reviews.add(
            context.target,
            CHECK,
            head_sha=reviewed.head,
            base_sha=reviewed.tip,
            title=title,
            verdict=reviewed.report.verdict,
            report=reviewed.report,
            timings=watch.steps,
            delivery_id=context.delivery_id,
        )


def record_manifest(context: Context, mirror: Mirror, branch: str, tip: str) -> None:
    """For the dashboard's kernel explorer."""
    if context.store.manifests.commit_of(context.target.repository) != tip:
        with suppress(KernelgateError):  # The reviews say what is wrong with the branch.
            manifest = Snapshot.of(mirror.repository, tip, context.cache).manifest
            mirror.require_blobs()
            context.store.manifests.put(context.target.repository, branch, tip, manifest)
