"""GraphQL: threads, reactions to reviews, and commits. As on GitHub, an error comes with status 200."""

from __future__ import annotations

import base64
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from kernelgate_cli.standin.pull import Pull
from kernelgate_cli.standin.refusal import Refused, not_found, require
from kernelgate_cli.standin.rest.endpoint import Body, body, github, grant, one, routes
from kernelgate_cli.standin.rest.git_data import move_as_app
from kernelgate_cli.standin.site import BOT, Json

if TYPE_CHECKING:
    from graphql import GraphQLError, GraphQLSchema

_ERROR_TYPES = {403: "FORBIDDEN", 404: "NOT_FOUND", 409: "STALE_DATA", 422: "UNPROCESSABLE"}
_REACTIONS = {"THUMBS_UP": "+1", "THUMBS_DOWN": "-1"}


class Query(Body):
    query: str
    variables: Json | None = None


@routes.post("/api/graphql")
def answer() -> Json:
    from graphql import graphql_sync  # Slow to import, and most reviews need none of it.

    grant()
    asked, schema = body(Query), _schema()
    with github().site.lock:
        result = graphql_sync(schema, asked.query, _ROOT, variable_values=asked.variables)
    return {"data": result.data} | ({"errors": list(map(_error, result.errors))} if result.errors else {})


@cache
def _schema() -> GraphQLSchema:
    from graphql import build_schema

    return build_schema(Path(__file__).with_name("schema.graphql").read_text())


def _error(error: GraphQLError) -> Json:
    cause = error.original_error
    return {**error.formatted, **({"type": _ERROR_TYPES[cause.status]} if isinstance(cause, Refused) else {})}


def _repository(_: object, owner: str, name: str) -> Json:
    repo = github().find_repo(f"{owner}/{name}", grant().installation_id)

    def pull_request(_: object, number: int) -> Json:
        grant().require("pull_requests:read")
        pull = one(repo.pulls, number)
        return {"reviewThreads": _connection([_thread(pull, thread) for thread in pull.threads()])}

    return {"pullRequest": pull_request}


def _connection(nodes: list[Json]) -> Callable[..., Json]:
    def resolve(_: object, first: int = 0, after: str | None = None) -> Json:
        require(1 <= first <= 100, "You must provide a `first` value of 1 to 100 to paginate the connection.")
        end = int(after or 0) + first
        page = {"hasNextPage": end < len(nodes), "endCursor": str(end)}
        return {"nodes": nodes[end - first : end], "pageInfo": page, "totalCount": len(nodes)}

    return resolve


def _thread(pull: Pull, thread: Json) -> Json:
    root, resolver = thread["comments"][0], pull.resolvers.get(thread["id"])
    comments = [
        {
            "id": comment["node_id"],
            "fullDatabaseId": str(comment["id"]),
            "body": comment["body"],
            # Here a bot's login has no suffix.
            "author": {"login": comment["user"]["login"].removesuffix("[bot]")},
            "viewerDidAuthor": comment["user"]["login"] == BOT,
        }
        for comment in thread["comments"]
    ]
    return {
        "id": thread["id"],
        "isResolved": bool(resolver),
        "resolvedBy": resolver and {"login": resolver},
        "isOutdated": root["line"] is None,
        "path": root["path"],
        "line": root["line"],
        "comments": _connection(comments),
    }


def _pulls() -> list[Pull]:
    """Of the caller's installation."""
    installation_id = grant().installation_id
    repos = (repo for repo in github().repos.values() if repo.installation_id == installation_id)
    return [pull for repo in repos for pull in repo.pulls.values()]


def _writable(node_id: str) -> tuple[Pull, Json]:
    grant().require("pull_requests:write")
    for pull in _pulls():
        for node in (*pull.comments(), *pull.reviews(), *pull.review_comments(), *pull.threads()):
            if node.get("node_id", node["id"]) == node_id:
                return pull, node
    raise not_found()


def _resolve(_: object, input: Json) -> Json:
    pull, thread = _writable(input["threadId"])
    pull.resolvers[thread["id"]] = BOT
    return {"thread": _thread(pull, thread)}


def _unresolve(_: object, input: Json) -> Json:
    pull, thread = _writable(input["threadId"])
    pull.resolvers.pop(thread["id"], None)
    return {"thread": _thread(pull, thread)}


def _react(_: object, input: Json) -> Json:
    pull, subject = _writable(input["subjectId"])
    pull.react(subject, _REACTIONS.get(input["content"], input["content"].lower()))
    return {}


def _commit(_: object, input: Json) -> Json:
    caller, name, branch = grant(), input["branch"]["repositoryNameWithOwner"], input["branch"]["branchName"]
    caller.require("contents:write")
    fork = None if name.lower() in github().repos else _editable_fork(name, branch)
    repo = fork.repo if fork else github().find_repo(name, caller.installation_id)
    tip = fork.head_sha if fork else one(repo.branches, branch)
    if tip != input["expectedHeadOid"]:
        raise Refused(409, f'Expected branch to point to "{input["expectedHeadOid"]}" but it did not.')
    changes = input.get("fileChanges") or {"additions": [], "deletions": []}
    files: dict[str, bytes | None] = {file["path"]: None for file in changes["deletions"]}
    require(files.keys() <= {*repo.files(tip)}, "A path was requested for deletion which does not exist")
    files |= {
        file["path"]: base64.b64decode(file["contents"], validate=True) for file in changes["additions"]
    }
    message = "\n\n".join(filter(None, input["message"].values()))
    commit = repo.git.commit(files, [tip], message, BOT)
    if fork:
        fork.synchronize(commit, BOT)
    else:
        move_as_app(repo, branch, commit)
    return {"commit": {"oid": commit, "url": f"{repo.html_url}/commit/{commit}"}}


def _editable_fork(name: str, branch: str) -> Pull:
    """The App is not installed on a fork, so only a pull request that allows edits lets it in."""
    for pull in _pulls():
        is_from_there = (pull.fork, f"{pull.author}/{pull.repo.name}", pull.branch) == (True, name, branch)
        if is_from_there and pull.state == "open" and pull.maintainer_can_modify:
            return pull
    raise Refused(403, "Resource not accessible by integration")


_ROOT = {
    "repository": _repository,
    "resolveReviewThread": _resolve,
    "unresolveReviewThread": _unresolve,
    "addReaction": _react,
    "createCommitOnBranch": _commit,
}
