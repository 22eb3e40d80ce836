"""The operator's settings: the environment first, then the credentials that the set-up flow stored."""

import json
import os
import re
import tempfile
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AliasChoices, Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from kernelgate_config.errors import KernelgateError
from kernelgate_config.folders import home_folder

PUBLIC_GITHUB = "https://api.github.com"
CREDENTIALS = ("app_id", "private_key", "webhook_secret")

_PREFIX = "KERNELGATE_"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=_PREFIX, env_ignore_empty=True, extra="ignore", frozen=True, allow_inf_nan=False
    )

    app_id: int | None = Field(None, gt=0, description="The App's id.")
    private_key: SecretStr | None = Field(None, description="The App's private key, as PEM text.")
    private_key_file: Path | None = Field(None, description="A file to read the private key from.")
    webhook_secret: SecretStr | None = Field(None, description="The secret that signs webhooks.")
    previous_webhook_secret: SecretStr | None = Field(
        None, description="A second secret that is accepted while the first is rotated."
    )
    github_url: str = Field(PUBLIC_GITHUB, description="The base URL of GitHub's REST API.")
    github_timeout_seconds: float = Field(20, gt=0, description="How long to wait for an answer from GitHub.")
    allowed_accounts: Annotated[tuple[str, ...], NoDecode] = Field(
        (), description="The accounts to serve, with commas between, or `*`. Unset: the App's owner."
    )

    jenkins_url: str | None = Field(None, description="The Jenkins server that `run ci` starts jobs on.")
    jenkins_user: str | None = Field(None, description="The Jenkins user.")
    jenkins_token: SecretStr | None = Field(None, description="That user's API token.")

    database_url: SecretStr | None = Field(
        None, validation_alias="DATABASE_URL", description="Postgres. Unset: SQLite in the home folder."
    )
    broker_url: SecretStr | None = Field(
        None,
        validation_alias=AliasChoices("KERNELGATE_BROKER_URL", "REDIS_URL"),
        description="A Celery broker. Unset: a folder in the home folder.",
    )

    host: str = Field("127.0.0.1", description="The address that `serve` listens on.")
    port: int = Field(8000, validation_alias="PORT", ge=1, le=65535, description="The port of `serve`.")
    web_processes: int = Field(1, ge=1, description="Processes that take webhooks.")
    dashboard_token: SecretStr | None = Field(
        None, min_length=16, description="Opens the dashboard; 16 characters or more. Unset: it is closed."
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="`debug`, `info`, `warning` or `error`."
    )

    concurrency: int = Field(2, ge=0, description="Reviews and commands that one worker runs at once.")
    smoke_concurrency: int = Field(1, ge=0, description="Smoke checks that one worker runs beside those.")
    lease_seconds: float = Field(20, ge=1, description="How long a silent worker keeps its job.")
    sweep_seconds: float = Field(0.5, gt=0, description="How often a worker looks for lost and due jobs.")
    retry_seconds: float = Field(2, gt=0, description="The first back-off. It doubles, up to 150 times this.")
    max_attempts: int = Field(10, ge=1, description="Attempts before a job becomes a dead letter.")
    drain_seconds: float = Field(25, ge=0, description="How long a job may go on after SIGTERM.")
    recovery_seconds: float = Field(
        300, ge=0, description="How often to ask GitHub for missed deliveries. 0 is never."
    )

    keep_deliveries_days: float = Field(7, ge=3, description="How long finished deliveries and jobs stay.")
    keep_reviews_days: float = Field(90, gt=0, description="How long reviews and closed pull requests stay.")
    keep_unused_days: float = Field(30, gt=0, description="How long an unused mirror or runtime stays.")
    max_mirrors_gb: float = Field(20, ge=0, description="The size that a machine's mirrors are pruned to.")
    max_cache_gb: float = Field(2, ge=0, description="The size that a machine's cache is pruned to.")

    @model_validator(mode="before")
    @classmethod
    def _read_key_file(cls, values: dict[str, Any]) -> dict[str, Any]:
        if (file := values.get("private_key_file")) and not values.get("private_key"):
            try:
                return {**values, "private_key": Path(file).read_text("utf-8-sig", errors="replace")}
            except OSError as error:
                raise ValueError(f"{variable('private_key_file')}: {file}: {error.strerror}") from None
        return values

    @model_validator(mode="after")
    def _has_work_to_do(self) -> Self:
        if not self.concurrency and not self.smoke_concurrency:
            raise ValueError(f"{variable('concurrency')} and {variable('smoke_concurrency')} are both 0")
        return self

    @field_validator("private_key")
    @classmethod
    def _restore_line_ends(cls, key: SecretStr | None) -> SecretStr | None:
        """Environment files hold a key on one line, with `\\n` for its line ends."""
        return key and SecretStr(key.get_secret_value().replace("\\n", "\n"))

    @field_validator("allowed_accounts", mode="before")
    @classmethod
    def _split_accounts(cls, accounts: object) -> object:
        return re.findall(r"[^\s,]+", accounts) if isinstance(accounts, str) else accounts

    @field_validator("log_level", mode="before")
    @classmethod
    def _in_any_case(cls, level: str) -> str:
        return level.lower()

    @field_validator("github_url", "jenkins_url")
    @classmethod
    def _is_web_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
            raise ValueError("it must be an http or https URL, with no user or password in it")
        return PUBLIC_GITHUB if parts.hostname == "github.com" else url.strip().rstrip("/")

    @property
    def github_web_url(self) -> str:
        if self.github_url.endswith("/api/v3"):
            return self.github_url.removesuffix("/api/v3")
        return self.github_url.replace("://api.", "://", 1)

    @property
    def home(self) -> Path:
        return home_folder()

    @property
    def mirrors_folder(self) -> Path:
        return self.home / "mirrors"

    @property
    def needs_set_up(self) -> bool:
        return len(self.unset(*CREDENTIALS)) == len(CREDENTIALS)

    @property
    def webhook_secrets(self) -> list[bytes]:
        both = (self.webhook_secret, self.previous_webhook_secret) if self.webhook_secret else ()
        return [os.fsencode(secret.get_secret_value()) for secret in both if secret]

    def credentials(self) -> tuple[int, str]:
        if self.app_id is None or self.private_key is None:
            raise KernelgateError(
                f"the App's credentials are missing: set {' and '.join(self.unset('app_id', 'private_key'))}"
                + (", or run `kernelgate serve` to create an App" if self.needs_set_up else "")
            )
        return self.app_id, self.private_key.get_secret_value()

    def unset(self, *fields: str) -> list[str]:
        """The variables of those fields that have no value."""
        return [variable(field) for field in fields if getattr(self, field) is None]


