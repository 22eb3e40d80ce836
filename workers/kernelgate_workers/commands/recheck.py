from kernelgate_workers.commands.framework import Call, Command, Who
from kernelgate_workers.review.job import REVIEW
from kernelgate_workers.review.wanted import Wanted


def run(call: Call) -> None:
    call.context.enqueue(REVIEW.request(call.context.target, Wanted(force=True)))


command = Command(
    name="recheck",
    summary="Reviews the pull request again.",
    details="It uses today's base branch and policy. The check's **Re-run** button does the same.",
    who=Who.AUTHOR_OR_WRITER,
    run=run,
)
