"""A repository's check runs and commit statuses."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from kernelgate_cli.standin.refusal import require
from kernelgate_cli.standin.site import SLUG, Json, dates, named_identity, timestamp

if TYPE_CHECKING:
    from kernelgate_cli.standin.repo import Repo


class Checks:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self.runs: dict[int, Json] = {}
        self.annotations: defaultdict[int, list[Json]] = defaultdict(list)
        self.buttons: dict[int, list[Json]] = {}
        self.statuses: defaultdict[str, dict[str, Json]] = defaultdict(dict)

    def on(self, commit: str) -> list[Json]:
        """Oldest first."""
        return [dict(run) for run in list(self.runs.values()) if run["head_sha"] == commit]

    def in_full(self, run: Json) -> Json:
        return {
            **run,
            "annotations": list(self.annotations[run["id"]]),
            "actions": self.buttons.get(run["id"], []),
        }

    def create(self, commit: str, fields: Json, app: str = SLUG) -> Json:
        identity = self._repo.site.identity("CR")
        url = f"{self._repo.url}/check-runs/{identity['id']}"
        output = {"annotations_count": 0, "annotations_url": f"{url}/annotations"}
        run = self.runs[identity["id"]] = {
            **identity,
            **dict.fromkeys(("conclusion", "completed_at", "details_url")),
            "head_sha": commit,
            "status": "queued",
            "external_id": "",
            "started_at": timestamp(),
            "url": url,
            "html_url": f"{self._repo.html_url}/runs/{identity['id']}",
            "output": {**dict.fromkeys(("title", "summary", "text")), **output},
            "app": self._repo.site.app(app),
            "check_suite": self.suite(commit, app),
            "pull_requests": self._repo.pulls_at(commit),
        }
        self.update(run, fields, created=True)
        return run

    def update(self, run: Json, fields: Json, created: bool = False) -> None:
        output = dict(fields.get("output", {}))
        annotations = self.annotations[run["id"]]
        unset = dict.fromkeys(("start_column", "end_column", "title", "raw_details"))
        blobs = f"{self._repo.html_url}/blob/{run['head_sha']}"
        # They are appended, so an update that is sent twice doubles them.
        for annotation in output.pop("annotations", ()):
            annotations.append({**unset, **annotation, "blob_href": f"{blobs}/{annotation['path']}"})
        if "actions" in fields:
            self.buttons[run["id"]] = fields["actions"]
        run |= {name: value for name, value in fields.items() if name not in ("output", "actions")}
        run["output"] = {**run["output"], **output, "annotations_count": len(annotations)}
        sender = f"{run['app']['slug']}[bot]"
        if created:
            self.emit(run, "created", sender)
        if fields.get("conclusion"):
            run |= {"status": "completed", "completed_at": timestamp()}
            self.emit(run, "completed", sender)

    def add_foreign(self, commit: str, name: str, conclusion: str | None, app: str = "other-ci") -> Json:
        """Another App's run. With no conclusion it is in progress."""
        return self.create(commit, {"name": name, "status": "in_progress", "conclusion": conclusion}, app)

    def press(self, run: Json, identifier: str, user: str) -> None:
        shown = [button["identifier"] for button in self.buttons.get(run["id"], [])]
        require(identifier in shown, f"The check has no button {identifier}")
        self.emit(run, "requested_action", user, requested_action={"identifier": identifier})

    def suite(self, commit: str, app: str = SLUG) -> Json:
        return {
            **named_identity("CS", f"{app} {commit}"),
            "head_sha": commit,
            "app": self._repo.site.app(app),
            "pull_requests": self._repo.pulls_at(commit),
        }

    def emit(self, run: Json, action: str, sender: str, **fields: object) -> None:
        run = {**run, "pull_requests": self._repo.pulls_at(run["head_sha"])}
        self._repo.emit("check_run", sender, action=action, check_run=run, **fields)

    def set_status(self, commit: str, context: str, state: str) -> None:
        status = self.statuses[commit][context] = {
            **self._repo.site.identity("SC"),
            **dates(),
            **dict.fromkeys(("description", "target_url", "avatar_url")),
            "url": f"{self._repo.url}/statuses/{commit}",
            "creator": self._repo.site.user("maintainer"),
            "context": context,
            "state": state,
        }
        tips = [name for name, tip in self._repo.branches.items() if tip == commit]
        branches = [{"name": name, "commit": {"sha": commit}} for name in tips]
        fields = {name: value for name, value in status.items() if name not in ("node_id", "url", "creator")}
        self._repo.emit("status", "maintainer", **fields, sha=commit, branches=branches)
