"""Requests with typed answers.

PyGithub's own objects fetch a missing field behind the caller's back, and its checked requests take a
redirected write for a success. So only its plain request is used.
"""

import json
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from typing import Any, TypeVar, overload

import msgspec
from github.Requester import Requester
from requests.utils import parse_header_links

from kernelgate_workers.jobs import Retry

Shape = TypeVar("Shape")
Body = Mapping[str, object]
Query = Mapping[str, str | int | None]
Answer = tuple[dict[str, Any], object]

_PAGE_SIZE = 100


class Api:
    """Each `path` is under `root`."""

    def __init__(self, requester: Requester, root: str = "") -> None:
        self._requester = requester
        self._root = root

    def get(self, path: str, shape: type[Shape]) -> Shape:
        _, answer = self._request("GET", self._root + path)
        return _shaped(answer, shape)

    def location(self, path: str) -> str:
        """Where GitHub redirects a download."""
        headers, _ = self._request("GET", self._root + path)
        return _shaped(headers.get("location"), str)

    def each(
        self, path: str, shape: type[Shape], key: str | None = None, **query: str | int | None
    ) -> Iterator[Shape]:
        """Every item of a list, page by page. `key` names the list where GitHub wraps it in an object."""
        headers, page = self._request("GET", self._root + path, {"per_page": _PAGE_SIZE, **query})
        while True:
            items = _shaped(page, dict[str, object]).get(key) if key else page
            yield from (_shaped(item, shape) for item in _shaped(items, list[object]))
            links = {link.get("rel"): link["url"] for link in parse_header_links(headers.get("link", ""))}
            if "next" not in links:
                return
            headers, page = self._request("GET", links["next"])

    @overload
    def send(self, verb: str, path: str, body: Body | None = None) -> object: ...
    @overload
    def send(self, verb: str, path: str, body: Body | None, shape: type[Shape]) -> Shape: ...
    def send(self, verb: str, path: str, body: Body | None = None, shape: type[Any] = object) -> object:
        _, answer = self._request(verb, self._root + path, body=body)
        return _shaped(answer, shape)

    @overload
    def graphql(self, query: str, variables: Body) -> object: ...
    @overload
    def graphql(self, query: str, variables: Body, shape: type[Shape]) -> Shape: ...
    def graphql(self, query: str, variables: Body, shape: type[Any] = object) -> object:
        body = {"query": query, "variables": variables}
        headers, answer = self._request("POST", self._requester.graphql_url, body=body)
        fields = _shaped(answer, dict[str, object])
        if fields.get("errors"):  # They come with the status 200.
            self._refuse(HTTPStatus.BAD_REQUEST.value, headers, fields)
        return _shaped(fields.get("data"), shape)

    def _request(self, verb: str, url: str, query: Query | None = None, body: Body | None = None) -> Answer:
        given = {name: value for name, value in (query or {}).items() if value is not None}
        status, headers, text = self._requester.requestJson(verb, url, given, input=body)
        try:
            answer = json.loads(text)
        except ValueError:  # Empty, cut short, or a proxy's page.
            answer = None
        if status >= HTTPStatus.BAD_REQUEST or status == HTTPStatus.TEMPORARY_REDIRECT:
            self._refuse(status, headers, answer if isinstance(answer, dict) else {})
        return headers, answer

    def _refuse(self, status: int, headers: dict[str, Any], answer: dict[str, Any]) -> None:
        raise Requester.createException(status, headers, answer)


def _shaped(answer: object, shape: type[Shape]) -> Shape:
    try:
        return msgspec.convert(answer, shape)
    except msgspec.ValidationError as error:
        raise Retry(f"GitHub's answer is not what its API describes: {error}") from None
