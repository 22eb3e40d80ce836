"""What all repositories share: the address, accounts, the App and its webhooks."""

import itertools
import threading
import time
import zlib
from typing import Any

from kernelgate_cli.standin.credentials import APP_ID, CLIENT_ID, Tokens
from kernelgate_cli.standin.hooks import Hooks
from kernelgate_config.app_manifest import EVENTS, PERMISSIONS

Json = dict[str, Any]

OWNER = "example"
SLUG = "kernelgate"
BOT = f"{SLUG}[bot]"

_USER_LINKS = "followers following gists starred subscriptions organizations repos events received_events"


def timestamp(moment: float | None = None) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))


def dates() -> Json:
    return dict.fromkeys(("created_at", "updated_at"), timestamp())


def links(under: str, names: str) -> Json:
    """The `…_url` fields that GitHub always sends. Those that no route serves answer 404."""
    return {f"{name}_url": f"{under}/{name}" for name in names.split()}


def named_identity(kind: str, name: str) -> Json:
    number = zlib.crc32(name.encode())
    return {"id": number, "node_id": f"{kind}_{number}"}


class Site:
    def __init__(self, url: str) -> None:
        self.url = url
        self.api = f"{url}/api/v3"
        self.lock = threading.RLock()
        self.hooks = Hooks()
        self.tokens = Tokens()
        self.permissions = dict(PERMISSIONS)
        self.events = list(EVENTS)
        self.manifests: dict[str, Json] = {}
        # Past 32 bits, as GitHub's are.
        self._ids = itertools.count(5_000_000_000)

    def identity(self, kind: str) -> Json:
        number = next(self._ids)
        return {"id": number, "node_id": f"{kind}_{number}"}

    def user(self, login: str) -> Json:
        url = f"{self.api}/users/{login.removesuffix('[bot]')}"
        return {
            **named_identity("U", login),
            **links(url, f"avatar {_USER_LINKS}"),
            "login": login,
            "type": "Bot" if login.endswith("[bot]") else "Organization" if login == OWNER else "User",
            "url": url,
            "html_url": f"{self.url}/{login.removesuffix('[bot]')}",
            "gravatar_id": "",
            "site_admin": False,
        }

    def app(self, slug: str = SLUG) -> Json:
        return {
            **named_identity("A", slug),
            **({"id": APP_ID, "client_id": CLIENT_ID} if slug == SLUG else {}),
            **dates(),
            "slug": slug,
            "name": slug,
            "description": None,
            "owner": self.user(OWNER),
            "external_url": self.url,
            "html_url": f"{self.url}/github-apps/{slug}",
            "permissions": self.permissions,
            "events": self.events,
        }
