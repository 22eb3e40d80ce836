"""A pull request: what people do to it, and what it shows."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from kernelgate_cli.standin.conversation import Conversation
from kernelgate_cli.standin.git_store import FileChange, Files
from kernelgate_cli.standin.site import Json, dates, links, timestamp

if TYPE_CHECKING:
    from kernelgate_cli.standin.repo import Repo


class Diff(NamedTuple):
    merge_base: str
    commits: list[str]
    files: list[FileChange]
    additions: int
    deletions: int


@dataclass(eq=False, repr=False)
class Pull(Conversation):
    repo: Repo
    number: int
    head_sha: str
    base: str
    branch: str
    title: str
    body: str | None
    author: str
    draft: bool
    fork: bool
    maintainer_can_modify: bool
    state: str = "open"
    merge_commit: str | None = None
    merged_commits: list[str] = field(default_factory=list)
    label_names: list[str] = field(default_factory=list)
    reviewers: list[str] = field(default_factory=list)
    teams: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        super().__init__(self)
        self.identity = {**self.repo.site.identity("PR"), **dates()}
        self._compare()

    @property
    def url(self) -> str:
        return f"{self.repo.url}/pulls/{self.number}"

    @property
    def issue_url(self) -> str:
        return f"{self.repo.url}/issues/{self.number}"

    @property
    def html_url(self) -> str:
        return f"{self.repo.html_url}/pull/{self.number}"

    def push(self, files: Files, amend: bool = False, message: str = "Change") -> str:
        """After `amend`, the old head can no longer be fetched."""
        git, old = self.repo.git, self.head_sha
        with self.repo.site.lock:
            parents = git.text("rev-parse", f"{old}^@").split() if amend else [old]
            commit = git.commit(files, parents, message, self.author, git.find(old, "tree"))
            self.set_head(commit)
            if amend and commit != old:
                git.gone.add(old)
            return commit

    def set_head(self, commit: str) -> None:
        if self.fork:
            self.synchronize(commit, self.author)
        else:
            self.repo.move(self.branch, commit, self.author)

    def synchronize(self, commit: str, sender: str) -> None:
        before, self.head_sha = self.head_sha, commit
        self._compare()
        self.follow_lines(before, commit)
        self.emit("synchronize", sender, before=before, after=commit)

    def retarget(self, base: str) -> None:
        changes = {"base": {"ref": {"from": self.base}, "sha": {"from": self.base_sha}}}
        self.base = base
        self._compare()
        self.emit("edited", self.author, changes=changes)

    def edit(self, title: str) -> None:
        changes, self.title = {"title": {"from": self.title}}, title
        self.emit("edited", self.author, changes=changes)

    def set_draft(self, draft: bool) -> None:
        self.draft = draft
        self.emit("converted_to_draft" if draft else "ready_for_review", self.author)

    def close(self) -> None:
        self.state = "closed"
        self.emit("closed", self.author)

    def reopen(self) -> None:
        self.state = "open"
        self.emit("reopened", self.author)

    def merge(self, method: str = "squash") -> str:
        with self.repo.site.lock:
            self.state, self.merge_commit = "closed", self._merged(method)
            self.merged_commits = self.repo.git.commits(self.repo.tip(self.base), self.merge_commit)
            self.repo.move(self.base, self.merge_commit, "maintainer")
            self.emit("closed", "maintainer")
            return self.merge_commit

    def enqueue(self) -> str:
        """Puts it in the merge queue, and returns the merge group's commit."""
        tip, commit = self.repo.tip(self.base), self._merged("merge")
        branch = f"gh-readonly-queue/{self.base}/pr-{self.number}-{tip}"
        self.repo.move(branch, commit, "maintainer")
        refs = {"head_ref": f"refs/heads/{branch}", "base_ref": f"refs/heads/{self.base}"}
        group = {"head_sha": commit, "base_sha": tip, **refs}
        self.repo.emit("merge_group", "maintainer", action="checks_requested", merge_group=group)
        return commit

    def label(self, name: str, sender: str = "maintainer") -> None:
        label = self.repo.label(name)
        if label["name"] not in self.label_names:
            self.label_names.append(label["name"])
            self.emit("labeled", sender, label=label)

    def unlabel(self, name: str, sender: str = "maintainer") -> None:
        label = self.repo.label(name)
        self.label_names.remove(label["name"])
        self.emit("unlabeled", sender, label=label)

    def rerequest(self, check: str = "kernelgate", user: str = "maintainer") -> None:
        self.repo.checks.emit(self._latest()[check], "rerequested", user)

    def rerequest_suite(self, user: str = "maintainer") -> None:
        self.repo.emit(
            "check_suite", user, action="rerequested", check_suite=self.repo.checks.suite(self.head_sha)
        )

    def press(self, identifier: str, user: str = "maintainer", check: str = "kernelgate") -> None:
        self.repo.checks.press(self._latest()[check], identifier, user)

    def check(self, name: str = "kernelgate") -> Json | None:
        return next((run for run in self.check_runs() if run["name"] == name), None)

    def check_runs(self) -> list[Json]:
        """The latest of each name on the head, with its annotations and buttons."""
        return [self.repo.checks.in_full(run) for run in self._latest().values()]

    def labels(self) -> list[str]:
        return list(self.label_names)

    def requested_reviewers(self) -> list[str]:
        return list(self.reviewers)

    def requested_teams(self) -> list[str]:
        return list(self.teams)

    def emit(self, action: str, sender: str, **fields: object) -> None:
        fields |= {"action": action, "number": self.number, "pull_request": self.json()}
        self.repo.emit("pull_request", sender, **fields)

    def json(self) -> Json:
        site = self.repo.site
        hrefs = "comments commits statuses html issue review_comments review_comment self"
        return {
            **self.issue(),
            **links(self.url, "diff patch commits review_comments review_comment comments statuses"),
            "_links": {name: {"href": self.url} for name in hrefs.split()},
            "url": self.url,
            "issue_url": self.issue_url,
            "head": self._side(self.branch, self.head_sha, self.author if self.fork else None),
            "base": self._side(self.base, self.base_sha, None),
            "requested_reviewers": [site.user(login) for login in self.reviewers],
            "requested_teams": [self.team(slug) for slug in self.teams],
            "merged": bool(self.merge_commit),
            "merged_at": timestamp() if self.merge_commit else None,
            "merged_by": site.user("maintainer") if self.merge_commit else None,
            "merge_commit_sha": self.merge_commit,
            "mergeable": None,
            "mergeable_state": "unknown",
            "auto_merge": None,
            "maintainer_can_modify": self.maintainer_can_modify,
            "review_comments": len(self.review_comments()),
            "commits": len(self.diff.commits),
            "changed_files": len(self.diff.files),
            "additions": self.diff.additions,
            "deletions": self.diff.deletions,
        }

    def issue(self) -> Json:
        return {
            **self.identity,
            **self.signature(self.author),
            "url": self.issue_url,
            "html_url": self.html_url,
            "number": self.number,
            "state": self.state,
            "title": self.title,
            "body": self.body,
            "draft": self.draft,
            "labels": [self.repo.label(name) for name in self.label_names],
            "comments": len(self.comments()),
            "closed_at": None if self.state == "open" else timestamp(),
            "locked": False,
            "milestone": None,
            "assignee": None,
        }

    def minimal(self) -> Json:
        repo = {name: self.repo.json()[name] for name in ("id", "url", "name")}
        return {
            "id": self.identity["id"],
            "number": self.number,
            "url": self.url,
            "head": {"ref": self.branch, "sha": self.head_sha, "repo": repo},
            "base": {"ref": self.base, "sha": self.base_sha, "repo": repo},
        }

    def team(self, slug: str) -> Json:
        url = f"{self.repo.site.api}/orgs/{self.repo.owner}/teams/{slug}"
        names = {"name": slug, "slug": slug, "description": None, "url": url}
        kind = {"permission": "pull", "type": "organization", "parent": None}
        return {**self.repo.site.identity("T"), **links(url, "html members repositories"), **names, **kind}

    def _side(self, ref: str, sha: str, fork_of: str | None) -> Json:
        repo = self.repo.json(fork_of)
        owner = repo["owner"]
        return {"label": f"{owner['login']}:{ref}", "ref": ref, "sha": sha, "repo": repo, "user": owner}

    def _compare(self) -> None:
        """Like GitHub's, `base_sha` stays where the base was at the last push to the pull request."""
        git = self.repo.git
        git.text("update-ref", f"refs/pull/{self.number}/head", self.head_sha)
        self.base_sha = self.repo.tip(self.base)
        start = git.merge_base(self.base_sha, self.head_sha)
        commits = git.commits(self.base_sha, self.head_sha)
        self.diff = Diff(
            start, commits, git.changes(start, self.head_sha), *git.line_counts(start, self.head_sha)
        )

    def _merged(self, method: str) -> str:
        git, tip = self.repo.git, self.repo.tip(self.base)
        if method == "rebase":
            for commit in self.diff.commits:
                message = git.text("log", "-1", "--format=%B", commit)
                tip = git.commit({}, [tip], message, "maintainer", git.applied(f"{commit}^", commit, tip))
            return tip
        tree = git.applied(git.merge_base(tip, self.head_sha), self.head_sha, tip)
        parents = [tip, self.head_sha] if method == "merge" else [tip]
        return git.commit({}, parents, f"{self.title} (#{self.number})", self.author, tree)

    def _latest(self) -> dict[str, Json]:
        return {run["name"]: run for run in self.repo.checks.on(self.head_sha)}
