"""Signed webhooks, sent in order from one thread, and the record of their deliveries."""

import hmac
import http.client
import itertools
import json
import secrets
import time
import uuid
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

_ANSWER_SECONDS = 10


@dataclass
class Delivery:
    id: int
    guid: str
    event: str
    body: bytes
    redelivery: bool
    status_code: int = 0
    """0 if there was no answer."""
    sent_at: float = field(default_factory=time.time)
    seconds: float = 0

    @property
    def payload(self) -> dict[str, Any]:
        return dict(json.loads(self.body))


class Hooks:
    def __init__(self) -> None:
        self.url: str | None = None
        self.secret = secrets.token_hex(20)
        self.deliveries: list[Delivery] = []
        self.sent = 0
        self._ids = itertools.count(1)
        self._sender = ThreadPoolExecutor(1)
        self._held: list[Delivery] | None = None

    def send(self, event: str, payload: Mapping[str, object]) -> str:
        guid = str(uuid.uuid4())
        self._queue(Delivery(next(self._ids), guid, event, json.dumps(payload).encode(), redelivery=False))
        return guid

    def redeliver(self, guid: str) -> None:
        first = next(delivery for delivery in self.deliveries if delivery.guid == guid)
        self._queue(Delivery(next(self._ids), guid, first.event, first.body, redelivery=True))

    def drain(self) -> None:
        self._sender.submit(lambda: None).result()

    def close(self) -> None:
        self.url = None
        self._sender.shutdown()

    @contextmanager
    def paused(self) -> Iterator[list[Delivery]]:
        """Holds deliveries until the block ends. Reorder the list to deliver them out of order."""
        held = self._held = []
        try:
            yield held
        finally:
            self._held = None
            for delivery in held:
                self._queue(delivery)

    @contextmanager
    def dropped(self) -> Iterator[None]:
        """Records deliveries as unanswered. Like GitHub, it does not send them again by itself."""
        with self.paused() as held:
            yield
            self.deliveries += held
            held.clear()

    def _queue(self, delivery: Delivery) -> None:
        if self._held is not None:
            self._held.append(delivery)
        else:
            self.sent += 1
            self._sender.submit(self._post, delivery)

    def _post(self, delivery: Delivery) -> None:
        signature = hmac.digest(self.secret.encode(), delivery.body, "sha256").hex()
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "GitHub-Hookshot/stand-in",
            "X-GitHub-Delivery": delivery.guid,
            "X-GitHub-Event": delivery.event,
            "X-Hub-Signature-256": f"sha256={signature}",
        }
        delivery.sent_at = time.time()
        if self.url:
            address = urlsplit(self.url)
            connection = http.client.HTTPConnection(address.netloc, timeout=_ANSWER_SECONDS)
            with closing(connection), suppress(OSError, http.client.HTTPException):
                connection.request("POST", address.path, delivery.body, headers)
                delivery.status_code = connection.getresponse().status
        delivery.seconds = time.time() - delivery.sent_at
        self.deliveries.append(delivery)
