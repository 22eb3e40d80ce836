"""The App itself, and its way into each installation."""

from functools import cache, cached_property, lru_cache

import msgspec
from github import Auth, Github
from github.Requester import Requester

from kernelgate_bot.store.records import Target
from kernelgate_config.settings import Settings
from kernelgate_workers.github.client import Client
from kernelgate_workers.github.records import AppIdentity
from kernelgate_workers.github.tokens import InstallationAuth, app_auth
from kernelgate_workers.jobs import Context

_INSTALLATIONS_KEPT = 128


class App:
    """One for each process. Not for threads: PyGithub mixes up their responses."""

    def __init__(self, app_id: int, pem: str, url: str, timeout: int) -> None:
        self._url = url
        self._timeout = timeout
        self.requester = self._requester(app_auth(app_id, pem))
        self._installation = lru_cache(_INSTALLATIONS_KEPT)(self._connect)

    @cached_property
    def identity(self) -> AppIdentity:
        _, answer = self.requester.requestJsonAndCheck("GET", "/app")
        return msgspec.convert(answer, AppIdentity)

    def client(self, target: Target) -> Client:
        return Client(self.identity, *self._installation(target.installation_id), target.repository)

    def _connect(self, installation_id: int) -> tuple[Requester, InstallationAuth]:
        auth = InstallationAuth(self.requester, installation_id)
        return self._requester(auth), auth

    def _requester(self, auth: Auth.Auth) -> Requester:
        # PyGithub's retries would send a POST twice, and its throttle sleeps. The queue does both jobs.
        return Github(
            auth=auth,
            base_url=self._url,
            timeout=self._timeout,
            user_agent="kernelgate",
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester


_app = cache(App)


def app_of(settings: Settings) -> App:
    return _app(*settings.credentials(), settings.github_url, max(1, round(settings.github_timeout_seconds)))


def client_for(context: Context) -> Client:
    return app_of(context.settings).client(context.target)
