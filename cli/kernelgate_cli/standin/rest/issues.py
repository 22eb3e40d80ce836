"""The side of a pull request that is an issue: comments, labels and reactions."""

from flask.typing import ResponseReturnValue as Answer

from kernelgate_cli.standin.pull import Pull
from kernelgate_cli.standin.refusal import Refused, require
from kernelgate_cli.standin.repo import Repo
from kernelgate_cli.standin.rest.endpoint import Body, body, in_repo, one, page
from kernelgate_cli.standin.site import BOT

_READ = "issues:read|pull_requests:read"
_WRITE = "issues:write|pull_requests:write"


class Text(Body):
    body: str


class Labels(Body):
    labels: list[str]


@in_repo("GET /issues/<int:number>/comments", _READ)
def list_comments(pull: Pull) -> Answer:
    return page(pull.comments())


@in_repo("POST /issues/<int:number>/comments", _WRITE)
def create_comment(pull: Pull) -> Answer:
    return pull.comment(BOT, body(Text).body), 201


@in_repo("PATCH /issues/comments/<int:comment_id>", _WRITE)
def edit_comment(repo: Repo, comment_id: int) -> Answer:
    return _holder(repo, comment_id).edit_comment(comment_id, body(Text).body)


@in_repo("GET /issues/<int:number>/labels", _READ)
def list_labels(pull: Pull) -> Answer:
    return page(pull.issue()["labels"])


@in_repo("POST /issues/<int:number>/labels", _WRITE)
def add_labels(pull: Pull) -> Answer:
    names = body(Labels).labels
    require(names, "labels must have at least one item")
    for name in names:
        pull.label(name, BOT)
    return list(pull.issue()["labels"])


@in_repo("DELETE /issues/<int:number>/labels/<path:name>", _WRITE)
def remove_label(pull: Pull, name: str) -> Answer:
    if name.lower() not in map(str.lower, pull.labels()):
        raise Refused(404, "Label does not exist")
    pull.unlabel(name, BOT)
    return list(pull.issue()["labels"])


def _holder(repo: Repo, comment_id: int) -> Pull:
    return one({each: pull for pull in repo.pulls.values() for each in pull.comments_by_id}, comment_id)
