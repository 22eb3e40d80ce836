"""A Flask app served from a thread."""

import socket
import threading

from flask import Flask
from werkzeug.serving import WSGIRequestHandler, make_server

HOST = "127.0.0.1"

_POLL_SECONDS = 0.02


class _Quiet(WSGIRequestHandler):
    def log(self, *_: object) -> None:
        pass


class LoopbackServer:
    def __init__(self, app: Flask) -> None:
        self._server = make_server(HOST, 0, app, threaded=True, request_handler=_Quiet)
        self.url = f"http://{HOST}:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(_POLL_SECONDS,), daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])
