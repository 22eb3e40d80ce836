"""Commits made by the App. GitHub signs those that come through its API."""

from base64 import b64encode
from collections.abc import Mapping

from kernelgate_engine.source.tree import SUBMODULE_MODE, Tree
from kernelgate_workers.github.client import Client
from kernelgate_workers.github.records import CommitId, Record

_APPEND = (
    "mutation($input: CreateCommitOnBranchInput!) { createCommitOnBranch(input: $input) { commit { oid } } }"
)


class _Object(Record, frozen=True):
    sha: CommitId


class _Commit(Record, frozen=True):
    oid: CommitId


class _Appended(Record, frozen=True):
    commit: _Commit


def append_commit(
    github: Client, repository: str, branch: str, head: str, message: str, files: Mapping[str, bytes | None]
) -> str:
    """GitHub refuses it unless the branch is still at `head`."""
    headline, _, body = message.partition("\n\n")
    additions = [{"path": path, "contents": _encoded(new)} for path, new in files.items() if new is not None]
    deletions = [{"path": path} for path, new in files.items() if new is None]
    change = {
        "branch": {"repositoryNameWithOwner": repository, "branchName": branch},
        "expectedHeadOid": head,
        "message": {"headline": headline, "body": body},
        "fileChanges": {"additions": additions, "deletions": deletions},
    }
    return github.graphql(_APPEND, {"input": change}, dict[str, _Appended])["createCommitOnBranch"].commit.oid


def create_commit(
    github: Client, parent: Tree, parent_tree_id: str, new: Tree, known: Tree, message: str
) -> str:
    """A commit on no branch yet. Unlike `append_commit` it keeps modes, and sends no blob of `known`."""
    items: list[dict[str, str | None]] = []
    for path in new.changed_since(parent):
        entry = new.entries.get(path) or parent.entries[path]
        mode, object_id = entry.mode, entry.object_id
        item = {"path": path, "mode": mode, "type": "commit" if mode == SUBMODULE_MODE else "blob"}
        if path not in new:
            items.append({**item, "sha": None})
        elif object_id == known.object_id(path):
            items.append({**item, "sha": object_id})
        else:
            items.append({**item, **_content(github, new.read(path))})
    tree = github.send("POST", "/git/trees", {"base_tree": parent_tree_id, "tree": items}, _Object)
    commit = {"message": message, "tree": tree.sha, "parents": [parent.commit]}
    return github.send("POST", "/git/commits", commit, _Object).sha


def _content(github: Client, content: bytes) -> dict[str, str]:
    """Text goes inside the tree's request, since GitHub allows only 80 writes a minute."""
    try:
        return {"content": content.decode()}
    except UnicodeDecodeError:
        blob = {"content": _encoded(content), "encoding": "base64"}
        return {"sha": github.send("POST", "/git/blobs", blob, _Object).sha}


def _encoded(content: bytes) -> str:
    return b64encode(content).decode()
