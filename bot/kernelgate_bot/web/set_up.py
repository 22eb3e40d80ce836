"""Creates the App through GitHub's manifest flow. Once there are credentials, these pages are gone."""

import hmac
import json
import re
from collections.abc import Callable
from http import HTTPStatus
from urllib.parse import quote, urlsplit

import msgspec
from flask import Blueprint, abort, render_template, request, url_for
from werkzeug.exceptions import BadGateway

from kernelgate_bot.logs import hide
from kernelgate_config.app_manifest import PERMISSIONS, PURPOSES, app_manifest
from kernelgate_config.settings import Settings, credentials_file, store_credentials

_ACCOUNT = re.compile(r"[A-Za-z0-9][\w-]{0,38}", re.ASCII)
_LONGEST_NAME = 34


class _Choices(msgspec.Struct, frozen=True):
    name: str
    organization: str
    public_url: str

    @property
    def problems(self) -> dict[str, str]:
        problems = {}
        if not 0 < len(self.name) <= _LONGEST_NAME:
            problems["name"] = f"GitHub takes a name of 1 to {_LONGEST_NAME} characters."
        if self.organization and not _ACCOUNT.fullmatch(self.organization):
            problems["organization"] = "Give its login, as it is in the organization's address."
        if not _is_web_address(self.public_url):
            problems["public_url"] = "Give an address such as https://kernelgate.example.com."
        return problems


class _CreatedApp(msgspec.Struct, frozen=True):
    id: int
    name: str
    html_url: str
    pem: str
    webhook_secret: str


def set_up_pages(settings: Callable[[], Settings], token: str) -> Blueprint:
    pages = Blueprint("set_up", __name__, url_prefix="/setup")
    # GitHub sees the state, so it is not the token itself.
    state = hmac.new(token.encode(), b"state", "sha256").hexdigest()

    @pages.before_request
    def close_for_good() -> None:
        if not settings().needs_set_up:
            abort(HTTPStatus.NOT_FOUND, "the App has been created, so the set-up is closed")

    @pages.get("")
    def ask() -> str:
        _require("token", token)
        return _form(_Choices("kernelgate", "", request.url_root.rstrip("/")), {})

    @pages.post("")
    def confirm() -> str | tuple[str, int]:
        _require("token", token)
        name, organization, url = (request.form.get(f, "").strip() for f in _Choices.__struct_fields__)
        choices = _Choices(name, organization, url.rstrip("/").removesuffix("/webhook"))
        if choices.problems:
            return _form(choices, choices.problems), HTTPStatus.BAD_REQUEST
        owner = f"/organizations/{organization}" if organization else ""
        manifest = app_manifest(name, choices.public_url, _way_back(choices.public_url))
        return render_template(
            "set_up_confirm.html",
            choices=choices,
            permissions=PERMISSIONS,
            purposes=PURPOSES,
            manifest=json.dumps(manifest),
            action=f"{settings().github_web_url}{owner}/settings/apps/new?state={state}",
        )

    @pages.get("/finish")
    def finish() -> str:
        _require("state", state)
        github_url = settings().github_url
        app = _exchange(settings(), request.args.get("code", ""))
        try:
            store_credentials(app.id, app.pem, app.webhook_secret, github_url)
        except OSError as error:
            abort(
                HTTPStatus.INTERNAL_SERVER_ERROR,
                f"the credentials could not be stored: {error.strerror}. "
                f"Delete the App {app.name} on GitHub, and open the link again",
            )
        return render_template("set_up_done.html", name=app.name, url=app.html_url, file=credentials_file())

    return pages


def _require(name: str, expected: str) -> None:
    if not hmac.compare_digest(request.args.get(name, "").encode(), expected.encode()):
        abort(HTTPStatus.FORBIDDEN, "open the link that this run of kernelgate serve printed")


def _way_back(public_url: str) -> str:
    """Behind a proxy this request looks like plain HTTP, and the code that comes back buys the App's key."""
    if request.host.lower() == urlsplit(public_url).netloc.lower():
        return public_url + url_for(".finish")
    return url_for(".finish", _external=True)


def _form(choices: _Choices, problems: dict[str, str]) -> str:
    return render_template("set_up_form.html", choices=choices, problems=problems)


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    is_plain = not (parts.username or parts.query or parts.fragment or re.search(r"\s", url))
    return parts.scheme in ("http", "https") and bool(parts.hostname) and is_plain


def _exchange(settings: Settings, code: str) -> _CreatedApp:
    from github import Github, GithubException

    hide(code)
    github = Github(base_url=settings.github_url, user_agent="kernelgate", retry=None)
    try:
        _, answer = github.requester.requestJsonAndCheck(
            "POST", f"/app-manifests/{quote(code, safe='')}/conversions"
        )
        return msgspec.convert(answer, _CreatedApp)
    except GithubException as error:
        problem = f"GitHub answered {error.status} to the code, which works once and for an hour"
    except (OSError, msgspec.ValidationError) as error:
        problem = f"{settings.github_url} gave no credentials ({type(error).__name__})"
    raise BadGateway(f"{problem}. Reload this page, or open the link again")
