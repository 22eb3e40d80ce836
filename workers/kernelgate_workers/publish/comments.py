"""The App's comments. A hidden marker in each lets a retried job find what it has already posted."""

import re

from kernelgate_workers.github.client import Client
from kernelgate_workers.github.records import Comment
from kernelgate_workers.publish.limits import fitted

_MARKER = re.compile(r"<!-- kernelgate: (.*?) -->")


def marked(key: str, body: str) -> str:
    return fitted(f"<!-- kernelgate: {key} -->\n{body}")


def key_of(body: str | None) -> str | None:
    """Only the first line counts, since the rest may quote a pull request's own text."""
    found = _MARKER.match(body or "")
    return found[1] if found else None


def edit_comment(github: Client, comment_id: int, key: str, body: str) -> None:
    github.send("PATCH", f"/issues/comments/{comment_id}", {"body": marked(key, body)})


def keep_comment(github: Client, number: int, key: str, body: str, create: bool = True) -> int | None:
    """Makes the comment with this key say `body`, and returns its id."""
    path = f"/issues/{number}/comments"
    own = (comment for comment in github.each(path, Comment) if github.is_own(comment.user))
    found = next((comment for comment in own if key_of(comment.body) == key), None)
    if found is None:
        return github.send("POST", path, {"body": marked(key, body)}, Comment).id if create else None
    if found.body != marked(key, body):
        edit_comment(github, found.id, key, body)
    return found.id
