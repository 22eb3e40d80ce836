"""Logs as JSON lines that carry the delivery id, and the removal of secrets from any text."""

import json
import logging
import re
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from urllib.parse import unquote, urlsplit

from pydantic import SecretStr

from kernelgate_config.settings import Settings

REDACTED = "[redacted]"

# A shorter secret would blank out ordinary words, and its place in them would give it away.
_SHORTEST_SECRET = 8
_SECRET_SHAPES = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)"
    r"|\b(?:gh[opsur]|github_pat)_[\w.-]{16,}"
    r"|(?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]+"
    r"|(?<=://)[^\s/@:]*:[^\s/]+(?=@)"
    r"|(?i:(?<=authorization)['\"]?[:=] ?['\"]?(?:basic|bearer|token) [^\s'\"]+)"
    r"|(?i:(?<=[?&])(?:password|sig|signature|token|jwt)=[^\s&'\"]+)",
    re.DOTALL,
)

_standing_secrets: set[str] = set()
_recent_tokens: deque[str] = deque(maxlen=256)
_fields: ContextVar[tuple[tuple[str, object], ...]] = ContextVar("log_fields", default=())


def hide(token: str) -> None:
    """Has a short-lived token removed wherever it appears, whatever its shape."""
    if len(token) >= _SHORTEST_SECRET and token not in _recent_tokens:
        _recent_tokens.append(token)


def hide_settings(settings: Settings) -> None:
    for name, value in settings:
        if isinstance(value, SecretStr):
            secret = value.get_secret_value()
            if name.endswith("_url"):
                with suppress(ValueError):
                    secret = urlsplit(secret).password or ""
            _standing_secrets.update(s for s in (secret, unquote(secret)) if len(s) >= _SHORTEST_SECRET)


def redact(text: str) -> str:
    for secret in sorted((*_standing_secrets, *_recent_tokens), key=len, reverse=True):
        text = text.replace(secret, REDACTED)
    return _SECRET_SHAPES.sub(REDACTED, text)


@contextmanager
def log_fields(**fields: object) -> Iterator[None]:
    """Adds these to each line that is logged inside."""
    token = _fields.set((*_fields.get(), *((n, value) for n, value in fields.items() if value is not None)))
    try:
        yield
    finally:
        _fields.reset(token)


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": redact(record.getMessage()),
            **dict(_fields.get()),
        }
        if record.exc_info:
            line["exception"] = redact(self.formatException(record.exc_info))
        return json.dumps(line)


def configure_logs(settings: Settings) -> None:
    hide_settings(settings)
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonLines())
    # Libraries stay at warnings: at debug level, theirs print requests with their headers.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # A log on a full disk must not print records unredacted.
    for package in ("bot", "cli", "engine", "workers"):
        logging.getLogger(f"kernelgate_{package}").setLevel(settings.log_level.upper())
