"""What a published review sets off."""

from kernelgate_workers.github.client import Client
from kernelgate_workers.github.records import Pull
from kernelgate_workers.jobs import Context
from kernelgate_workers.mirror import Mirror
from kernelgate_workers.review.judging import Reviewed
from kernelgate_workers.review.wanted import Wanted
from kernelgate_workers.smoke.follow_up import start_smoke
from kernelgate_workers.triage.approvals import dismiss_outdated_approvals
from kernelgate_workers.triage.areas import apply_areas
from kernelgate_workers.triage.greeting import start_greeting
from kernelgate_workers.triage.status_label import STATUS_LABEL


def follow_ups(
    context: Context, github: Client, mirror: Mirror, reviewed: Reviewed, pull: Pull | None, wanted: Wanted
) -> None:
    """`pull` is None for a merge group."""
    start_smoke(context, reviewed, wanted.force)
    policy = reviewed.policy.pull_requests
    if pull and policy.greeting and wanted.opened:
        start_greeting(context, pull)
    if pull and policy.areas:
        apply_areas(context, github, pull, reviewed)
    if pull and policy.dismiss_approvals and not reviewed.stopped:
        dismiss_outdated_approvals(context, github, mirror, pull, reviewed)
    if pull and policy.status_labels:
        context.enqueue(STATUS_LABEL.request(context.target, None))
