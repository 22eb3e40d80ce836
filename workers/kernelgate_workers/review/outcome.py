"""A review in the words and fields of a check run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from kernelgate_engine.report import markdown
from kernelgate_engine.report.annotations import annotations
from kernelgate_engine.report.records import Finding, Report, Verdict
from kernelgate_engine.report.summary import headline, summary
from kernelgate_engine.report.wording import listed, op_name, provider_name
from kernelgate_workers.github.records import Repo
from kernelgate_workers.publish.result import Action, Conclusion, Result
from kernelgate_workers.review.acceptance import Accepted
from kernelgate_workers.review.judging import Reviewed

CHECK = "kernelgate"
QUEUE_AGAIN = "Add the pull request to the merge queue again."
UPDATE_HASHES = Action("Update hashes", "update-hashes", "Commit the regenerated expected files")

_CONCLUSIONS: dict[Verdict, Conclusion] = {
    "pass": "success",
    "fail": "failure",
    "incomplete": "action_required",
}
_LONGEST_REASON = 500
_MOST_ACCEPTANCES = 10


def result_of(reviewed: Reviewed, repo: Repo, takes_commands: bool = True) -> Result:
    report = reviewed.report
    if not reviewed.is_ours:
        return Result(
            "success",
            "No kernel changes",
            "\n\n".join(["This change alters no kernel registration.", *map(markdown.prose, report.notes)]),
        )
    steps = list(_next_steps(report) if takes_commands else _steps_for_a_group(report))
    closing = "\n\n".join(filter(None, [_acceptances(reviewed.accepted), _as_list(steps)]))
    if reviewed.stopped and report.unread:
        title = "Could not review this change"
        text = f"### {title}\n\n{markdown.prose(report.unread[0].reason)}\n\n{closing}"
    else:
        title = headline(report) + (". A maintainer accepted what blocked" if _excused(reviewed) else "")
        text = summary(
            report,
            link=lambda path, line: f"{repo.html_url}/blob/{reviewed.head}/{_in_url(path)}#L{line}",
            next_steps=closing,
        )
    return Result(
        _CONCLUSIONS[report.verdict],
        title,
        text,
        annotations=tuple(annotations(report)),
        actions=(UPDATE_HASHES,) if takes_commands and _is_outdated(report) else (),
    )


def failure_of(cause: str, takes_commands: bool = True) -> Result:
    """For a job that was given up. Not `neutral`, which would satisfy a required check."""
    again = "Press **Re-run** to try again." if takes_commands else QUEUE_AGAIN
    return Result(
        "action_required",
        "The review could not be finished",
        f"This says nothing about the change itself. The last attempt ended with:\n\n{markdown.block(cause)}"
        f"\n\n{again} If it fails again, tell whoever operates this App.",
    )


def _excused(reviewed: Reviewed) -> bool:
    return bool(reviewed.accepted) and reviewed.report.verdict == "pass"


def _is_outdated(report: Report) -> bool:
    return any(finding.mended_by_update for finding in report.findings)


def _next_steps(report: Report) -> Iterator[str]:
    errors = [f for f in report.findings if f.severity == "error" and not f.mended_by_update]
    if errors:
        yield (
            f"Fix the errors and push; `/kernelgate explain {errors[0].rule}` says more. If they are "
            "intended, a maintainer can comment `/kernelgate accept REASON`."
        )
    if report.unread:
        yield "After checking this by eye, a maintainer can comment `/kernelgate accept REASON`."
    if _is_outdated(report):
        yield (
            "Comment `/kernelgate update-hashes` to have the expected files regenerated, "
            "or run `kernelgate update` and commit them. Neither needs a build."
        )


def _steps_for_a_group(report: Report) -> Iterator[str]:
    if report.verdict != "pass":
        yield "Merge the base branch into the pull request, mend what its check shows, and queue it again."


def _as_list(steps: Sequence[str]) -> str:
    if len(steps) > 1:
        return "**Next**\n" + "".join(f"\n{n}. {step}" for n, step in enumerate(steps, 1))
    return f"**Next:** {steps[0]}" if steps else ""


def _acceptances(accepted: Sequence[Accepted]) -> str:
    subjects: defaultdict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for each in accepted:
        subjects[each.by.user, each.by.reason][_subject(each)] = None
    return "\n\n".join(
        f"**Accepted by {markdown.text(user)}:** {listed(what)}.\n> {markdown.text(why[:_LONGEST_REASON])}"
        for (user, why), what in list(subjects.items())[:_MOST_ACCEPTANCES]
    )


def _subject(accepted: Accepted) -> str:
    subject = accepted.subject
    if isinstance(subject, Finding):
        kernel = f"{provider_name(subject.provider)} {op_name(subject.domain, subject.op)}".strip()
        return f"{markdown.code(subject.rule)} for {markdown.text(kernel or subject.path)}"
    return f"what is unread in {markdown.code(subject.path)}" if subject.path else "an incomplete review"


def _in_url(path: str) -> str:
    return quote(path, errors="surrogateescape")
