"""Which suites a review sets off. Most changes call for none, and then cost no job."""

from kernelgate_config.errors import KernelgateError
from kernelgate_engine.smoke.change import Change, read_change
from kernelgate_workers.jobs import Context
from kernelgate_workers.review.judging import Reviewed
from kernelgate_workers.smoke.attempts import Group, Wanted, basis_of, last_attempt
from kernelgate_workers.smoke.job import SMOKE
from kernelgate_workers.smoke.suites import SUITES


def start_smoke(context: Context, reviewed: Reviewed, force: bool) -> None:
    group = None if context.target.number else Group(reviewed.tip, reviewed.head)
    change = _change_of(context, reviewed)
    for name, offered in SUITES.items():
        wanted = Wanted(name, group, force)
        if last := last_attempt(context.store, context.target, wanted):
            # Even if the suite is no longer called for, its last check run may need ending or replacing.
            is_due = force or change is None or last.basis != basis_of(change)
        else:
            is_due = name in reviewed.policy.smoke.required or bool(change and offered.concerns(change))
        if is_due:
            context.enqueue(SMOKE.request(context.target, wanted))


def _change_of(context: Context, reviewed: Reviewed) -> Change | None:
    try:
        return read_change(reviewed.repository, reviewed.tip, reviewed.head, context.cache)
    except KernelgateError:
        return None  # The review has said why.
