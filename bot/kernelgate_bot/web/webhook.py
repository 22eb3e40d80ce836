"""`POST /webhook`: verify, store, acknowledge."""

import hashlib
import hmac
import logging
import re
from collections.abc import Callable, Sequence
from http import HTTPStatus
from tempfile import SpooledTemporaryFile
from urllib.parse import unquote_to_bytes

import msgspec
from flask import Blueprint, abort, request

from kernelgate_bot.logs import log_fields
from kernelgate_bot.store.records import Delivery
from kernelgate_bot.web.inbox import Inbox
from kernelgate_config.settings import Settings

MAX_BODY_BYTES = 25 << 20

_PIECE_BYTES = 256 << 10
_DELIVERY_ID = re.compile(r"[!-~]{1,200}")
_EVENT = re.compile(r"[a-z0-9_]{1,100}")
_FORM_FIELD = b"payload="

log = logging.getLogger(__name__)


class _Repository(msgspec.Struct, frozen=True):
    full_name: str = ""


class _Envelope(msgspec.Struct, frozen=True):
    action: str | None = None
    repository: _Repository | None = None


_read_envelope = msgspec.json.Decoder(_Envelope).decode


def webhook_pages(settings: Callable[[], Settings], inbox: Inbox) -> Blueprint:
    pages = Blueprint("webhook", __name__)

    @pages.post("/webhook")
    def receive() -> tuple[dict[str, str], int]:
        delivery = _delivery(_signed_body(settings().webhook_secrets))
        with log_fields(delivery=delivery.id):
            inbox.add(delivery)
            if delivery.error:
                log.warning("dead letter: %s", delivery.error)
                abort(
                    HTTPStatus.BAD_REQUEST, f"{delivery.error}; it is kept as the dead letter {delivery.id}"
                )
            log.info("stored %s %s", delivery.event, delivery.action)
        return {"delivery": delivery.id}, HTTPStatus.ACCEPTED

    return pages


def _signed_body(secrets: Sequence[bytes]) -> bytes:
    """A large body waits on disk until its signature is known to be good."""
    if not secrets:
        abort(HTTPStatus.SERVICE_UNAVAILABLE, "there is no webhook secret yet: finish the set-up first")
    _limit(request.content_length or 0)
    digests = [hmac.new(secret, digestmod="sha256") for secret in secrets]
    with SpooledTemporaryFile(_PIECE_BYTES) as body:
        while piece := request.input_stream.read(_PIECE_BYTES):
            _limit(body.tell() + len(piece))
            body.write(piece)
            for digest in digests:
                digest.update(piece)
        claimed = request.headers.get("X-Hub-Signature-256", "").encode()
        if not any(hmac.compare_digest(claimed, f"sha256={each.hexdigest()}".encode()) for each in digests):
            abort(
                HTTPStatus.UNAUTHORIZED, "X-Hub-Signature-256 does not match the body and the webhook secret"
            )
        body.seek(0)
        return body.read()


def _limit(size: int) -> None:
    if size > MAX_BODY_BYTES:
        abort(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"a delivery is at most {MAX_BODY_BYTES >> 20} MB")


def _delivery(body: bytes) -> Delivery:
    """Whatever is signed is kept. What cannot be handled says why."""
    name, event = request.headers.get("X-GitHub-Delivery", ""), request.headers.get("X-GitHub-Event", "")
    if not _DELIVERY_ID.fullmatch(name):
        name = f"unnamed-{hashlib.sha256(body).hexdigest()[:32]}"
        return Delivery(name, "", "", body, error="the header X-GitHub-Delivery is missing or malformed")
    if not _EVENT.fullmatch(event):
        return Delivery(name, "", "", body, error="the header X-GitHub-Event is missing or malformed")
    if body.startswith(_FORM_FIELD):
        body = unquote_to_bytes(body.removeprefix(_FORM_FIELD).replace(b"+", b" "))
    try:
        envelope = _read_envelope(body)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        return Delivery(name, event, "", body, error=f"the payload is not a JSON object of GitHub's: {error}")
    repository = envelope.repository.full_name if envelope.repository else ""
    return Delivery(name, event, envelope.action or "", body, repository)
