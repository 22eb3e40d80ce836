"""The App's key, and the tokens that it is traded for."""

import secrets
import time
from dataclasses import dataclass
from functools import cache

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from kernelgate_cli.standin.refusal import Refused

APP_ID = 4242
CLIENT_ID = "Iv1.standin"

_JWT_SECONDS = 600
_TOKEN_SECONDS = 3600


@cache
def _key() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def private_key() -> str:
    form = serialization.PrivateFormat.TraditionalOpenSSL
    return _key().private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()


def verify_jwt(authorization: str) -> None:
    scheme, _, token = authorization.partition(" ")
    try:
        claims = jwt.decode(token, _key().public_key(), ["RS256"], {"require": ["exp", "iat", "iss"]})
    except jwt.InvalidTokenError:
        raise Refused(401, "A JSON web token could not be decoded") from None
    if scheme.lower() != "bearer" or str(claims["iss"]) not in (str(APP_ID), CLIENT_ID):
        raise Refused(401, "Integration not found")
    if claims["exp"] > time.time() + _JWT_SECONDS:
        raise Refused(401, "'Expiration time' claim ('exp') is too far in the future")


@dataclass(frozen=True)
class Grant:
    token: str
    installation_id: int
    permissions: dict[str, str]
    expires_at: float

    def require(self, needs: str) -> None:
        """`needs` is such as `checks:write`, or `issues:read|pull_requests:read` if either will do."""
        if not any(covers(self.permissions, *need.split(":")) for need in needs.split("|")):
            raise Refused(403, "Resource not accessible by integration")


def covers(permissions: dict[str, str], name: str, level: str) -> bool:
    return permissions.get(name) in (level, "write")


class Tokens:
    def __init__(self) -> None:
        self.grants: dict[str, Grant] = {}

    def issue(self, installation_id: int, permissions: dict[str, str]) -> Grant:
        token = f"ghs_{secrets.token_hex(18 + secrets.randbelow(20))}"
        self.grants[token] = Grant(token, installation_id, dict(permissions), time.time() + _TOKEN_SECONDS)
        return self.grants[token]

    def verify(self, token: str) -> Grant:
        grant = self.grants.get(token)
        if grant is None or grant.expires_at < time.time():
            raise Refused(401, "Bad credentials")
        return grant
