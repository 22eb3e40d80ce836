from kernelgate_engine.report.records import Report
from kernelgate_engine.report.wording import counted, listed
from kernelgate_workers.commands.framework import Call, Command, Refusal, Who
from kernelgate_workers.review.acceptance import acceptable
from kernelgate_workers.review.job import REVIEW
from kernelgate_workers.review.wanted import Wanted

_OUTDATED = "Outdated expected files cannot be accepted: `/kernelgate update-hashes` mends them."


def run(call: Call) -> str:
    if call.is_by_author and not call.policy.commands.authors_accept:
        raise Refusal("The author cannot accept their own findings. Ask someone else with write access.")
    if not any(map(str.isalnum, call.argument)):
        raise Refusal("Give a reason, which goes on the record: `/kernelgate accept REASON`.")
    store, target = call.context.store, call.context.target
    # Not the latest review: a push may have brought findings that this person has never seen.
    seen = store.reviews.as_of(target, call.order.given_at)
    if seen is None or seen.report is None:
        raise Refusal("There was no review yet when you wrote. Read the check's result, then accept again.")
    is_outdated = any(each.mended_by_update and each.severity == "error" for each in seen.report.findings)
    if not (fingerprints := acceptable(seen.report)):
        raise Refusal(_OUTDATED if is_outdated else f"There is nothing to accept in {seen.head_sha[:10]}.")
    store.acceptances.add(target, fingerprints, user=call.user, reason=call.argument, head_sha=seen.head_sha)
    call.context.enqueue(REVIEW.request(target, Wanted()))
    answer = f"Accepted {_blockers(seen.report)} of {seen.head_sha[:10]}. Anything new will still block."
    return f"{answer} {_OUTDATED}" if is_outdated else answer


def _blockers(report: Report) -> str:
    errors = sum(bool(acceptable(Report(findings=(finding,)))) for finding in report.findings)
    counts = {"blocking finding": errors, "unread place": len(report.unread)}
    return listed(counted(count, noun) for noun, count in counts.items() if count)


command = Command(
    name="accept",
    arguments="REASON",
    summary="Accepts what blocks now, on the record.",
    details="""
        It covers the blocking findings, or the incomplete verdict, that the check showed when you wrote.
        It lasts through later pushes for those findings, and covers no new one. It ends if the pull request
        gets another base branch, and does not excuse outdated expected files. Your name and reason go into
        the summary and the audit trail.

        The pull request's author cannot accept, unless they have write access and the policy sets
        `commands.authors-accept`.
    """,
    example="accept No released model uses this kernel.",
    who=Who.WRITER,
    run=run,
)
