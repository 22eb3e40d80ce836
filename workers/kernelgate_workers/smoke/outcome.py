"""A smoke report as a check run."""

from kernelgate_engine.smoke import render
from kernelgate_engine.smoke.records import Check, SmokeReport
from kernelgate_workers.publish.result import Conclusion, Result
from kernelgate_workers.review.outcome import QUEUE_AGAIN
from kernelgate_workers.smoke.attempts import Wanted
from kernelgate_workers.smoke.suites import SuiteName


def result_of(report: SmokeReport, required: bool, details_url: str) -> Result:
    title, summary = render.title(report), render.markdown(report)
    if report.verdict != "incomplete":
        return Result("success" if report.verdict == "pass" else "failure", title, summary)
    # `neutral` satisfies a required check.
    conclusion: Conclusion = "action_required" if required else "neutral"
    if {check.name for check in report.checks if check.status == "error"} == {"native-code"}:
        title = "no wheel holds this change's C++"
    return Result(conclusion, f"Cannot tell: {title}", summary, details_url=details_url if required else "")


def nothing_to_test(suite: SuiteName) -> Result:
    return Result("skipped", "Nothing to test", f"This change does not call for the {suite} checks.")


def stopped(wanted: Wanted, cause: str) -> SmokeReport:
    suite = wanted.suite
    again = QUEUE_AGAIN if wanted.group else f"`/kernelgate smoke {suite}` tries again."
    detail = f"Cannot test: {cause}. {again}"
    return SmokeReport(suite, checks=(Check("service", f"the {suite} checks", "error", detail),))
