"""A repository, who may do what in it, and its pull requests."""

from flask import request
from flask.typing import ResponseReturnValue as Answer

from kernelgate_cli.standin.pull import Pull
from kernelgate_cli.standin.refusal import require, require_text
from kernelgate_cli.standin.repo import Repo
from kernelgate_cli.standin.rest.endpoint import Body, body, in_repo, page
from kernelgate_cli.standin.site import BOT, Json

_LEGACY_ROLES = {"maintain": "write", "triage": "read"}
_NOT_IN_LISTS = (
    "merged mergeable mergeable_state merged_by comments review_comments maintainer_can_modify commits "
    "additions deletions changed_files"
)


class NewPull(Body):
    title: str
    head: str
    base: str
    body: str | None = None
    draft: bool = False
    maintainer_can_modify: bool = False


@in_repo("GET ", "metadata:read")
def get_repo(repo: Repo) -> Answer:
    return repo.json()


@in_repo("GET /collaborators/<login>/permission", "metadata:read")
def get_permission(repo: Repo, login: str) -> Answer:
    role = repo.role_of(login)
    user = {**repo.site.user(login), "role_name": role}
    return {"permission": _LEGACY_ROLES.get(role, role), "role_name": role, "user": user}


@in_repo("GET /pulls/<int:number>", "pull_requests:read")
def get_pull(pull: Pull) -> Answer:
    return pull.json()


@in_repo("GET /pulls", "pull_requests:read")
def list_pulls(repo: Repo) -> Answer:
    state, base, head = (
        request.args.get("state", "open"),
        request.args.get("base"),
        request.args.get("head", ""),
    )
    pulls = [
        pull for pull in repo.pulls.values() if state in (pull.state, "all") and base in (pull.base, None)
    ]
    # GitHub ignores a `head` that names no owner.
    return page([each for each in _listed(pulls) if ":" not in head or each["head"]["label"] == head])


@in_repo("POST /pulls", "pull_requests:write")
def create_pull(repo: Repo) -> Answer:
    new = body(NewPull)
    branch = new.head.removeprefix(f"{repo.owner}:")
    require_text("Title", new.title)
    require(len(new.title) <= 256, "title is too long (maximum is 256 characters)")
    require(
        branch in repo.branches and new.base in repo.branches, "Validation Failed: head or base is invalid"
    )
    twins = [
        pull for pull in repo.open_pulls() if (pull.branch, pull.base, pull.fork) == (branch, new.base, False)
    ]
    require(not twins, f"A pull request already exists for {repo.owner}:{branch}.")
    pull = repo.open_pull(
        head=repo.tip(branch),
        base=new.base,
        branch=branch,
        title=new.title,
        body=new.body,
        author=BOT,
        draft=new.draft,
    )
    return pull.json(), 201


@in_repo("GET /commits/<commit>/pulls", "pull_requests:read")
def list_pulls_of_commit(repo: Repo, commit: str) -> Answer:
    """A commit that only a fork has is found in no pull request."""
    require(repo.git.find(commit), f"No commit found for SHA: {commit}")
    held = [pull for pull in repo.open_pulls() if commit in pull.diff.commits and not pull.fork]
    merged = [pull for pull in repo.pulls.values() if commit in pull.merged_commits]
    return page(_listed(merged or held))


def _listed(pulls: list[Pull]) -> list[Json]:
    left_out = _NOT_IN_LISTS.split()
    return [{k: v for k, v in pull.json().items() if k not in left_out} for pull in reversed(pulls)]