def variable(field: str) -> str:
    alias = Settings.model_fields[field].validation_alias
    if isinstance(alias, AliasChoices):
        return " or ".join(map(str, alias.choices))
    return str(alias or f"{_PREFIX}{field.upper()}")


def credentials_file() -> Path:
    return home_folder() / "credentials.json"


def load_settings(distributed: bool = False) -> Settings:
    """A distributed process shares no disk with the others, so the environment must say everything."""
    settings = _validated({})
    if distributed:
        if missing := settings.unset("database_url", "broker_url", *CREDENTIALS):
            raise KernelgateError(f"processes that share no disk need these variables: {', '.join(missing)}")
        return settings
    stored = _stored_credentials()
    if settings.app_id not in (None, stored.get("app_id")):
        return settings  # What is stored belongs to another App.
    return _validated({name: stored[name] for name in stored.keys() - settings.model_fields_set})


def store_credentials(app_id: int, private_key: str, webhook_secret: str, github_url: str) -> None:
    """Writes them for the owner's eyes only. The file appears whole or not at all, and is never replaced."""
    values = dict(zip(CREDENTIALS, (app_id, private_key, webhook_secret), strict=True), github_url=github_url)
    with tempfile.NamedTemporaryFile("w", dir=create_home()) as draft:
        json.dump(values, draft, indent=2)
        draft.flush()
        os.fsync(draft.fileno())
        credentials_file().hardlink_to(draft.name)


def create_home() -> Path:
    home = home_folder()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise KernelgateError(f"cannot create {home}: {error.strerror}; set KERNELGATE_HOME") from None
    return home


def _stored_credentials() -> dict[str, Any]:
    file = credentials_file()
    try:
        stored = json.loads(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise KernelgateError(f"cannot read {file}: {error}") from None
    if not isinstance(stored, dict) or not stored.keys() >= {*CREDENTIALS}:
        raise KernelgateError(f"{file} must be a JSON object with {', '.join(CREDENTIALS)}")
    return {name: stored[name] for name in (*CREDENTIALS, "github_url") if name in stored}


def _validated(values: dict[str, Any]) -> Settings:
    try:
        return Settings(**values)
    except ValidationError as error:
        # Built from parts, since pydantic's own text quotes the value, which may be a secret.
        problems = []
        for problem in error.errors():
            names = [variable(str(n)) if n in Settings.model_fields else str(n) for n in problem["loc"][:1]]
            problems.append(": ".join([*names, problem["msg"].removeprefix("Value error, ")]))
        raise KernelgateError("; ".join(problems)) from None
