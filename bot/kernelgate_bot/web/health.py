"""`/healthz` says that the process answers, and `/readyz` that it can store a delivery."""

from collections.abc import Callable
from http import HTTPStatus

from flask import Blueprint, abort

from kernelgate_bot.store import Store
from kernelgate_config.settings import Settings


def health_pages(settings: Callable[[], Settings], store: Store) -> Blueprint:
    pages = Blueprint("health", __name__)

    @pages.get("/healthz")
    def alive() -> dict[str, object]:
        return {"status": "ok"}

    @pages.get("/readyz")
    def ready() -> dict[str, object]:
        """Workers and the broker do not count: deliveries must be taken while those are down."""
        if not settings().webhook_secrets:
            abort(HTTPStatus.SERVICE_UNAVAILABLE, "there is no webhook secret yet")
        store.check_writable()
        return {"status": "ok", "workers": len({worker.name for worker in store.workers.alive()})}

    return pages
