"""An approval outlives every push that leaves the kernels as its giver saw them."""

from functools import cache

from kernelgate_config.errors import KernelgateError
from kernelgate_engine.changes import Identity, changes_between, identity
from kernelgate_engine.comparison import compare
from kernelgate_engine.report import markdown
from kernelgate_engine.report.wording import kernel_name, listed
from kernelgate_engine.snapshot import Snapshot
from kernelgate_workers.github.client import Client, optional
from kernelgate_workers.github.records import Pull, Review
from kernelgate_workers.jobs import Context
from kernelgate_workers.mirror import Mirror
from kernelgate_workers.review.judging import Reviewed


def dismiss_outdated_approvals(
    context: Context, github: Client, mirror: Mirror, pull: Pull, reviewed: Reviewed
) -> None:
    path = f"/pulls/{pull.number}/reviews"
    old = [r for r in github.each(path, Review) if r.state == "APPROVED" and r.commit_id != reviewed.head]
    objection = cache(lambda commit: _objection(context, mirror, reviewed, commit))
    outdated = [(review, why) for review in old if (why := objection(review.commit_id or ""))]
    mirror.require_blobs()
    # After one more push, an approval of that push would look as if it were for an old one.
    if outdated and github.pull(pull.number).head.sha == reviewed.head:
        for review, why in outdated:
            with optional("to dismiss an approval"):
                github.send("PUT", f"{path}/{review.id}/dismissals", {"message": why, "event": "DISMISS"})


def _objection(context: Context, mirror: Mirror, reviewed: Reviewed, approved: str) -> str | None:
    def snapshot(commit: str) -> Snapshot:
        return Snapshot(mirror.repository.tree(commit), reviewed.policy, context.cache)

    try:
        if not mirror.repository.find_commit(approved):
            mirror.fetch(commits=[approved])
        then = snapshot(approved)
        since = compare(then, snapshot(reviewed.head))
        fork = mirror.repository.merge_base(reviewed.tip, approved) or reviewed.tip
        proposed = (*changes_between(snapshot(fork), then), *reviewed.report.changes)
    except KernelgateError:
        if not reviewed.is_ours:
            return None
        return "The approved commit can no longer be read, so the kernels may have changed since."
    # What a merge of the base branch brought in is not this pull request's doing.
    own: set[Identity] = {identity(change.kernel) for change in proposed}
    if changed := [kernel_name(c.kernel) for c in since.changes if identity(c.kernel) in own]:
        return f"Kernels changed since this approval: {markdown.text(listed(dict.fromkeys(changed), 6))}."
    if any(place.path in reviewed.changed_paths for place in since.unread):
        return "Registrations that kernelgate cannot read were edited since this approval."
    return None
