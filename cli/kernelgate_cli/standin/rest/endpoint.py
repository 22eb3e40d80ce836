"""What every endpoint does first: find the caller, its repository and its permission; read the body."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlencode

import msgspec
from flask import Blueprint, Response, current_app, jsonify, request

from kernelgate_cli.standin.credentials import Grant, verify_jwt
from kernelgate_cli.standin.faults import secondary_limit
from kernelgate_cli.standin.refusal import Refused, not_found
from kernelgate_cli.standin.site import Json

if TYPE_CHECKING:
    from kernelgate_cli.standin.github import GitHub

Shape = TypeVar("Shape")
Key = TypeVar("Key")
View = Callable[..., Any]

routes = Blueprint("github", __name__)


class Body(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """Stricter than GitHub, which drops a misspelt field in silence."""


def github() -> GitHub:
    found: GitHub = current_app.extensions["github"]
    return found


def grant() -> Grant:
    return github().site.tokens.verify(request.headers.get("Authorization", "").partition(" ")[2])


def as_app(line: str) -> Callable[[View], None]:
    """`line` is such as `GET /app`."""

    def register(view: View) -> None:
        def guarded(**names: Any) -> Response:
            verify_jwt(request.headers.get("Authorization", ""))
            return _answer(view, **names)

        _add(line, "", guarded)

    return register


def in_repo(line: str, needs: str) -> Callable[[View], None]:
    """The path is under `/repos/OWNER/NAME`. The view gets the repository, and for `<number>` its pull."""

    def register(view: View) -> None:
        def guarded(owner: str, repo: str, **names: Any) -> Response:
            caller = grant()
            found = github().find_repo(f"{owner}/{repo}", caller.installation_id)
            if found.full_name.lower() != f"{owner}/{repo}".lower():
                location = request.url.replace(f"/repos/{owner}/{repo}", f"/repos/{found.full_name}", 1)
                status = 301 if request.method == "GET" else 307
                raise Refused(status, "Moved Permanently", {"Location": location})
            caller.require(needs)
            if request.method == "POST":
                _count_creation(caller.installation_id)
            subject = one(found.pulls, names.pop("number")) if "number" in names else found
            return _answer(view, subject, **names)

        _add(line, "/repos/<owner>/<repo>", guarded)

    return register


def body(shape: type[Shape]) -> Shape:
    try:
        return msgspec.json.decode(request.get_data() or b"{}", type=shape)
    except msgspec.ValidationError as error:
        raise Refused(422, f"Invalid request. {error}") from None
    except msgspec.DecodeError:
        raise Refused(400, "Problems parsing JSON") from None


def one(found: Mapping[Key, Shape], key: Key) -> Shape:
    if key not in found:
        raise not_found()
    return found[key]


def matching(items: Sequence[Json], *fields: str) -> list[Json]:
    """Those that agree with each of these query parameters that was sent."""
    wanted = {field: request.args[field] for field in fields if field in request.args}
    return [item for item in items if all(str(item[field]) == value for field, value in wanted.items())]


def page_size() -> int:
    return min(max(request.args.get("per_page", 30, int), 1), 100)


def page(items: Sequence[Json], key: str | None = None, **beside: object) -> Response:
    size, number = page_size(), max(request.args.get("page", 1, int), 1)
    shown = items[(number - 1) * size : number * size]
    response = jsonify({"total_count": len(items), key: shown, **beside} if key else shown)
    if number * size < len(items):
        last = math.ceil(len(items) / size)
        response.headers["Link"] = f"{link('next', page=number + 1)}, {link('last', page=last)}"
    return response


def link(relation: str, **query: object) -> str:
    return f'<{request.base_url}?{urlencode({**request.args, **query})}>; rel="{relation}"'


def _add(line: str, prefix: str, view: View) -> None:
    method, _, path = line.partition(" ")
    routes.add_url_rule(f"/api/v3{prefix}{path}", line, view, methods=[method])


def _answer(view: View, *arguments: object, **names: object) -> Response:
    with github().site.lock:
        return current_app.make_response(view(*arguments, **names))


def _count_creation(installation_id: int) -> None:
    site, now = github(), time.monotonic()
    recent = [moment for moment in site.creations.get(installation_id, ()) if moment > now - 60]
    if len(recent) >= site.creations_a_minute:
        raise secondary_limit(math.ceil(recent[0] + 60 - now))
    site.creations[installation_id] = [*recent, now]
