"""The App's comments. A hidden marker in each lets a retried job find what it has already posted."""

import re

from kernelgate_workers.github.client import Client
from kernelgate_workers.github.records import Comment
from kernelgate_workers.publish.limits import MAX_BYTES, fitted

_MARKER = re.compile(r"<!-- kernelgate: (.*?) -->")


def marker(key: str) -> str:
    return f"<!-- kernelgate: {key} -->"


def marked(key: str, body: str) -> str:
    return fitted(f"{marker(key)}\n{body}", MAX_BYTES)


def key_of(body: str | None) -> str | None:
    """Only the first line counts, since the rest may quote a pull request's own text."""
    found = _MARKER.match(body or "")
    return found[1] if found else None


def find_comment(github: Client, number: int, key: str) -> Comment | None:
    comments = github.each(f"/issues/{number}/comments", Comment)
    return next((c for c in comments if github.is_own(c.user) and key_of(c.body) == key), None)


def post_comment(github: Client, number: int, key: str, body: str) -> Comment:
    return github.send("POST", f"/issues/{number}/comments", {"body": marked(key, body)}, Comment)


def post_once(github: Client, number: int, key: str, body: str) -> None:
    if find_comment(github, number, key) is None:
        post_comment(github, number, key, body)


def edit_comment(github: Client, comment_id: int, key: str, body: str) -> None:
    github.send("PATCH", f"/issues/comments/{comment_id}", {"body": marked(key, body)})


def keep_comment(github: Client, number: int, key: str, body: str, create: bool = True) -> int | None:
    """Makes the comment with this key say `body`, and returns its id."""
    found = find_comment(github, number, key)
    if found is None:
        return post_comment(github, number, key, body).id if create else None
    if found.body != marked(key, body):
        edit_comment(github, found.id, key, body)
    return found.id
