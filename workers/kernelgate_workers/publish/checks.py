"""Check runs that a retried job neither doubles nor leaves pending."""

import msgspec

from kernelgate_bot.store import Store
from kernelgate_bot.store.records import Target
from kernelgate_engine.cache import digest
from kernelgate_engine.report.annotations import Annotation
from kernelgate_workers.github.api import Body
from kernelgate_workers.github.client import Client, optional
from kernelgate_workers.github.records import CheckRun
from kernelgate_workers.publish.limits import fitted
from kernelgate_workers.publish.result import Result

MAX_ANNOTATIONS = 250

_ANNOTATIONS_A_REQUEST = 50
_MAX_ACTIONS = 3
_MAX_TITLE_BYTES = 255
_MAX_MESSAGE_BYTES = 8_000


class _Pending(msgspec.Struct, frozen=True):
    """Kept in the store, so that whoever next handles the pull request can end a run that was left."""

    head_sha: str
    run_id: int | None
    """None until GitHub has answered. Only by its id can a run be found once its commit is gone."""


class Check:
    def __init__(self, github: Client, store: Store, target: Target, name: str, head_sha: str) -> None:
        self._github = github
        self._store = store
        self.target = target
        self.name = name
        self.head_sha = head_sha
        self._owner = f"{target.number or 'queue'}:"
        self._started: CheckRun | None = None

    def start(self, title: str, summary: str = "") -> None:
        """Shows the check as running. Called again, it reports progress."""
        run = self._started or self._latest_run()
        fields = {"output": _output(title, summary)}
        if run and run.is_pending:
            self._started = self._write_pending(run, fields)
        else:
            self._started = self._write_pending(None, {**fields, "external_id": self._owner})

    def finish(self, result: Result) -> None:
        annotations = [_annotation(annotation) for annotation in result.annotations[:MAX_ANNOTATIONS]]
        output = _output(result.title, result.summary, result.text)
        external_id = self._owner + digest(result.conclusion, output, annotations, result.actions)
        run, self._started = self._started or self._latest_run(), None
        if (
            run is None
            or run.is_pending
            or (run.external_id, run.conclusion) != (external_id, result.conclusion)
        ):
            run = self._open_to(run, external_id)
            # An update appends annotations, so a retry sends only those that GitHub does not have.
            unsent = annotations[run.output.annotations_count if run else 0 :]
            while len(unsent) > _ANNOTATIONS_A_REQUEST:
                batch, unsent = unsent[:_ANNOTATIONS_A_REQUEST], unsent[_ANNOTATIONS_A_REQUEST:]
                fields = {"external_id": external_id, "output": {**output, "annotations": batch}}
                run = self._write_pending(run, fields)
            ending = {
                "status": "completed",
                "conclusion": result.conclusion,
                "external_id": external_id,
                "output": {**output, "annotations": unsent},
                "actions": msgspec.to_builtins(result.actions[:_MAX_ACTIONS]),
            }
            self._write(run, {**ending, "details_url": result.details_url} if result.details_url else ending)
        self._note(None)

    def cancel(self, why: str, run_id: int | None = None) -> bool:
        """Ends the run if it is pending, and says whether it was."""
        runs = [self._github.get(f"/check-runs/{run_id}", CheckRun)] if run_id else self._runs()
        pending = [run for run in runs if run.is_pending and (run.external_id or "").startswith(self._owner)]
        for run in pending:
            self._cancel(run, why)
        return bool(pending)

    def adopt(self, run_id: int) -> bool:
        """Takes this as the run whose creation went unanswered, if there is one on this head."""
        noted = self._store.pulls.state(self.target, _pending_key(self.name), _Pending)
        if noted != _Pending(self.head_sha, None):
            return False
        self._note(_Pending(self.head_sha, run_id))
        return True

    def _open_to(self, run: CheckRun | None, external_id: str) -> CheckRun | None:
        """The run, if it can take this result. Annotations cannot be removed: others need a new run."""
        if run is None or not run.is_pending:
            return None
        if run.output.annotations_count and run.external_id != external_id:
            self._cancel(run, "A newer result replaces this one")
            return None
        return run

    def _cancel(self, run: CheckRun, why: str) -> None:
        self._write(run, {"status": "completed", "conclusion": "cancelled", "output": _output(why, "")})

    def _write_pending(self, run: CheckRun | None, fields: Body) -> CheckRun:
        self._note(_Pending(self.head_sha, run.id if run else None))
        run = self._write(run, {**fields, "status": "in_progress"})
        self._note(_Pending(self.head_sha, run.id))
        return run

    def _note(self, pending: _Pending | None) -> None:
        noted = self._store.pulls.state(self.target, _pending_key(self.name), _Pending)
        if self.target.number is None or noted == pending:
            return
        if noted and noted.head_sha != self.head_sha:
            cancel_pending(self._github, self._store, self.target, self.name, "A newer commit was pushed")
        self._store.pulls.set_state(self.target, _pending_key(self.name), pending)

    def _runs(self) -> list[CheckRun]:
        app_id = self._github.app.id
        path = f"/commits/{self.head_sha}/check-runs"
        runs = self._github.each(
            path, CheckRun, "check_runs", check_name=self.name, app_id=app_id, filter="all"
        )
        return [run for run in runs if run.name == self.name and run.app and run.app.id == app_id]

    def _latest_run(self) -> CheckRun | None:
        """Two pull requests can share a head. Another's pending run is left for it to finish."""
        runs = [r for r in self._runs() if not r.is_pending or (r.external_id or "").startswith(self._owner)]
        latest = max(runs, key=lambda run: (run.is_pending, run.id), default=None)
        # A creation that was taken for lost may have gone through after all.
        for run in runs:
            if run.is_pending and run is not latest:
                self._cancel(run, "A later run replaces this one")
        return latest

    def _write(self, run: CheckRun | None, fields: Body) -> CheckRun:
        if run:
            return self._github.send("PATCH", f"/check-runs/{run.id}", fields, CheckRun)
        fields = {"name": self.name, "head_sha": self.head_sha, **fields}
        return self._github.send("POST", "/check-runs", fields, CheckRun)


def cancel_pending(github: Client, store: Store, target: Target, name: str, why: str) -> None:
    """Ends the run of this name that was started on the pull request and never finished, if there is one."""
    if pending := store.pulls.state(target, _pending_key(name), _Pending):
        with optional("to cancel a check on an old head"):
            Check(github, store, target, name, pending.head_sha).cancel(why, pending.run_id)
        store.pulls.set_state(target, _pending_key(name), None)


def is_noted(store: Store, target: Target, name: str, run_id: int) -> bool:
    pending = store.pulls.state(target, _pending_key(name), _Pending)
    return pending is not None and pending.run_id == run_id


def _pending_key(name: str) -> str:
    return f"pending {name}"


def _output(title: str, summary: str, text: str = "") -> dict[str, str]:
    output = {"title": fitted(title, _MAX_TITLE_BYTES), "summary": fitted(summary or title)}
    return {**output, "text": fitted(text)} if text else output


def _annotation(annotation: Annotation) -> dict[str, str | int]:
    line = max(annotation.line, 1)
    return {
        "path": fitted(annotation.path),
        "start_line": line,
        "end_line": line,
        "annotation_level": annotation.level,
        "title": fitted(annotation.title, _MAX_TITLE_BYTES),
        "message": fitted(annotation.message, _MAX_MESSAGE_BYTES),
    }
