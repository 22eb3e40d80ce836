"""The web server: granian, which starts a fresh interpreter for each process that takes requests."""

from functools import partial
from typing import TYPE_CHECKING

from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels
from granian.server import Server

from kernelgate_bot.logs import configure_logs
from kernelgate_cli.service.supervisor import stop_with_parent
from kernelgate_config.settings import Settings

if TYPE_CHECKING:
    from flask import Flask

# A request mostly waits for its commit, which those that wait together share.
_THREADS = 32
_LAST_REQUEST_SECONDS = 3


def serve_web(settings: Settings, address: str, set_up_token: str | None) -> None:
    Server(
        "kernelgate",
        address=address,
        port=settings.port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=settings.web_processes,
        blocking_threads=_THREADS,
        workers_kill_timeout=_LAST_REQUEST_SECONDS,
        log_level=LogLevels.error,
        log_dictconfig={"handlers": {}, "loggers": {}},
    ).serve(target_loader=partial(_app, settings, set_up_token), wrap_loader=False)


def _app(settings: Settings, set_up_token: str | None) -> "Flask":
    from kernelgate_bot.store import open_store
    from kernelgate_bot.web.app import create_app

    stop_with_parent()
    configure_logs(settings)
    return create_app(settings, open_store(settings), set_up_token)
