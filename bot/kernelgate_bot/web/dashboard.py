"""The operator's read-only pages. They show private repositories, so each needs the token."""

import hmac
import re
import time
from collections.abc import Callable
from datetime import UTC, datetime
from http import HTTPStatus

from flask import Blueprint, abort, redirect, render_template, request, url_for
from markupsafe import Markup, escape
from werkzeug import Response
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from kernelgate_bot.store import Store
from kernelgate_bot.store.records import ManifestSummary
from kernelgate_bot.web import explorer
from kernelgate_config.settings import Settings, variable
from kernelgate_engine.manifest.records import Kernel
from kernelgate_engine.report import wording
from kernelgate_engine.report.change_rows import change_rows
from kernelgate_engine.report.grouping import grouped
from kernelgate_engine.report.markdown import printable

_REVIEWS_A_PAGE = 30
_MOST_JOBS = 20
_MOST_ID = 2**63 - 1
_LONGEST_SEARCH = 200


def dashboard_pages(settings: Callable[[], Settings], store: Store) -> Blueprint:
    pages = Blueprint("dashboard", __name__)
    pages.before_request(lambda: _require_token(settings()))
    pages.context_processor(lambda: {"github": settings().github_web_url, "wording": wording})
    for function in (change_rows, grouped, prose, span, moment, ago):
        pages.add_app_template_filter(function)

    @pages.get("/")
    def home() -> Response:
        return redirect(url_for(".overview"))

    @pages.get("/dashboard")
    def overview() -> str:
        reviews = store.reviews.recent(_REVIEWS_A_PAGE + 1, _number("before"))
        return render_template(
            "overview.html",
            depths=store.jobs.depths(),
            pending=store.deliveries.count_pending(),
            workers=store.workers.alive(),
            paused=store.leases.paused(),
            unfinished=[
                job for state in ("running", "waiting") for job in store.jobs.listed(state, limit=_MOST_JOBS)
            ],
            dead=store.deliveries.listed("dead", _MOST_JOBS),
            reviews=reviews[:_REVIEWS_A_PAGE],
            has_older=len(reviews) > _REVIEWS_A_PAGE,
        )

    @pages.get(f"/dashboard/reviews/<int(max={_MOST_ID}):review_id>")
    def review(review_id: int) -> str:
        found = store.reviews.get(review_id) or abort(
            HTTPStatus.NOT_FOUND, "there is no such review, or it was pruned"
        )
        return render_template(
            "review.html", review=found, accepted=store.acceptances.of(found.target).values()
        )

    @pages.get("/dashboard/kernels")
    def kernels() -> str:
        manifests = store.manifests.listed()
        chosen, every = _chosen(store, manifests)
        search, provider = request.args.get("q", "")[:_LONGEST_SEARCH], request.args.get("provider", "")
        found = explorer.matching(every, search, provider, _number("opset"))
        return render_template(
            "kernels.html",
            manifests=manifests,
            chosen=chosen,
            providers=explorer.providers_of(every),
            count=len(found),
            grid=explorer.grid(found),
        )

    @pages.get("/dashboard/operator")
    def operator() -> str:
        chosen, every = _chosen(store, store.manifests.listed())
        wanted = request.args.get("domain"), request.args.get("op")
        found = [kernel for kernel in every if (kernel.domain, kernel.op) == wanted]
        if not found:
            abort(HTTPStatus.NOT_FOUND, "that operator has no kernel")
        found.sort(key=lambda kernel: (kernel.provider, kernel.since, kernel.type_token))
        return render_template("operator.html", chosen=chosen, kernels=found)

    return pages


def _require_token(settings: Settings) -> None:
    if settings.dashboard_token is None:
        abort(HTTPStatus.FORBIDDEN, f"the dashboard is closed until {variable('dashboard_token')} is set")
    given = request.authorization
    token = (given.token or given.password or "") if given else ""
    if not hmac.compare_digest(token.encode(), settings.dashboard_token.get_secret_value().encode()):
        raise Unauthorized(
            "give the dashboard's token as the password, with any user name",
            www_authenticate=WWWAuthenticate("basic", {"realm": "kernelgate", "charset": "UTF-8"}),
        )


def _number(name: str) -> int | None:
    text = request.args.get(name, "").strip()
    if text and not re.fullmatch(r"[0-9]{1,18}", text):
        abort(HTTPStatus.BAD_REQUEST, f"{name} must be a whole number")
    return int(text) if text else None


def _chosen(
    store: Store, manifests: list[ManifestSummary]
) -> tuple[ManifestSummary | None, tuple[Kernel, ...]]:
    name = request.args.get("repository")
    chosen = next((each for each in manifests if name in (None, each.repository)), None)
    if name and not chosen:
        abort(HTTPStatus.NOT_FOUND, "no kernels are stored for that repository")
    manifest = store.manifests.get(chosen.repository) if chosen else None
    return chosen, manifest.kernels if manifest else ()


def prose(message: str) -> Markup:
    """A message, with its `backticks` as code."""
    parts = re.split(r"`([^`\n]+)`", printable(message))
    return Markup().join(
        Markup("<code>{}</code>").format(p) if n % 2 else escape(p) for n, p in enumerate(parts)
    )


def span(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:.0f} s"


def moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S} UTC"


def ago(seconds: float) -> str:
    elapsed = time.time() - seconds
    if abs(elapsed) < 10:
        return "now"
    return f"{span(elapsed)} ago" if elapsed > 0 else f"in {span(-elapsed)}"
