"""The App's review: it requests changes while it blocks, and takes that back itself."""

from collections.abc import Sequence
from functools import cached_property
from http import HTTPStatus

from github import GithubException

from kernelgate_bot.store import Store
from kernelgate_bot.store.records import Target
from kernelgate_engine.cache import digest
from kernelgate_engine.report import markdown
from kernelgate_engine.report.grouping import grouped
from kernelgate_engine.report.records import Report
from kernelgate_engine.report.wording import counted, listed
from kernelgate_workers.github.client import Client, optional
from kernelgate_workers.github.records import Pull, Review, ReviewComment
from kernelgate_workers.publish import inline
from kernelgate_workers.publish.comments import key_of, marked
from kernelgate_workers.publish.threads import settle_threads
from kernelgate_workers.queue.failures import can_pass


class PullReview:
    """People may resolve the App's threads and dismiss its review. It undoes only what it did itself."""

    def __init__(self, github: Client, store: Store, target: Target, pull: Pull, report: Report) -> None:
        self._github = github
        self._store = store
        self._target = target
        self._pull = pull
        self._report = report
        self._path = f"/pulls/{pull.number}"
        self._errors = [finding for finding in report.findings if finding.severity == "error"]
        self._key = f"review {digest(sorted(inline.marks(self._errors)))}"

    def show(self, remarks: Sequence[inline.Remark], cap: int, may_block: bool, summary_url: str) -> None:
        comments = self._github.each(f"{self._path}/comments", ReviewComment)
        plan = inline.plan(self._report, remarks, (c for c in comments if self._github.is_own(c.user)), cap)
        block = may_block and bool(self._errors) and not self._blocking and not self._is_overruled()
        if (block or plan.new) and not self._pull.draft:
            self._post(block, plan.new, summary_url)
        for comment_id, body in plan.edits.items():
            with optional("to edit an inline comment"):
                self._github.send("PATCH", f"/pulls/comments/{comment_id}", {"body": body})
        self._settle_threads(plan)

    def withdraw(self) -> None:
        self._note_closed(self._closed() | {review.node_id for review in self._blocking})
        why = "Policy no longer requests changes" if self._report.verdict != "pass" else "Nothing blocks"
        for review in self._blocking:
            with optional("to dismiss the App's own review"):
                message = {"message": f"{why} at {self._pull.head.sha[:10]}.", "event": "DISMISS"}
                self._github.send("PUT", f"{self._path}/reviews/{review.id}/dismissals", message)

    @cached_property
    def _reviews(self) -> list[Review]:
        return [r for r in self._github.each(f"{self._path}/reviews", Review) if self._github.is_own(r.user)]

    @property
    def _blocking(self) -> list[Review]:
        return [review for review in self._reviews if review.state == "CHANGES_REQUESTED"]

    def _post(self, block: bool, remarks: Sequence[inline.Remark], summary_url: str) -> None:
        review = {
            "commit_id": self._pull.head.sha,
            "event": "REQUEST_CHANGES" if block else "COMMENT",
            "body": marked(self._key, self._opening(block, remarks, summary_url)),
            "comments": [{**remark.place._asdict(), "body": remark.body()} for remark in remarks],
        }
        try:
            self._github.send("POST", f"{self._path}/reviews", review)
        except GithubException as error:
            # GitHub leaves huge files out of its diff, and one comment on such a file fails the whole review.
            if error.status != HTTPStatus.UNPROCESSABLE_ENTITY or can_pass(error) or not remarks:
                raise
            if block:
                self._post(block, [], summary_url)

    def _opening(self, block: bool, remarks: Sequence[inline.Remark], summary_url: str) -> str:
        head = self._pull.head.sha[:10]
        if not block:
            findings = counted(len(remarks), "new finding")
            return f"{findings} at {head}. The [summary]({summary_url}) has the whole review."
        rules = listed(map(markdown.code, dict.fromkeys(finding.rule for finding in self._errors)))
        return (
            f"{counted(len(grouped(self._errors)), 'error')} at {head}: {rules}. "
            f"The [summary]({summary_url}) says what to do. This review is withdrawn once nothing blocks."
        )

    def _is_overruled(self) -> bool:
        """A person dismissed the request for these very errors."""
        alike = [review for review in self._reviews if key_of(review.body) == self._key]
        dismissed = {review.node_id for review in alike if review.state == "DISMISSED"}
        return bool(dismissed - self._closed())

    def _settle_threads(self, plan: inline.Plan) -> None:
        closed = self._closed() | plan.fixed
        self._note_closed(closed)
        settle_threads(self._github, self._pull.number, plan.fixed, reopen=plan.standing & closed)
        self._note_closed(closed - plan.standing)

    def _closed(self) -> set[str]:
        """The node ids of the reviews and threads that the App itself has closed, or was about to."""
        return self._store.pulls.state(self._target, "closed", set[str]) or set()

    def _note_closed(self, closed: set[str]) -> None:
        if closed != self._closed():
            self._store.pulls.set_state(self._target, "closed", closed)
