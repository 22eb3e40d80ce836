"""The summary comment and the review. What was last shown is remembered, to spare GitHub's rate limit."""

from contextlib import suppress

import msgspec
from github import UnknownObjectException

from kernelgate_bot.store import Store
from kernelgate_bot.store.records import Target
from kernelgate_engine.cache import digest
from kernelgate_engine.report import markdown
from kernelgate_workers.github.client import Client, optional
from kernelgate_workers.github.records import Pull
from kernelgate_workers.publish import inline
from kernelgate_workers.publish.comments import edit_comment, keep_comment
from kernelgate_workers.publish.diff_lines import lines_in_diff
from kernelgate_workers.publish.pull_review import PullReview
from kernelgate_workers.review.judging import Reviewed

_SUMMARY = "summary"


class Shown(msgspec.Struct, frozen=True):
    summary_id: int | None
    summary: str
    review: str
    """With `summary`, a digest of what GitHub shows."""


class Conversation:
    def __init__(self, github: Client, store: Store, target: Target, pull: Pull) -> None:
        self._github = github
        self._store = store
        self._target = target
        self._pull = pull

    def show(self, reviewed: Reviewed, summary: str, read_again: bool) -> None:
        policy, report = reviewed.policy.pull_requests, reviewed.report
        summary = f"{summary}\n\n{self._footer(reviewed)}"
        # An error that stops every review is no news about this pull request. Its check tells it.
        is_news = reviewed.is_ours and not reviewed.stopped and not self._pull.draft
        remarks = _in_diff(reviewed)
        summary_digest = digest(summary, is_news)
        review_digest = digest(
            sorted((finding.fingerprint, finding.severity) for finding in report.findings),
            [(r.group.fingerprint, r.group.messages, r.group.snippet, r.group.suggestion) for r in remarks],
            (bool(report.unread), self._pull.draft, policy.request_changes, policy.max_inline_comments),
        )
        known = None if read_again else self._store.pulls.state(self._target, "shown", Shown)
        if known and (known.summary, known.review) == (summary_digest, review_digest):
            return
        # Forgotten while writing, so that a job that dies here makes the next one look before it posts.
        self._store.pulls.set_state(self._target, "shown", None)
        review = PullReview(self._github, self._store, self._target, self._pull, report)
        is_review_due = known is None or known.review != review_digest
        with optional("to comment"):  # The conversation may be locked. The check has the whole result.
            # First, so that a comment which is refused cannot leave the merge blocked.
            if is_review_due and (report.verdict == "pass" or not policy.request_changes):
                review.withdraw()
            summary_id = self._show_summary(summary, is_news, known)
            if is_review_due:
                review.show(
                    remarks,
                    policy.max_inline_comments,
                    policy.request_changes,
                    f"{self._pull.html_url}#issuecomment-{summary_id}",
                )
            self._store.pulls.set_state(
                self._target, "shown", Shown(summary_id, summary_digest, review_digest)
            )

    def _show_summary(self, summary: str, is_news: bool, known: Shown | None) -> int | None:
        if known and known.summary_id:
            with suppress(UnknownObjectException):  # Someone deleted it.
                edit_comment(self._github, known.summary_id, _SUMMARY, summary)
                return known.summary_id
        elif known and not is_news:
            return None
        return keep_comment(self._github, self._pull.number, _SUMMARY, summary, create=is_news)

    def _footer(self, reviewed: Reviewed) -> str:
        return (
            f"<sub>{reviewed.head[:10]} against {markdown.code(self._pull.base.ref)}. "
            "This comment follows each push. `/kernelgate help` lists the commands.</sub>"
        )


def _in_diff(reviewed: Reviewed) -> list[inline.Remark]:
    remarks = inline.remarks(reviewed.report)
    if not remarks:
        return []
    shown = lines_in_diff(reviewed.repository, reviewed.fork, reviewed.head, [r.place for r in remarks])
    return [remark for remark in remarks if remark.place in shown]
