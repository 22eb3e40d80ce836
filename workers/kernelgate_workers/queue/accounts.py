"""Whom the workers serve. Anyone can install a public App, and its jobs cost the operator's machines."""

import msgspec
from github import UnknownObjectException

from kernelgate_bot.store.records import Target
from kernelgate_config.errors import KernelgateError
from kernelgate_config.settings import Settings
from kernelgate_workers.github.app import app_of
from kernelgate_workers.github.records import AppIdentity, Owner, Record

_FRESH_SECONDS = 30


class Installation(Record, frozen=True):
    id: int
    permissions: dict[str, str]
    account: Owner | None = None
    repository_selection: str = ""
    suspended_at: str | None = None

    @property
    def login(self) -> str:
        return self.account.login if self.account else ""


def is_allowed(settings: Settings, account: str) -> bool:
    if settings.allowed_accounts:
        return any(allowed.lower() in ("*", account.lower()) for allowed in settings.allowed_accounts)
    app = app_of(settings)
    # A refusal is final, so it must not rest on a name that the owner has since changed.
    return _owns(account, app.identity()) or _owns(account, app.identity(_FRESH_SECONDS))


def _owns(account: str, app: AppIdentity) -> bool:
    return bool(app.owner and account and app.owner.login.lower() == account.lower())


def installations(settings: Settings) -> list[Installation]:
    return list(app_of(settings).api.each("/app/installations", Installation))


def target_of(settings: Settings, repository: str, number: int) -> Target:
    """With the repository's name as GitHub spells it, since lanes and records go by that."""
    app = app_of(settings)
    try:
        installation = app.api.get(f"/repos/{repository}/installation", Installation)
    except UnknownObjectException:
        raise KernelgateError(f"the App is not installed on {repository}") from None
    target = Target(installation.id, repository, number)
    try:
        pull = app.client(target).pull(number)
    except UnknownObjectException:
        raise KernelgateError(f"there is no pull request {target}") from None
    return msgspec.structs.replace(target, repository=pull.base.repo.full_name)
