"""Reviews, their comments on lines, and requests for them."""

from typing import Literal

from flask.typing import ResponseReturnValue as Answer

from kernelgate_cli.standin.conversation import LineComment
from kernelgate_cli.standin.pull import Pull
from kernelgate_cli.standin.refusal import require, require_text
from kernelgate_cli.standin.repo import Repo
from kernelgate_cli.standin.rest.endpoint import Body, body, in_repo, one, page
from kernelgate_cli.standin.rest.issues import Text
from kernelgate_cli.standin.site import BOT

_READ = "pull_requests:read"
_WRITE = "pull_requests:write"
_STATES = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}


class NewReview(Body):
    """Without `event` GitHub keeps a draft that nobody sees, so the stand-in insists on it."""

    event: Literal["APPROVE", "REQUEST_CHANGES", "COMMENT"]
    commit_id: str
    body: str = ""
    comments: list[LineComment] = []


class Dismissal(Body):
    message: str
    event: Literal["DISMISS"] = "DISMISS"


class Reviewers(Body):
    reviewers: list[str] = []
    team_reviewers: list[str] = []


@in_repo("GET /pulls/<int:number>/reviews", _READ)
def list_reviews(pull: Pull) -> Answer:
    return page(pull.reviews())


@in_repo("POST /pulls/<int:number>/reviews", _WRITE)
def create_review(pull: Pull) -> Answer:
    new = body(NewReview)
    require(new.commit_id in pull.diff.commits, "The commitOID is not part of the pull request")
    if new.body or not (new.comments or new.event == "APPROVE"):
        require_text("Body", new.body)
    return pull.review(BOT, _STATES[new.event], new.body, new.comments, new.commit_id)


@in_repo("PUT /pulls/<int:number>/reviews/<int:review_id>/dismissals", _WRITE)
def dismiss_review(pull: Pull, review_id: int) -> Answer:
    review, message = one(pull.reviews_by_id, review_id), body(Dismissal).message
    require_text("Message", message)
    pull.dismiss(review_id, BOT)
    review["dismissal_message"] = message
    return review


@in_repo("GET /pulls/<int:number>/comments", _READ)
def list_comments(pull: Pull) -> Answer:
    # An outdated comment's `line` is null on GitHub, though the description says otherwise.
    return page(pull.review_comments())


@in_repo("PATCH /pulls/comments/<int:comment_id>", _WRITE)
def edit_comment(repo: Repo, comment_id: int) -> Answer:
    comment, text = _holder(repo, comment_id).review_comments_by_id[comment_id], body(Text).body
    require_text("Body", text)
    comment["body"] = text
    return comment


@in_repo("POST /pulls/<int:number>/requested_reviewers", _WRITE)
def request_reviews(pull: Pull) -> Answer:
    wanted = body(Reviewers)
    require(wanted.reviewers or wanted.team_reviewers, "reviewers or team_reviewers is required")
    for login in wanted.reviewers:
        require(login.lower() != pull.author.lower(), "Review cannot be requested from pull request author.")
        is_collaborator = pull.repo.permissions.get(login, "none") != "none"
        require(is_collaborator, "Reviews may only be requested from collaborators.")
    pull.reviewers = list(dict.fromkeys([*pull.reviewers, *wanted.reviewers]))
    pull.teams = list(dict.fromkeys([*pull.teams, *wanted.team_reviewers]))
    pull.emit("review_requested", BOT)
    return pull.json(), 201


def _holder(repo: Repo, comment_id: int) -> Pull:
    return one(
        {each: pull for pull in repo.pulls.values() for each in pull.review_comments_by_id}, comment_id
    )
