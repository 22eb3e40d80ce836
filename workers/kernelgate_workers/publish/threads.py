"""Resolving and reopening review threads, which only GraphQL can do."""

from collections.abc import Collection, Iterator
from typing import Generic, TypeVar

import msgspec

from kernelgate_workers.github.client import Client

Item = TypeVar("Item")

_THREADS = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { id isResolved comments(first: 1) { nodes { id } } }
      }
    }
  }
}"""
_RESOLVE = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }"
_REOPEN = "mutation($id: ID!) { unresolveReviewThread(input: {threadId: $id}) { thread { id } } }"


class _Node(msgspec.Struct, frozen=True, rename="camel"):
    id: str


class _PageInfo(msgspec.Struct, frozen=True, rename="camel"):
    has_next_page: bool = False
    end_cursor: str | None = None


class _Connection(msgspec.Struct, Generic[Item], frozen=True, rename="camel"):
    nodes: list[Item]
    page_info: _PageInfo = _PageInfo()


class _Thread(_Node, frozen=True):
    is_resolved: bool
    comments: _Connection[_Node]


def settle_threads(github: Client, number: int, resolve: Collection[str], reopen: Collection[str]) -> None:
    """Each thread is named by the node id of its first comment."""
    if not resolve and not reopen:
        return
    for thread in _threads(github, number):
        wrongly_set = reopen if thread.is_resolved else resolve
        if any(comment.id in wrongly_set for comment in thread.comments.nodes):
            github.graphql(_REOPEN if thread.is_resolved else _RESOLVE, {"id": thread.id})


def _threads(github: Client, number: int) -> Iterator[_Thread]:
    owner, name = github.name.split("/")
    after = None
    while True:
        variables = {"owner": owner, "name": name, "number": number, "after": after}
        answer = github.graphql(_THREADS, variables, dict[str, dict[str, dict[str, _Connection[_Thread]]]])
        page = answer["repository"]["pullRequest"]["reviewThreads"]
        yield from page.nodes
        if not page.page_info.has_next_page:
            return
        after = page.page_info.end_cursor
