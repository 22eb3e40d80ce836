"""A pull request's comments, reviews, threads and reactions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import msgspec

from kernelgate_cli.standin.git_store import hunks
from kernelgate_cli.standin.refusal import not_found, require, require_text
from kernelgate_cli.standin.site import BOT, Json, dates, timestamp

if TYPE_CHECKING:
    from kernelgate_cli.standin.pull import Pull

Side = Literal["LEFT", "RIGHT"]


class LineComment(msgspec.Struct, forbid_unknown_fields=True):
    body: str
    path: str
    line: int
    side: Side = "RIGHT"
    start_line: int | None = None
    start_side: Side | None = None


class Conversation:
    def __init__(self, pull: Pull) -> None:
        self._pull = pull
        self._site = pull.repo.site
        self.comments_by_id: dict[int, Json] = {}
        self.reviews_by_id: dict[int, Json] = {}
        self.review_comments_by_id: dict[int, Json] = {}
        self.resolvers: dict[str, str] = {}
        """Who resolved each resolved thread."""
        self._reactions: defaultdict[str, dict[str, None]] = defaultdict(dict)

    def comments(self) -> list[Json]:
        return _copies(self.comments_by_id)

    def bot_comments(self) -> list[Json]:
        return [comment for comment in self.comments() if comment["user"]["login"] == BOT]

    def reviews(self) -> list[Json]:
        return _copies(self.reviews_by_id)

    def review_comments(self) -> list[Json]:
        return _copies(self.review_comments_by_id)

    def threads(self) -> list[Json]:
        by_root = defaultdict(list)
        for comment in self.review_comments():
            by_root[f"PRRT_{comment.get('in_reply_to_id', comment['id'])}"].append(comment)
        return [
            {"id": name, "isResolved": name in self.resolvers, "comments": comments}
            for name, comments in by_root.items()
        ]

    def reactions(self, subject: Json) -> list[str]:
        return list(self._reactions[subject["node_id"]])

    def comment(self, user: str, text: str) -> Json:
        require_text("Body", text)
        comment = self._written("IC", user, text, "issues/comments", "issuecomment-")
        self.comments_by_id[comment["id"]] = {**comment, "issue_url": self._pull.issue_url}
        return self._emit_comment(comment["id"], "created")

    def edit_comment(self, comment_id: int, text: str) -> Json:
        require_text("Body", text)
        changes = {"body": {"from": self.comments_by_id[comment_id]["body"]}}
        self.comments_by_id[comment_id] |= {"body": text, "updated_at": timestamp()}
        return self._emit_comment(comment_id, "edited", changes=changes)

    def delete_comment(self, comment_id: int) -> None:
        self._emit_comment(comment_id, "deleted")
        del self.comments_by_id[comment_id]

    def review(
        self,
        user: str,
        state: str,
        body: str = "",
        comments: Sequence[LineComment] = (),
        commit: str | None = None,
    ) -> Json:
        commit = commit or self._pull.head_sha
        require(state == "COMMENTED" or user != self._pull.author, "Can not review your own pull request")
        # One comment outside the diff fails the whole review.
        places = [self._place(comment, commit) for comment in comments]
        review = self._add_review(user, state, body, commit)
        for comment, place in zip(comments, places, strict=True):
            self._add_review_comment(review, comment.body, place)
        return dict(review)

    def review_comment(self, user: str, text: str, path: str, line: int) -> Json:
        self.review(user, "COMMENTED", comments=[LineComment(text, path, line)])
        return self.review_comments()[-1]

    def reply(self, user: str, text: str, to: int) -> Json:
        require_text("Body", text)
        root = self.review_comments_by_id.get(to)
        if root is None:
            raise not_found()
        require("in_reply_to_id" not in root, "Replies to replies are not supported")
        review = self._add_review(user, "COMMENTED", "", self._pull.head_sha)
        return self._add_review_comment(review, text, {**root, "in_reply_to_id": to})

    def dismiss(self, review_id: int, user: str) -> Json:
        review = self.reviews_by_id[review_id]
        state = review["state"]
        require(state in ("APPROVED", "CHANGES_REQUESTED"), f"Can not dismiss a {state.lower()} review")
        review["state"] = "DISMISSED"
        self._emit_review(review, "dismissed", user)
        return review

    def react(self, subject: Json, content: str) -> None:
        self._reactions[subject["node_id"]][content] = None

    def signature(self, login: str) -> Json:
        is_member = login in self._pull.repo.permissions
        return {"user": self._site.user(login), "author_association": "MEMBER" if is_member else "NONE"}

    def follow_lines(self, old: str, new: str) -> None:
        """Moves each comment with its line. One whose line was edited is outdated, and has none."""
        placed = [comment for comment in self.review_comments_by_id.values() if comment["line"]]
        git = self._pull.repo.git
        changes = {change.old_path: change for change in git.changes(old, new)} if placed else {}
        for comment in placed:
            change, line = changes.get(comment["path"]), comment["line"]
            edits = hunks(git.patch(old, new, change, context=0)) if change else []
            if any(line in edit.old for edit in edits):
                comment["line"] = None
            else:
                shift = sum(len(edit.new) - len(edit.old) for edit in edits if edit.old.stop <= line)
                comment |= {"line": line + shift, "commit_id": new}

    def _place(self, comment: LineComment, commit: str) -> Json:
        require_text("Body", comment.body)
        git, diff = self._pull.repo.git, self._pull.diff
        files = diff.files if commit == self._pull.head_sha else git.changes(diff.merge_base, commit)
        changes = [change for change in files if change.path == comment.path]
        require(changes, "Path could not be resolved")
        patch = git.patch(diff.merge_base, commit, changes[0])
        first = comment.start_line or comment.line
        require(not comment.start_line or first < comment.line, "Start line must precede the end line")
        shown = (hunk.new if comment.side == "RIGHT" else hunk.old for hunk in hunks(patch))
        require(
            any(first in lines and comment.line in lines for lines in shown), "Line could not be resolved"
        )
        commits = {"commit_id": commit, "original_commit_id": commit}
        return {
            **msgspec.structs.asdict(comment),
            **commits,
            "original_line": comment.line,
            "diff_hunk": patch,
        }

    def _written(self, kind: str, user: str, body: str, path: str, anchor: str) -> Json:
        identity = self._site.identity(kind)
        return {
            **identity,
            **dates(),
            **self.signature(user),
            "body": body,
            "url": f"{self._pull.repo.url}/{path}/{identity['id']}",
            "html_url": f"{self._pull.html_url}#{anchor}{identity['id']}",
        }

    def _in_review(self, written: Json) -> Json:
        hrefs = {"self": written["url"], "html": written["html_url"], "pull_request": self._pull.url}
        links = {name: {"href": href} for name, href in hrefs.items()}
        return {**written, "pull_request_url": self._pull.url, "_links": links}

    def _add_review(self, user: str, state: str, body: str, commit: str) -> Json:
        written = self._written("PRR", user, body, f"pulls/{self._pull.number}/reviews", "pullrequestreview-")
        review = {
            **self._in_review(written),
            "state": state,
            "commit_id": commit,
            "submitted_at": timestamp(),
        }
        self.reviews_by_id[review["id"]] = review
        self._pull.reviewers = [login for login in self._pull.reviewers if login != user]
        self._emit_review(review, "submitted", user)
        return review

    def _add_review_comment(self, review: Json, body: str, place: Json) -> Json:
        user = review["user"]["login"]
        written = self._in_review(self._written("PRRC", user, body, "pulls/comments", "discussion_r"))
        comment = {**place, **written, "pull_request_review_id": review["id"]}
        self.review_comments_by_id[comment["id"]] = comment
        fields = {"action": "created", "comment": comment, "pull_request": self._pull.json()}
        self._pull.repo.emit("pull_request_review_comment", user, **fields)
        return dict(comment)

    def _emit_review(self, review: Json, action: str, user: str) -> None:
        # Unlike the API, a webhook has the state in lower case, and null for an empty body.
        review = {**review, "state": review["state"].lower(), "body": review["body"] or None}
        self._pull.repo.emit(
            "pull_request_review", user, action=action, review=review, pull_request=self._pull.json()
        )

    def _emit_comment(self, comment_id: int, action: str, **fields: object) -> Json:
        comment = self.comments_by_id[comment_id]
        issue = {**self._pull.issue(), "pull_request": {"url": self._pull.url}}
        sender = comment["user"]["login"]
        self._pull.repo.emit("issue_comment", sender, action=action, comment=comment, issue=issue, **fields)
        return dict(comment)


def _copies(by_id: dict[int, Json]) -> list[Json]:
    return [dict(each) for each in list(by_id.values())]
