"""The checks of `kernelgate admin doctor`. They change nothing."""

import shutil
from collections.abc import Callable
from http import HTTPStatus
from typing import Literal, NamedTuple

import git
import msgspec
from kombu.exceptions import KombuError

from kernelgate_bot.doorbell import celery_app
from kernelgate_bot.logs import hide_settings, redact
from kernelgate_bot.store import open_store
from kernelgate_cli.service.access import plain_errors, require_current_schema
from kernelgate_cli.service.listing import timestamp
from kernelgate_config.app_manifest import EVENTS, missing_permissions
from kernelgate_config.errors import KernelgateError
from kernelgate_config.settings import CREDENTIALS, Settings, create_home, load_settings, variable
from kernelgate_engine.report.wording import counted, listed
from kernelgate_engine.smoke.sandbox import sandbox_problem
from kernelgate_workers.github.app import app_of
from kernelgate_workers.github.deliveries import attempts
from kernelgate_workers.github.tokens import app_auth
from kernelgate_workers.queue.accounts import installations, is_allowed

Status = Literal["ok", "warning", "fail", "skipped"]

_OLDEST_GIT = (2, 38)
_LEAST_FREE_BYTES = 10**9


class Diagnosis(msgspec.Struct, frozen=True):
    name: str
    status: Status
    detail: str
    fix: str = ""


class _Seen(NamedTuple):
    detail: str
    fix: str = ""
    status: Status = "ok"


class _Probe(NamedTuple):
    name: str
    look: Callable[[Settings], _Seen]
    fix: str
    """For an error that `look` raises."""
    needs: str = ""


class _AppSettings(msgspec.Struct, frozen=True):
    slug: str
    permissions: dict[str, str]
    events: list[str]


def diagnose() -> list[Diagnosis]:
    try:
        settings = load_settings()
    except KernelgateError as error:
        return [
            Diagnosis("settings", "fail", str(error), "Correct it; docs/settings.md lists the variables.")
        ]
    hide_settings(settings)
    found = {"settings": Diagnosis("settings", "ok", f"home {settings.home}, GitHub {settings.github_url}")}
    for probe in _PROBES:
        if probe.needs and found[probe.needs].status in ("fail", "skipped"):
            seen = _Seen(f"needs the {probe.needs}", status="skipped")
        else:
            try:
                with plain_errors():
                    seen = probe.look(settings)
            except (KernelgateError, KombuError) as error:
                seen = _Seen(redact(str(error)), probe.fix, "fail")
        found[probe.name] = Diagnosis(probe.name, seen.status, seen.detail, seen.fix)
    return list(found.values())


def _disk(_: Settings) -> _Seen:
    free = shutil.disk_usage(create_home()).free
    detail = f"{free / 10**9:,.1f} GB free"
    if free < _LEAST_FREE_BYTES:
        return _Seen(detail, "Make room, or lower the limits and run `kernelgate admin prune`.", "warning")
    return _Seen(detail)


def _git(_: Settings) -> _Seen:
    version = git.Git().version_info
    if version < _OLDEST_GIT:
        raise KernelgateError(f"git {'.'.join(map(str, version))} cannot merge without a work tree")
    return _Seen(".".join(map(str, version)))


def _database(settings: Settings) -> _Seen:
    with open_store(settings) as store:
        if store.revision() is None:
            return _Seen(f"{store.database.name} is empty", "Run `kernelgate admin migrate`.", "fail")
        require_current_schema(store)
        store.check_writable()
        return _Seen(store.database.name)


def _broker(settings: Settings) -> _Seen:
    with celery_app(settings).connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)
        return _Seen(connection.as_uri() if settings.broker_url else "a folder on this machine")


