"""Whom the workers serve. Anyone can install a public App, and its jobs cost the operator's machines."""

import msgspec
from github import UnknownObjectException

from kernelgate_bot.store.records import Target
from kernelgate_config.errors import KernelgateError
from kernelgate_config.settings import Settings
from kernelgate_workers.github.app import app_of
from kernelgate_workers.github.client import pages
from kernelgate_workers.github.records import Owner, Record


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
    owner = app_of(settings).identity.owner
    return bool(owner and account and owner.login.lower() == account.lower())


def installations(settings: Settings) -> list[Installation]:
    return list(pages(app_of(settings).requester.requestJsonAndCheck, "/app/installations", Installation))


def target_of(settings: Settings, repository: str, number: int) -> Target:
    """With the repository's name as GitHub spells it, since lanes and records go by that."""
    app = app_of(settings)
    try:
        _, answer = app.requester.requestJsonAndCheck("GET", f"/repos/{repository}/installation")
    except UnknownObjectException:
        raise KernelgateError(f"the App is not installed on {repository}") from None
    target = Target(msgspec.convert(answer, Installation).id, repository, number)
    try:
        pull = app.client(target).pull(number)
    except UnknownObjectException:
        raise KernelgateError(f"there is no pull request {target}") from None
    return msgspec.structs.replace(target, repository=pull.base.repo.full_name)
