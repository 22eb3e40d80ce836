"""Puts the pages together, and gives every error and every answer one form."""

import logging
from http import HTTPStatus

from flask import Flask, Response, jsonify, make_response, render_template, request
from sqlalchemy.exc import SQLAlchemyError
from werkzeug.exceptions import HTTPException, ServiceUnavailable

from kernelgate_bot.doorbell import Doorbell, celery_app
from kernelgate_bot.store import Store
from kernelgate_bot.store.database import describe
from kernelgate_bot.web.dashboard import dashboard_pages
from kernelgate_bot.web.health import health_pages
from kernelgate_bot.web.inbox import Inbox
from kernelgate_bot.web.metrics import metrics_pages
from kernelgate_bot.web.set_up import set_up_pages
from kernelgate_bot.web.webhook import webhook_pages
from kernelgate_config.settings import Settings, load_settings

_MAX_FORM_BYTES = 64 << 10
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

log = logging.getLogger(__name__)


def create_app(settings: Settings, store: Store, set_up_token: str | None = None) -> Flask:
    def current() -> Settings:
        """Another process may have finished the set-up."""
        nonlocal settings
        if settings.needs_set_up:
            settings = load_settings()
        return settings

    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = _MAX_FORM_BYTES  # The webhook reads its body itself.
    app.register_blueprint(webhook_pages(current, Inbox(store, Doorbell(celery_app(settings), store))))
    app.register_blueprint(health_pages(current, store))
    app.register_blueprint(metrics_pages(store))
    app.register_blueprint(dashboard_pages(current, store))
    if set_up_token:
        app.register_blueprint(set_up_pages(current, set_up_token))
    app.register_error_handler(HTTPException, _refusal)
    app.register_error_handler(SQLAlchemyError, _storage_failure)
    app.register_error_handler(OSError, _storage_failure)
    app.after_request(_guarded)
    return app


def _refusal(error: HTTPException) -> Response:
    if "text/html" in request.headers.get("Accept", ""):
        response = make_response(render_template("error.html", error=error))
    else:
        response = jsonify(error=error.description)
    response.status_code = error.code or HTTPStatus.INTERNAL_SERVER_ERROR
    response.headers.extend(header for header in error.get_headers() if header[0] != "Content-Type")
    return response


def _storage_failure(error: Exception) -> Response:
    log.error("%s failed: %s", request.path, describe(error))
    return _refusal(ServiceUnavailable("the database or the disk failed, and nothing was stored"))


def _guarded(response: Response) -> Response:
    if response.mimetype == "text/html":
        response.headers.update(_PAGE_HEADERS)
    return response
