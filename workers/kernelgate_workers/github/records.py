"""The fields of GitHub's objects that kernelgate reads. All others are ignored."""

from typing import Annotated

import msgspec

CommitId = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{40}\Z")]


class Record(msgspec.Struct, frozen=True, kw_only=True):
    pass


class User(Record, frozen=True):
    login: str
    type: str = "User"


class Repo(Record, frozen=True):
    id: int
    full_name: str
    clone_url: str
    html_url: str
    default_branch: str = ""


class Branch(Record, frozen=True):
    ref: str
    sha: CommitId
    repo: Repo | None = None
    """None once a fork has been deleted."""


class BaseBranch(Record, frozen=True):
    """GitHub's `sha` of a base lags behind the branch, so it is left out: the mirror gives the tip."""

    ref: str
    repo: Repo


class Label(Record, frozen=True):
    name: str


class Pull(Record, frozen=True):
    number: int
    state: str
    title: str
    head: Branch
    base: BaseBranch
    html_url: str = ""
    user: User | None = None
    draft: bool = False
    merged: bool = False
    merge_commit_sha: str | None = None
    commits: int = 0
    maintainer_can_modify: bool = False
    labels: tuple[Label, ...] = ()

    @property
    def is_open(self) -> bool:
        return self.state == "open"

    @property
    def is_from_fork(self) -> bool:
        return self.head.repo is None or self.head.repo.full_name != self.base.repo.full_name


class Comment(Record, frozen=True):
    id: int
    node_id: str = ""
    body: str = ""
    user: User | None = None


class ReviewComment(Comment, frozen=True):
    path: str = ""
    line: int | None = None
    """None once the line has left the diff."""


class Review(Record, frozen=True):
    id: int
    state: str
    node_id: str = ""
    body: str | None = None
    user: User | None = None
    commit_id: str | None = None


class Owner(Record, frozen=True):
    login: str = ""
    """An enterprise has none."""


class AppIdentity(Record, frozen=True):
    id: int
    slug: str = ""
    owner: Owner | None = None


class CheckOutput(Record, frozen=True):
    title: str | None = None
    annotations_count: int = 0


class CheckRun(Record, frozen=True):
    id: int
    name: str
    status: str
    conclusion: str | None = None
    external_id: str | None = None
    app: AppIdentity | None = None
    output: CheckOutput = CheckOutput()

    @property
    def is_pending(self) -> bool:
        return self.status != "completed"
