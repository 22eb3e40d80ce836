"""A repository on which the App is installed."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from kernelgate_cli.standin.actions import Actions
from kernelgate_cli.standin.checks import Checks
from kernelgate_cli.standin.git_store import Files, GitStore
from kernelgate_cli.standin.pull import Pull
from kernelgate_cli.standin.refusal import require
from kernelgate_cli.standin.site import Json, Site, dates, links, named_identity, timestamp

_LINKS = (
    "archive assignees blobs branches collaborators comments commits compare contents contributors "
    "deployments downloads events forks git_commits git_refs git_tags git hooks issue_comment issue_events "
    "issues keys labels languages merges milestones notifications pulls releases ssh stargazers statuses "
    "subscribers subscription svn tags teams trees"
)
_COUNTS = "forks forks_count network_count open_issues open_issues_count size stargazers_count watchers"
_FLAGS = "archived disabled has_discussions has_downloads has_issues has_pages has_projects has_wiki"


class Request(NamedTuple):
    method: str
    path: str
    status: int


class Repo:
    def __init__(self, site: Site, folder: Path, owner: str, name: str, installation_id: int) -> None:
        self.site = site
        self.git = GitStore(folder)
        self.owner = owner
        self.name = name
        self.identity = site.identity("R")
        self.installation_id = installation_id
        self.private = False
        self.permissions = {"maintainer": "write"}
        self.protected: set[str] = set()
        self.branches: dict[str, str] = {}
        self.pulls: dict[int, Pull] = {}
        self.labels: dict[str, Json] = {}
        self.log: list[Request] = []
        self.checks = Checks(self)
        self.actions = Actions(self)

        self.read = self.git.read
        self.files = self.git.paths
        self.check_runs = self.checks.on
        self.annotations = self.checks.annotations.__getitem__
        self.set_status = self.checks.set_status
        self.add_check_run = self.checks.add_foreign
        self.add_workflow_run = self.actions.add
        self.finish_workflow_run = self.actions.finish
        self.reruns = self.actions.reruns

    @property
    def full_name(self) -> str:
        return f"{self.owner}/{self.name}"

    @property
    def url(self) -> str:
        return f"{self.site.api}/repos/{self.full_name}"

    @property
    def html_url(self) -> str:
        return f"{self.site.url}/{self.full_name}"

    def tip(self, branch: str = "main") -> str:
        return self.branches[branch]

    def role_of(self, login: str) -> str:
        return self.permissions.get(login, "read")

    def requests(self) -> list[Request]:
        return list(self.log)

    def writes(self) -> list[Request]:
        return [each for each in self.log if each.method != "GET" and each.path.startswith("/repos/")]

    def commit(
        self, files: Files, branch: str = "main", message: str = "Change", parent: str | None = None
    ) -> str:
        with self.site.lock:
            parent = parent or self.branches.get(branch) or self.branches.get("main")
            commit = self.git.commit(files, [parent] if parent else [], message, "maintainer")
            self.move(branch, commit, "maintainer")
            return commit

    def move(self, branch: str, commit: str | None, sender: str) -> None:
        """Creates, moves or, for None, deletes a branch."""
        with self.site.lock:
            before, ref = self.branches.get(branch), f"refs/heads/{branch}"
            if commit:
                self.git.text("update-ref", ref, commit)
                self.branches[branch] = commit
            else:
                self.git.text("update-ref", "-d", ref)
                del self.branches[branch]
            forced = bool(before and commit and not self.git.is_ancestor(before, commit))
            ends = {"before": before or "0" * 40, "after": commit or "0" * 40}
            kind = {"created": not before, "deleted": not commit, "forced": forced}
            self.emit("push", sender, ref=ref, commits=[], pusher={"name": sender}, **ends, **kind)
            for pull in self.open_pulls():
                if commit and not pull.fork and pull.branch == branch and pull.head_sha != commit:
                    pull.synchronize(commit, sender)

    def open_pull(
        self,
        files: Files | None = None,
        *,
        head: str | None = None,
        base: str = "main",
        branch: str | None = None,
        title: str = "A change",
        body: str | None = None,
        author: str = "author",
        draft: bool = False,
        fork: bool = False,
        allows_edits: bool = False,
    ) -> Pull:
        """Of `head`, of `files` on top of the base, or of both."""
        with self.site.lock:
            number = len(self.pulls) + 1
            branch = branch or f"change-{number}"
            if files is not None or head is None:
                head = self.git.commit(files or {}, [head or self.tip(base)], title, author)
            require(self.git.commits(self.tip(base), head), f"No commits between {base} and {branch}")
            if not fork and self.branches.get(branch) != head:
                self.move(branch, head, author)
            pull = Pull(self, number, head, base, branch, title, body, author, draft, fork, allows_edits)
            self.pulls[number] = pull
            pull.emit("opened", author)
            return pull

    def open_pulls(self) -> list[Pull]:
        return [pull for pull in self.pulls.values() if pull.state == "open"]

    def pulls_at(self, commit: str) -> list[Json]:
        """As check events and workflow runs list them: GitHub leaves out those from forks."""
        return [pull.minimal() for pull in self.open_pulls() if pull.head_sha == commit and not pull.fork]

    def label(self, name: str) -> Json:
        """Using a label creates it."""
        require(0 < len(name) <= 50, "A label's name has 1 to 50 characters")
        identity = self.site.identity("LA")
        url = f"{self.url}/labels/{identity['id']}"
        fields = {"name": name, "url": url, "description": "", "color": "ededed", "default": False}
        archive = {"archived_at": None, "archived_by": None}
        return self.labels.setdefault(name.lower(), {**identity, **fields, **archive})

    def installation(self) -> Json:
        return {"id": self.installation_id, "node_id": f"I_{self.installation_id}"}

    def emit(self, event: str, sender: str, **fields: object) -> None:
        if event in self.site.events:
            context = {"repository": self.json(), "installation": self.installation()}
            self.site.hooks.send(event, {**fields, **context, "sender": self.site.user(sender)})

    def json(self, fork_of: str | None = None) -> Json:
        """With a login: that user's fork, where the App is not installed."""
        full_name = f"{fork_of or self.owner}/{self.name}"
        url = f"{self.site.api}/repos/{full_name}"
        return {
            **(named_identity("R", full_name) if fork_of else self.identity),
            **links(url, _LINKS),
            **dates(),
            **dict.fromkeys(f"{_COUNTS} subscribers_count watchers_count".split(), 0),
            **dict.fromkeys(_FLAGS.split(), False),
            **dict.fromkeys(("description", "homepage", "language", "license", "mirror_url"), None),
            "name": self.name,
            "full_name": full_name,
            "owner": self.site.user(fork_of or self.owner),
            "private": self.private,
            "fork": bool(fork_of),
            "url": url,
            "html_url": f"{self.site.url}/{full_name}",
            "clone_url": f"{self.site.url}/{full_name}.git",
            "default_branch": "main",
            "pushed_at": timestamp(),
        }
