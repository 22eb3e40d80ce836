import threading

import pytest
from flask import Flask
from kombu.exceptions import OperationalError
from werkzeug.serving import make_server

from kernelgate_bot.doorbell import celery_app
from kernelgate_cli.standin.loopback import HOST
from kernelgate_config.errors import KernelgateError
from kernelgate_config.settings import Settings


@pytest.fixture(scope="module")
def self_signed_port():
    server = make_server(HOST, 0, Flask(__name__), ssl_context="adhoc")
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    yield server.server_port
    server.shutdown()
    server.server_close()


def failure_of(url):
    with (
        celery_app(Settings(REDIS_URL=url)).connection_for_write() as connection,
        pytest.raises(OperationalError) as failure,
    ):
        connection.ensure_connection(max_retries=0)
    return str(failure.value)


@pytest.mark.parametrize("scheme", ["rediss", "amqps"])
def test_a_broker_with_an_unknown_certificate_is_refused(self_signed_port, scheme):
    assert "CERTIFICATE_VERIFY_FAILED" in failure_of(f"{scheme}://user:password@{HOST}:{self_signed_port}")


def test_the_url_can_waive_the_certificate(self_signed_port):
    assert "CERTIFICATE" not in failure_of(f"rediss://{HOST}:{self_signed_port}?ssl_cert_reqs=none")


def test_a_wrong_option_in_the_url_is_named_by_its_variable():
    with pytest.raises(KernelgateError, match="REDIS_URL"):
        celery_app(Settings(REDIS_URL=f"rediss://{HOST}?ssl_cert_reqs=maybe"))
