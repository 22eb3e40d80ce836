"""Blobs, trees, commits and branches, written through the API."""

import base64
from typing import Annotated, Literal

from flask.typing import ResponseReturnValue as Answer
from msgspec import UNSET, Meta, UnsetType

from kernelgate_cli.standin.refusal import Refused, require
from kernelgate_cli.standin.repo import Repo
from kernelgate_cli.standin.rest.endpoint import Body, body, grant, in_repo
from kernelgate_cli.standin.site import BOT, Json
from kernelgate_engine.source.tree import Entry

ObjectId = Annotated[str, Meta(pattern=r"^[0-9a-f]{40}\Z")]

_WRITE = "contents:write"


class NewBlob(Body):
    content: str
    encoding: Literal["utf-8", "base64"] = "utf-8"


class TreeItem(Body):
    path: str
    mode: Literal["100644", "100755", "120000", "160000"]
    type: Literal["blob", "commit"]
    sha: ObjectId | UnsetType | None = UNSET
    content: str | None = None


class NewTree(Body):
    tree: Annotated[list[TreeItem], Meta(min_length=1)]
    base_tree: ObjectId | None = None


class NewCommit(Body):
    message: str
    tree: ObjectId
    parents: list[ObjectId] = []


class NewRef(Body):
    ref: str
    sha: ObjectId


@in_repo("POST /git/blobs", _WRITE)
def create_blob(repo: Repo) -> Answer:
    new = body(NewBlob)
    content = base64.b64decode(new.content) if new.encoding == "base64" else new.content.encode()
    sha = repo.git.text("hash-object", "-w", "--stdin", feed=content)
    return {"sha": sha, "url": f"{repo.url}/git/blobs/{sha}"}, 201


@in_repo("POST /git/trees", _WRITE)
def create_tree(repo: Repo) -> Answer:
    new = body(NewTree)
    base = repo.git.find(new.base_tree, "tree") if new.base_tree else None
    require(base or not new.base_tree, "base_tree is not a valid tree oid")
    held = set(repo.git.paths(base)) if base else set()
    files: dict[str, str | Entry | None] = {}
    for item in new.tree:
        require((item.sha is UNSET) != (item.content is None), "Must supply either tree.sha or tree.content")
        require(item.sha is not None or item.path in held, "GitRPC::BadObjectState")
        require((item.type == "commit") == (item.mode == "160000"), "tree.mode does not match tree.type")
        files[item.path] = Entry(item.mode, item.sha) if isinstance(item.sha, str) else item.content
    repo.git.obtain(item.sha for item in new.tree if item.sha and item.type == "blob")
    sha = repo.git.text("rev-parse", f"{repo.git.commit(files, [], 'A tree', BOT, base)}^{{tree}}")
    rows = (row.split(maxsplit=3) for row in repo.git.text("ls-tree", "-z", sha).split("\0")[:-1])
    items = [dict(zip(("mode", "type", "sha", "path"), row, strict=True)) for row in rows]
    return {"sha": sha, "url": f"{repo.url}/git/trees/{sha}", "truncated": False, "tree": items}, 201


@in_repo("POST /git/commits", _WRITE)
def create_commit(repo: Repo) -> Answer:
    new = body(NewCommit)
    return _commit_json(repo, repo.git.commit({}, new.parents, new.message, BOT, new.tree)), 201


@in_repo("GET /git/matching-refs/heads", "contents:read")
def list_branches(repo: Repo) -> Answer:
    return [_ref(repo, branch) for branch in sorted(repo.branches)]


@in_repo("POST /git/refs", _WRITE)
def create_ref(repo: Repo) -> Answer:
    new = body(NewRef)
    branch = new.ref.removeprefix("refs/heads/")
    require(branch != new.ref, "The stand-in only has branches")
    require(branch not in repo.branches, "Reference already exists")
    move_as_app(repo, branch, new.sha)
    return _ref(repo, branch), 201


def move_as_app(repo: Repo, branch: str, commit: str) -> None:
    require(repo.git.find(commit), "Object does not exist")
    if branch in repo.protected:
        raise Refused(422, f"Protected branch update failed for refs/heads/{branch}.")
    added = ("log", "--format=", "--name-only", "--no-renames", commit, "--not", "--branches")
    if repo.git.text(*added, "--", ".github/workflows"):
        grant().require("workflows:write")
    repo.move(branch, commit, BOT)


def _commit_json(repo: Repo, sha: str) -> Json:
    fields = repo.git.text("log", "-1", "--format=%T%n%P%n%an%n%ae%n%aI%n%B", sha).split("\n", 5)
    tree, parents, name, email, date, message = fields

    def place(commit: str) -> Json:
        return {
            "sha": commit,
            "url": f"{repo.url}/git/commits/{commit}",
            "html_url": f"{repo.html_url}/commit/{commit}",
        }

    unsigned = dict.fromkeys(("signature", "payload", "verified_at"))
    return {
        **place(sha),
        **{key: {"name": name, "email": email, "date": date} for key in ("author", "committer")},
        "node_id": f"C_{sha}",
        "message": message,
        "tree": {"sha": tree, "url": f"{repo.url}/git/trees/{tree}"},
        "parents": [place(parent) for parent in parents.split()],
        "verification": {"verified": False, "reason": "unsigned", **unsigned},
    }


def _ref(repo: Repo, branch: str) -> Json:
    sha, ref = repo.tip(branch), f"refs/heads/{branch}"
    target = {"type": "commit", "sha": sha, "url": f"{repo.url}/git/commits/{sha}"}
    return {"ref": ref, "node_id": f"REF_{sha}", "url": f"{repo.url}/git/{ref}", "object": target}
