import json
import logging
import sys

import pytest

from kernelgate_bot.logs import JsonLines, hide, hide_settings, log_fields, redact
from kernelgate_config.settings import Settings


@pytest.mark.parametrize(
    "text",
    [
        "ghs_SECRET0123456789abcdef",
        "-----BEGIN RSA PRIVATE KEY-----\nSECRET\n-----END RSA PRIVATE KEY-----",
        "cut short: -----BEGIN PRIVATE KEY-----\nSECRET",
        "eyJhbGciOiJSUzI1NiJ9.SECRET.signature",
        "postgres://user:SECRET@host/name",
        "redis://:SECRET@host",
        "{'Authorization': 'Bearer SECRET'}",
        "http.extraHeader=Authorization: Basic SECRET",
        "https://storage.example/wheel.zip?se=1&sig=SECRET",
    ],
)
def test_what_looks_like_a_secret_is_removed(text):
    assert "SECRET" not in redact(text)


def test_ordinary_text_stays():
    text = "GitHub answered 502 for https://host:8443/example/one#12 at " + "a" * 40
    assert redact(text) == text


def test_a_line_is_json_with_the_delivery_and_without_the_secrets(monkeypatch):
    monkeypatch.setenv("KERNELGATE_WEBHOOK_SECRET", "an odd secret")
    hide_settings(Settings())
    hide("a-token-of-a-new-shape")
    try:
        raise ValueError("a-token-of-a-new-shape")
    except ValueError:
        record = logging.LogRecord(
            "x", logging.ERROR, "", 0, "two\nlines: %s", ("an odd secret",), sys.exc_info()
        )
    with log_fields(delivery="abc"):
        line = JsonLines().format(record)
    assert "\n" not in line and "odd" not in line and "new-shape" not in line
    assert json.loads(line)["delivery"] == "abc"
    assert "ValueError" in json.loads(line)["exception"]
