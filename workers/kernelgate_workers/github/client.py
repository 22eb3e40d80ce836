"""Requests about one repository."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from github import GithubException
from github.Requester import Requester

from kernelgate_workers.github.api import Api
from kernelgate_workers.github.records import AppIdentity, Pull, Record, Repo, User
from kernelgate_workers.github.tokens import InstallationAuth
from kernelgate_workers.queue.failures import can_pass

OnRepo = Callable[[Repo], None]

log = logging.getLogger(__name__)


class _Access(Record, frozen=True):
    permission: str


class Client(Api):
    """Each `path` is under `/repos/OWNER/NAME`."""

    def __init__(
        self, app: AppIdentity, requester: Requester, auth: InstallationAuth, name: str, on_repo: OnRepo
    ) -> None:
        """`on_repo` is told whenever GitHub says which repository has this name, or had it."""
        super().__init__(requester, f"/repos/{name}")
        self.app = app
        self.name = name
        self._auth = auth
        self._on_repo = on_repo

    @property
    def token(self) -> str:
        return self._auth.token

    def forget_token(self) -> None:
        self._auth.forget()

    def is_own(self, user: User | None) -> bool:
        """No person can have this login, so a hidden marker that someone copies fools nobody."""
        return user is not None and user.login == f"{self.app.slug}[bot]"

    def repository(self) -> Repo:
        repo = self.get("", Repo)
        self._on_repo(repo)
        return repo

    def pull(self, number: int) -> Pull:
        pull = self.get(f"/pulls/{number}", Pull)
        self._on_repo(pull.base.repo)
        return pull

    def can_write(self, login: str) -> bool:
        """GitHub reports the role `maintain` as `write`, and `triage` as `read`."""
        try:
            access = self.get(f"/collaborators/{quote(login, safe='')}/permission", _Access)
        except GithubException as error:
            # For an account that is gone GitHub says "is not a user", which PyGithub gives no class.
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return False
        return access.permission in ("admin", "write")

    def _refuse(self, status: int, headers: dict[str, Any], answer: dict[str, Any]) -> None:
        # A token keeps the permissions that it was made with, so a refused one may only be old.
        if status == HTTPStatus.UNAUTHORIZED or "not accessible by integration" in str(answer):
            self.forget_token()
        if status == HTTPStatus.TEMPORARY_REDIRECT:  # A write under a former name. A read finds the new one.
            self.repository()
        super()._refuse(status, headers, answer)


@contextmanager
def optional(purpose: str) -> Iterator[None]:
    """Goes on without this step if GitHub refuses it. An outage or a rate limit still ends the attempt."""
    try:
        yield
    except GithubException as error:
        if can_pass(error):
            raise
        log.warning("GitHub refused %s: %s", purpose, error)
