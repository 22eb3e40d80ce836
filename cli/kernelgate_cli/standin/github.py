"""The GitHub stand-in, laid out like Enterprise Server: `/api/v3`, `/api/graphql` and git on one host."""

import itertools
import secrets
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Self

from flask import Flask, Response, jsonify, request
from werkzeug.exceptions import HTTPException

from kernelgate_cli.standin import credentials, rest
from kernelgate_cli.standin.faults import Faults
from kernelgate_cli.standin.git_store import Files
from kernelgate_cli.standin.loopback import LoopbackServer
from kernelgate_cli.standin.refusal import Refused, not_found
from kernelgate_cli.standin.repo import Repo, Request
from kernelgate_cli.standin.site import OWNER, Json, Site


class GitHub(Faults):
    def __init__(self) -> None:
        super().__init__()
        app = Flask(__name__)
        app.extensions["github"] = self
        app.url_map.merge_slashes = False
        app.register_blueprint(rest.routes)
        app.register_error_handler(Refused, _refusal)
        app.register_error_handler(HTTPException, _http_error)
        app.before_request(self._before)
        app.after_request(self._after)
        self._folder = tempfile.TemporaryDirectory(prefix="kernelgate-github-", ignore_cleanup_errors=True)
        self._server = LoopbackServer(app)
        self.site = Site(self._server.url)
        self.url = self.site.url
        self.hooks = self.site.hooks
        self.permissions = self.site.permissions
        self.events = self.site.events
        self.repos: dict[str, Repo] = {}
        self._numbers = itertools.count(1)
        self.requests: list[Request] = []
        self.observers: list[Callable[[Response], None]] = []
        """Each is called with every answer, inside its request."""
        self.creations_a_minute = 80
        self.creations: dict[int, list[float]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._server.close()
        self.hooks.close()
        self._folder.cleanup()

    def environment(self) -> dict[str, str]:
        """The settings with which kernelgate runs as this site's App."""
        return {
            "KERNELGATE_GITHUB_URL": self.site.api,
            "KERNELGATE_APP_ID": str(credentials.APP_ID),
            "KERNELGATE_PRIVATE_KEY": credentials.private_key(),
            "KERNELGATE_WEBHOOK_SECRET": self.hooks.secret,
        }

    def create_repo(
        self,
        files: Files | None = None,
        *,
        owner: str = OWNER,
        name: str | None = None,
        source: Path | None = None,
        installation_id: int | None = None,
    ) -> Repo:
        """With `files` on `main`, or with the branches of the clone `source`, which is only read.

        Unless told otherwise each has an installation of its own, so that none uses up another's limits.
        """
        with self.site.lock:
            number = next(self._numbers)
            folder = Path(self._folder.name, f"{number}.git")
            repo = Repo(
                self.site, folder, owner, name or f"runtime-{number}", installation_id or 100 + number
            )
            if source:
                repo.git.borrow(Path(source))
            else:
                first = repo.git.commit(files or {"README.md": "A runtime.\n"}, [], "Start", "maintainer")
                repo.git.text("update-ref", "refs/heads/main", first)
            repo.branches = repo.git.branches()
            self.repos[repo.full_name.lower()] = repo
            return repo

    def rename(self, repo: Repo, full_name: str) -> None:
        """Or transfer. The former name redirects, until another repository takes it."""
        with self.site.lock:
            repo.owner, repo.name = full_name.split("/")
            self.repos[full_name.lower()] = repo

    def find_repo(self, full_name: str, installation_id: int) -> Repo:
        repo = self.repos.get(full_name.lower())
        if repo is None or repo.installation_id != installation_id:
            raise not_found()
        return repo

    def manifest_code(self, manifest: Json) -> str:
        """What the browser is sent back with once a person has confirmed the manifest."""
        code = secrets.token_hex(20)
        self.site.manifests[code] = manifest
        return code

    def expire_tokens(self) -> None:
        self.site.tokens.grants.clear()

    def _before(self) -> None:
        if not request.headers.get("User-Agent"):
            raise Refused(403, "Please make sure your request has a User-Agent header")
        request.get_data()
        self._strike(f"{request.method} {_path()}", after_success=False)

    def _after(self, response: Response) -> Response:
        entry = Request(request.method, _path(), response.status_code)
        self.requests.append(entry)
        names = request.view_args or {}
        if repo := self.repos.get(f"{names.get('owner')}/{names.get('repo')}".lower()):
            repo.log.append(entry)
        for observer in self.observers:
            observer(response)
        if response.status_code < 400:
            self._strike(f"{entry.method} {entry.path}", after_success=True)
        return response


def _path() -> str:
    return request.path.removeprefix("/api").removeprefix("/v3")


def _refusal(error: Refused) -> Response:
    response = jsonify(
        message=error.message, documentation_url="https://docs.github.com/rest", status=str(error.status)
    )
    response.status_code = error.status
    response.headers.update(error.headers)
    return response


def _http_error(error: HTTPException) -> Response:
    """GitHub answers 404 to a wrong method too."""
    return _refusal(not_found() if error.code == 405 else Refused(error.code or 500, error.name))
