import socket

import pytest


@pytest.fixture
def closed_port():
    """Held by this test, and refusing every connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
