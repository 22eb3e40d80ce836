"""The App's two kinds of credential: its own JWT, and a token for each installation."""

from datetime import UTC, datetime, timedelta

import jwt
import msgspec
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from github import Auth

from kernelgate_bot.logs import hide
from kernelgate_config.errors import KernelgateError
from kernelgate_workers.github.api import Api

# git is handed a token once and uses it for a whole job. PyGithub's own margin is 20 seconds.
_LEAST_LIFE = timedelta(minutes=20)


def app_auth(app_id: int, pem: str) -> Auth.AppAuth:
    """Loads the key once: PyGithub would take 40 ms to load it for each JWT."""
    try:
        key = load_pem_private_key(pem.encode(), password=None)
    except (TypeError, ValueError):
        key = None
    if not isinstance(key, RSAPrivateKey):
        raise KernelgateError("the App's private key is not an RSA key in PEM form")
    return Auth.AppAuth(app_id, sign_func=lambda claims: jwt.encode(claims, key, algorithm="RS256"))


class _Grant(msgspec.Struct, frozen=True):
    token: str
    expires_at: datetime


class InstallationAuth(Auth.Auth):
    def __init__(self, app: Api, installation_id: int) -> None:
        self._app = app
        self._path = f"/app/installations/{installation_id}/access_tokens"
        self._grant: _Grant | None = None

    @property
    def token_type(self) -> str:
        return "token"

    @property
    def token(self) -> str:
        if self._grant is None or self._grant.expires_at < datetime.now(UTC) + _LEAST_LIFE:
            self._grant = self._app.send("POST", self._path, {}, _Grant)
            hide(self._grant.token)
        return self._grant.token

    def forget(self) -> None:
        """For a token that was revoked before its time."""
        self._grant = None
