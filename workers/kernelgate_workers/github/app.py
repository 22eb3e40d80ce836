"""The App itself, and its way into each installation."""

import math
import time
from functools import cache, lru_cache, partial

from github import Auth, Consts, Github
from github.Requester import Requester

from kernelgate_bot.store.records import Target
from kernelgate_config.settings import Settings
from kernelgate_workers.github.api import Api
from kernelgate_workers.github.client import Client, OnRepo
from kernelgate_workers.github.records import AppIdentity, Repo
from kernelgate_workers.github.tokens import InstallationAuth, app_auth
from kernelgate_workers.jobs import Context, Defer, Moved

_INSTALLATIONS_KEPT = 128
_IDENTITY_SECONDS = 600


class App:
    """One for each process. Not for threads: PyGithub mixes up their responses."""

    def __init__(self, app_id: int, pem: str, url: str, timeout: int) -> None:
        self._url = url
        self._timeout = timeout
        self.api = Api(self._requester(app_auth(app_id, pem)))
        self._installation = lru_cache(_INSTALLATIONS_KEPT)(self._connect)
        self._identity: AppIdentity | None = None
        self._identified_at = -math.inf

    def identity(self, oldest_seconds: float = _IDENTITY_SECONDS) -> AppIdentity:
        """The App and its owner can be renamed while a worker runs."""
        if self._identity is None or time.monotonic() - self._identified_at > oldest_seconds:
            self._identity, self._identified_at = self.api.get("/app", AppIdentity), time.monotonic()
        return self._identity

    def client(self, target: Target, on_repo: OnRepo = lambda repo: None) -> Client:
        requester, auth = self._installation(target.installation_id)
        return Client(self.identity(), requester, auth, target.repository, on_repo)

    def _connect(self, installation_id: int) -> tuple[Requester, InstallationAuth]:
        auth = InstallationAuth(self.api, installation_id)
        return self._requester(auth), auth

    def _requester(self, auth: Auth.Auth) -> Requester:
        # PyGithub's retries would send a POST twice, and its throttle sleeps. The queue does both jobs.
        return Github(
            auth=auth,
            base_url=self._url,
            timeout=self._timeout,
            user_agent="kernelgate",
            api_version=Consts.API_VERSION_2022_11_28,  # GitHub's default changes when it retires a version.
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester


_app = cache(App)


def app_of(settings: Settings) -> App:
    return _app(*settings.credentials(), settings.github_url, max(1, round(settings.github_timeout_seconds)))


def client_for(context: Context) -> Client:
    return app_of(context.settings).client(context.target, partial(_follow, context))


def _follow(context: Context, repo: Repo) -> None:
    """A delivery can be older than a rename, so the API has the last word on a repository's name."""
    named = context.target.repository
    place = Target(context.target.installation_id, repo.full_name)
    was_elsewhere = context.store.repositories.follow(repo.id, place, former_name=named)
    if repo.full_name != named:
        raise Moved(repo.full_name)
    if was_elsewhere:
        raise Defer(0, "what is known of the repository was under another name")
