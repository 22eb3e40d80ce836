"""Starts the web server, the workers or both, after refusing what could never work."""

import logging
import secrets
from functools import partial

from kernelgate_bot.doorbell import celery_app
from kernelgate_bot.logs import configure_logs
from kernelgate_bot.store import open_store
from kernelgate_cli import output
from kernelgate_cli.service.ports import free_address, is_listening
from kernelgate_cli.service.supervisor import Supervisor
from kernelgate_cli.service.web import serve_web
from kernelgate_config.errors import KernelgateError
from kernelgate_config.settings import CREDENTIALS, Settings, credentials_file, load_settings

log = logging.getLogger(__name__)


def run_service(settings: Settings, *, web: bool, workers: bool) -> None:
    configure_logs(settings)
    setting_up = web and settings.needs_set_up
    if not setting_up:
        _require_credentials(settings, web=web, workers=workers)
    address = free_address(settings.host, settings.port) if web else ""
    celery_app(settings)
    with open_store(settings) as store:
        store.migrate()
    supervisor = Supervisor()
    try:
        if web:
            _start_web(supervisor, settings, address)
        if setting_up and supervisor.watch(until=credentials_file().exists):
            settings = load_settings()
            configure_logs(settings)
        if workers and not settings.needs_set_up:
            _start_workers(supervisor, settings)
        supervisor.watch()
    finally:
        supervisor.stop(settings.drain_seconds)


def _require_credentials(settings: Settings, *, web: bool, workers: bool) -> None:
    if web and (missing := settings.unset(*(CREDENTIALS if workers else ["webhook_secret"]))):
        raise KernelgateError(
            f"set {' and '.join(missing)} too, or unset the other credentials to create an App"
        )
    if workers:
        from kernelgate_workers.github.tokens import app_auth

        app_auth(*settings.credentials())


def _start_web(supervisor: Supervisor, settings: Settings, address: str) -> None:
    token = secrets.token_urlsafe(24) if settings.needs_set_up else None
    supervisor.start("web", partial(serve_web, settings, address, token))
    host = {"0.0.0.0": "localhost", "::": "localhost"}.get(
        address, f"[{address}]" if ":" in address else address
    )
    url = f"http://{host}:{settings.port}"
    log.info("listening on %s", url)
    if token and supervisor.watch(until=partial(is_listening, address, settings.port)):
        output.echo(
            f"There is no GitHub App yet. This one-time link creates it:\n\n  {url}/setup?token={token}\n"
        )


def _start_workers(supervisor: Supervisor, settings: Settings) -> None:
    from kernelgate_workers.queue.catalog import Catalog
    from kernelgate_workers.queue.consumer import consume
    from kernelgate_workers.queue.sweeper import processes_of, sweep_until_stopped

    catalog = Catalog.load()
    supervisor.start("sweeper", partial(sweep_until_stopped, settings, catalog))
    for queue, processes in processes_of(settings).items():
        for _ in range(processes):
            supervisor.start(f"{queue} queue", partial(consume, settings, catalog, queue))
    log.info(
        "working on %d jobs and %d smoke checks at once", settings.concurrency, settings.smoke_concurrency
    )
