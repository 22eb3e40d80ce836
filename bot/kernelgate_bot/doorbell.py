"""The broker only wakes a worker. A message says nothing but "look in the database", so any may be lost."""

import logging
import ssl
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from celery import Celery  # type: ignore[import-untyped]
from kombu.exceptions import KombuError
from kombu.transport import filesystem
from kombu.utils.url import parse_url

from kernelgate_bot.store import Store
from kernelgate_bot.store.records import Queue
from kernelgate_config.errors import KernelgateError
from kernelgate_config.settings import Settings, create_home, variable

TASK = "kernelgate.work"

_POLL_SECONDS = 0.02
_TIMEOUT_SECONDS = 3
_SCHEMES = ("redis", "rediss", "redis+socket", "amqp", "amqps")

log = logging.getLogger(__name__)


class _FolderChannel(filesystem.Channel):
    supports_fanout = False  # Its table is a file, which a crash can leave empty for good.

    @property
    def data_folder_in(self) -> Path:
        """Made again if it is removed, since nothing in it is of value."""
        folder: Path = self.transport_options["folder"]
        folder.mkdir(exist_ok=True)
        return folder

    data_folder_out = data_folder_in

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        try:
            return super()._get(queue)  # type: ignore[no-untyped-call]
        except ValueError:  # Half written, by a sender that was slow, was killed or had no room.
            raise Empty from None


class FolderTransport(filesystem.Transport):
    Channel = _FolderChannel


def celery_app(settings: Settings) -> Celery:
    app = Celery("kernelgate", set_as_current=False, fixups=[])
    app.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        # With these two, only a process that is idle takes a message.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        broker_connection_max_retries=None,
        broker_heartbeat=0,
        **_broker(settings),
    )
    return app


def _broker(settings: Settings) -> dict[str, object]:
    transport: str | None = None
    tls: dict[str, object] | None = None
    options: dict[str, object]
    if settings.broker_url:
        url = settings.broker_url.get_secret_value()
        tls = _tls_options(_parts_of(url))
        options = {"socket_timeout": _TIMEOUT_SECONDS, "socket_connect_timeout": _TIMEOUT_SECONDS}
    else:
        url, transport = "filesystem://localhost/", f"{__name__}:{FolderTransport.__name__}"
        options = {"folder": create_home() / "doorbell", "polling_interval": _POLL_SECONDS}
    # Not `broker_url`, which another program's CELERY_BROKER_URL would override.
    return {
        "broker_read_url": url,
        "broker_write_url": url,
        "broker_transport": transport,
        "broker_use_ssl": tls,
        "broker_transport_options": options,
    }


def _parts_of(url: str) -> dict[str, Any]:
    with suppress(KeyError, ValueError):
        parts: dict[str, Any] = parse_url(url)
        if parts["transport"] in _SCHEMES:
            return parts
    raise KernelgateError(f"{variable('broker_url')} must be a URL such as redis://host:6379/0")


def _tls_options(parts: dict[str, Any]) -> dict[str, object] | None:
    """By default kombu would send the password to any server, whatever its certificate."""
    if parts["transport"] == "amqps":
        return {"cert_reqs": ssl.CERT_REQUIRED, "server_hostname": parts["hostname"]}
    if parts["transport"] == "rediss":  # `ssl_` parameters in the URL replace these.
        return {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    return None


def queue_name(queue: Queue) -> str:
    return f"kernelgate-{queue}"


class Doorbell:
    def __init__(self, app: Celery, store: Store) -> None:
        self._app = app
        self._store = store
        self._is_broken = False

    def ring(self, queue: Queue) -> None:
        """Only if a process is there to answer: a busy one looks for more work by itself."""
        if not self._store.workers.has_idle(queue):
            return
        try:
            self._app.send_task(TASK, queue=queue_name(queue), ignore_result=True)
        except (KombuError, OSError) as error:
            if not self._is_broken:
                log.warning("the broker cannot be reached, so work waits in the database: %s", error)
            self._is_broken = True
        else:
            self._is_broken = False

    def ring_if_ready(self, *queues: Queue) -> None:
        for queue in queues:
            if self._store.leases.has_ready(queue):
                self.ring(queue)
