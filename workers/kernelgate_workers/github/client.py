"""Requests about one repository, with typed answers.

PyGithub's own objects fetch a missing field behind the caller's back, so only its requester is used.
"""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any, TypeVar, overload
from urllib.parse import quote

import msgspec
from github import GithubException
from github.Requester import Requester
from requests.utils import parse_header_links

from kernelgate_workers.github.records import AppIdentity, Pull, Repo, User
from kernelgate_workers.github.tokens import InstallationAuth
from kernelgate_workers.queue.failures import can_pass

Shape = TypeVar("Shape")
Body = Mapping[str, object]

_PAGE_SIZE = 100

log = logging.getLogger(__name__)


class _Access(msgspec.Struct, frozen=True):
    permission: str


class Client:
    """Each `path` is under `/repos/OWNER/NAME`."""

    def __init__(self, app: AppIdentity, requester: Requester, auth: InstallationAuth, name: str) -> None:
        self.app = app
        self.requester = requester
        self.name = name
        self._auth = auth

    @property
    def token(self) -> str:
        return self._auth.token

    def forget_token(self) -> None:
        self._auth.forget()

    def is_own(self, user: User | None) -> bool:
        """No person can have this login, so a hidden marker that someone copies fools nobody."""
        return user is not None and user.login == f"{self.app.slug}[bot]"

    def repository(self) -> Repo:
        return self.get("", Repo)

    def pull(self, number: int) -> Pull:
        return self.get(f"/pulls/{number}", Pull)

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

    def get(self, path: str, shape: type[Shape], **query: str | int) -> Shape:
        _, answer = self._request("GET", self._url(path), query)
        return msgspec.convert(answer, shape)

    def location(self, path: str) -> str:
        """Where GitHub redirects a download."""
        headers, _ = self._request("GET", self._url(path))
        return str(headers["location"])

    def each(
        self, path: str, shape: type[Shape], key: str | None = None, **query: str | int
    ) -> Iterator[Shape]:
        return pages(self._request, self._url(path), shape, key, **query)

    @overload
    def send(self, verb: str, path: str, body: Body | None = None) -> object: ...
    @overload
    def send(self, verb: str, path: str, body: Body | None, shape: type[Shape]) -> Shape: ...
    def send(self, verb: str, path: str, body: Body | None = None, shape: type[Any] = object) -> object:
        _, answer = self._request(verb, self._url(path), body=body)
        return msgspec.convert(answer, shape)

    @overload
    def graphql(self, query: str, variables: Body) -> object: ...
    @overload
    def graphql(self, query: str, variables: Body, shape: type[Shape]) -> Shape: ...
    def graphql(self, query: str, variables: Body, shape: type[Any] = object) -> object:
        with self._minding_the_token():
            _, answer = self.requester.graphql_query(query, dict(variables))
        return msgspec.convert(answer["data"], shape)

    def _url(self, path: str) -> str:
        return f"/repos/{self.name}{path}"

    def _request(
        self, verb: str, url: str, query: dict[str, Any] | None = None, body: Body | None = None
    ) -> tuple[dict[str, Any], Any]:
        with self._minding_the_token():
            return self.requester.requestJsonAndCheck(verb, url, query, input=body)

    @contextmanager
    def _minding_the_token(self) -> Iterator[None]:
        try:
            yield
        except GithubException as error:
            # A token keeps the permissions that it was made with, so a refused one may only be old.
            if error.status == HTTPStatus.UNAUTHORIZED or "not accessible by integration" in str(error):
                self.forget_token()
            raise


def pages(
    request: Callable[[str, str, dict[str, Any] | None], tuple[dict[str, Any], Any]],
    url: str,
    shape: type[Shape],
    key: str | None = None,
    /,
    **query: str | int,
) -> Iterator[Shape]:
    """Every item of a list, page by page. `key` names the list where GitHub wraps it in an object."""
    headers, page = request("GET", url, {"per_page": _PAGE_SIZE, **query})
    while True:
        yield from (msgspec.convert(item, shape) for item in (page[key] if key else page))
        links = {link.get("rel"): link["url"] for link in parse_header_links(headers.get("link", ""))}
        if "next" not in links:
            return
        headers, page = request("GET", links["next"], None)


@contextmanager
def optional(purpose: str) -> Iterator[None]:
    """Goes on without this step if GitHub refuses it. An outage or a rate limit still ends the attempt."""
    try:
        yield
    except GithubException as error:
        if can_pass(error):
            raise
        log.warning("GitHub refused %s: %s", purpose, error)
