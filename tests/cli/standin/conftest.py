import time

import jwt
import pytest
import requests

from kernelgate_cli.standin import credentials
from kernelgate_cli.standin.github import GitHub
from kernelgate_workers.github.tokens import app_auth
from tests.support.github_description import hold_to_description

LINES = "".join(f"line {number}\n" for number in range(1, 41))


class Caller:
    """Speaks to the stand-in as the App does, over plain HTTP."""

    def __init__(self, github, signer):
        self.github = github
        self._signer = signer
        self.repo = github.create_repo({"a.cc": LINES, "old.cc": LINES.upper()})
        self.pull = self.repo.open_pull({"a.cc": LINES.replace("line 20", "twenty")})
        self.token = self.new_token().json()["token"]

    def new_token(self, **body):
        return self.as_app("POST", f"/app/installations/{self.repo.installation_id}/access_tokens", body)

    def as_app(self, method, path, body=None):
        return _send(method, self.github.site.api + path, f"Bearer {self._signer.token}", body)

    def with_claims(self, **claims):
        now = int(time.time())
        claims = {"iss": str(credentials.APP_ID), "iat": now - 60, "exp": now + 300, **claims}
        token = jwt.encode(claims, credentials.private_key(), "RS256")
        return _send("GET", f"{self.github.site.api}/app", f"Bearer {token}", None)

    def __call__(self, method, path, body=None):
        return _send(method, self.repo.url + path, f"token {self.token}", body)

    def ok(self, method, path, body=None):
        answer = self(method, path, body)
        assert answer.status_code < 400, answer.text
        return answer.json() if answer.content and answer.status_code != 302 else answer

    def graphql(self, query, **variables):
        body = {"query": query, "variables": variables}
        return _send("POST", f"{self.github.url}/api/graphql", f"token {self.token}", body).json()

    def events(self):
        self.github.hooks.drain()
        sent = [(each.event, each.payload) for each in self.github.hooks.deliveries]
        return [(event, body) for event, body in sent if body["repository"]["name"] == self.repo.name]


def _send(method, url, authorization, body):
    with requests.Session() as session:
        session.trust_env = False
        headers = {"Authorization": authorization}
        return session.request(method, url, json=body, headers=headers, allow_redirects=False, timeout=60)


@pytest.fixture(scope="module")
def site():
    with GitHub() as github:
        yield github, app_auth(credentials.APP_ID, credentials.private_key()), hold_to_description(github)


@pytest.fixture
def api(site):
    github, signer, departures = site
    yield Caller(github, signer)
    github.clear_faults()
    found, departures[:] = list(departures), []
    assert not found