def _workers(settings: Settings) -> _Seen:
    with open_store(settings) as store:
        workers, dead = store.workers.alive(), store.deliveries.listed("dead")
    if not any(worker.queue == "main" for worker in workers):
        return _Seen("none takes reviews", "Start `kernelgate serve` or `kernelgate worker`.", "warning")
    detail = f"{len({worker.name for worker in workers})} running, {counted(len(dead), 'dead letter')}"
    return _Seen(detail, "See `kernelgate admin deliveries dead`.", "warning") if dead else _Seen(detail)


def _credentials(settings: Settings) -> _Seen:
    if missing := settings.unset(*CREDENTIALS):
        raise KernelgateError(f"not set: {', '.join(missing)}")
    app_auth(*settings.credentials())
    if settings.previous_webhook_secret:
        fix = f"Once GitHub signs with the new one, unset {variable('previous_webhook_secret')}."
        return _Seen("two webhook secrets are accepted", fix, "warning")
    return _Seen(f"App {settings.app_id}")


def _app(settings: Settings) -> _Seen:
    app = app_of(settings).api.get("/app", _AppSettings)
    lacking = [f"the permission {each}" for each in missing_permissions(app.permissions)]
    lacking += [f"the event {event}" for event in EVENTS if event not in app.events]
    if lacking:
        return _Seen(
            f"{app.slug} lacks {listed(lacking, 20)}", "Add them in the App's settings on GitHub.", "fail"
        )
    return _Seen(f"{app.slug} has every permission and event")


def _installations(settings: Settings) -> _Seen:
    every = installations(settings)
    served = [each for each in every if is_allowed(settings, each.login) and not each.suspended_at]
    if not served:
        fix = f"Install the App on GitHub, for an account that {variable('allowed_accounts')} allows."
        return _Seen(f"none of {len(every)} is served", fix, "warning")
    if behind := [each.login for each in served if missing_permissions(each.permissions)]:
        fix = "An owner accepts them in the account's settings, under GitHub Apps."
        return _Seen(f"not every permission is granted by {listed(behind)}", fix, "fail")
    return _Seen(f"{len(served)} of {len(every)} served")


def _webhook(settings: Settings) -> _Seen:
    last = next(attempts(app_of(settings)), None)
    if last is None:
        return _Seen("GitHub has sent nothing lately")
    detail = f"GitHub's last delivery, at {timestamp(last.delivered_at.timestamp())}: {last.status}"
    if not last.failed:
        return _Seen(detail)
    if last.status_code == HTTPStatus.UNAUTHORIZED:
        fix = f"Give {variable('webhook_secret')} and the App's settings on GitHub the same secret."
    else:
        fix = "Check the webhook's URL in the App's settings on GitHub, and that it reaches `serve`."
    return _Seen(detail, f"{fix} Then run `kernelgate admin deliveries recover`.", "warning")


def _sandbox(_: Settings) -> _Seen:
    if problem := sandbox_problem():
        fix = "Install bubblewrap and allow user namespaces. Until then smoke checks are incomplete."
        return _Seen(problem, fix, "warning")
    return _Seen("bubblewrap starts")


_PROBES = (
    _Probe("disk", _disk, "Set KERNELGATE_HOME to a folder that this user can write."),
    _Probe("git", _git, f"Install git {'.'.join(map(str, _OLDEST_GIT))} or later."),
    _Probe("database", _database, f"Check {variable('database_url')}, and that it is up and has room."),
    _Probe("broker", _broker, f"Check {variable('broker_url')}, and that the broker is up."),
    _Probe("workers", _workers, "Check the database.", needs="database"),
    _Probe(
        "credentials", _credentials, "Set all three, or run `kernelgate serve` with none to create an App."
    ),
    _Probe(
        "app",
        _app,
        f"Check {variable('github_url')}, the clock, and that the key is this App's.",
        needs="credentials",
    ),
    _Probe("installations", _installations, "Try again when GitHub answers.", needs="app"),
    _Probe("webhook", _webhook, "Try again when GitHub answers.", needs="app"),
    _Probe("sandbox", _sandbox, "Install bubblewrap."),
)
