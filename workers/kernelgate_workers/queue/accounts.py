"""Whom the workers serve. Anyone can install a public App, and its jobs cost the operator's machines."""

from kernelgate_config.settings import Settings
from kernelgate_workers.github.app import app_of


def allowed_accounts(settings: Settings) -> tuple[str, ...]:
    if settings.allowed_accounts:
        return settings.allowed_accounts
    owner = app_of(settings).identity.owner
    return (owner.login,) if owner and owner.login else ()


def is_allowed(settings: Settings, account: str) -> bool:
    return any(allowed.lower() in ("*", account.lower()) for allowed in allowed_accounts(settings))
