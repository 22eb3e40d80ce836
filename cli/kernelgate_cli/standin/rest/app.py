"""The App: its creation from a manifest, its installations, tokens and deliveries."""

import json
from urllib.parse import urlencode

from flask import jsonify, redirect, request
from flask.typing import ResponseReturnValue as Answer

from kernelgate_cli.standin import credentials
from kernelgate_cli.standin.hooks import Delivery
from kernelgate_cli.standin.refusal import not_found, require
from kernelgate_cli.standin.repo import Repo
from kernelgate_cli.standin.rest.endpoint import (
    Body,
    as_app,
    body,
    github,
    link,
    one,
    page,
    page_size,
    routes,
)
from kernelgate_cli.standin.site import SLUG, Json, dates, links, timestamp


class TokenRequest(Body):
    permissions: dict[str, str] | None = None


@routes.post("/settings/apps/new")
@routes.post("/organizations/<organization>/settings/apps/new")
def confirm_manifest(organization: str = "") -> Answer:
    """The page on which a person confirms. Here they do so at once."""
    manifest = json.loads(request.form["manifest"])
    require(manifest.get("url") and manifest.get("redirect_url"), "url and redirect_url are required")
    require(manifest.get("hook_attributes", {}).get("url"), "Hook url cannot be blank")
    require(len(manifest.get("name", "")) <= 34, "Name cannot be longer than 34 characters")
    query = {"code": github().manifest_code(manifest), "state": request.values.get("state", "")}
    return redirect(
        f"{manifest['redirect_url']}{'&' if '?' in manifest['redirect_url'] else '?'}{urlencode(query)}"
    )


@routes.post("/api/v3/app-manifests/<code>/conversions")
def convert_manifest(code: str) -> Answer:
    site = github().site
    if site.manifests.pop(code, None) is None:
        raise not_found()
    secrets = {"pem": credentials.private_key(), "webhook_secret": site.hooks.secret, "client_secret": "none"}
    return {**site.app(), **secrets}, 201


@as_app("GET /app")
def get_app() -> Answer:
    return github().site.app()


@as_app("GET /app/installations")
def list_installations() -> Answer:
    return page(list(_installations().values()))


@as_app("GET /repos/<owner>/<repo>/installation")
def get_installation_of_repo(owner: str, repo: str) -> Answer:
    return _installation(one(github().repos, f"{owner}/{repo}".lower()))


@as_app("POST /app/installations/<int:installation_id>/access_tokens")
def create_token(installation_id: int) -> Answer:
    site = github().site
    one({repo.installation_id: repo for repo in github().repos.values()}, installation_id)
    wanted = body(TokenRequest).permissions or site.permissions
    granted = all(credentials.covers(site.permissions, *each) for each in wanted.items())
    require(granted, "The permissions requested are not granted to this installation.")
    grant = site.tokens.issue(installation_id, wanted)
    return {"token": grant.token, "expires_at": timestamp(grant.expires_at), "permissions": wanted}, 201


@as_app("GET /app/hook/deliveries")
def list_deliveries() -> Answer:
    """Newest first. It is paged by a cursor, not by numbers."""
    deliveries = github().hooks.deliveries
    end = int(request.args.get("cursor", f"v1_{len(deliveries)}").removeprefix("v1_"))
    start = max(end - page_size(), 0)
    shown = [_delivery(delivery) for delivery in reversed(deliveries[start:end])]
    if status := request.args.get("status"):
        shown = [each for each in shown if (200 <= each["status_code"] < 400) == (status == "success")]
    response = jsonify(shown)
    if start:
        response.headers["Link"] = link("next", cursor=f"v1_{start}")
    return response


@as_app("POST /app/hook/deliveries/<int:delivery_id>/attempts")
def redeliver(delivery_id: int) -> Answer:
    github().hooks.redeliver(_find_delivery(delivery_id).guid)
    return {}, 202


def _find_delivery(delivery_id: int) -> Delivery:
    return one({delivery.id: delivery for delivery in github().hooks.deliveries}, delivery_id)


def _delivery(delivery: Delivery) -> Json:
    payload, code = delivery.payload, delivery.status_code
    failure = f"Invalid HTTP Response: {code}" if code else "failed to connect to host"
    return {
        "id": delivery.id,
        "guid": delivery.guid,
        "event": delivery.event,
        "action": payload.get("action"),
        "delivered_at": timestamp(delivery.sent_at),
        "duration": delivery.seconds,
        "redelivery": delivery.redelivery,
        "status": "OK" if 200 <= code < 300 else failure,
        "status_code": code,
        **{f"{name}_id": (payload.get(name) or {}).get("id") for name in ("installation", "repository")},
    }


def _installations() -> dict[int, Json]:
    return {repo.installation_id: _installation(repo) for repo in github().repos.values()}


def _installation(repo: Repo) -> Json:
    site = repo.site
    account = site.user(repo.owner)
    # The description wants an account to be a user and an enterprise at once.
    enterprise = {"name": repo.owner, "slug": repo.owner, **dates()}
    return {
        **repo.installation(),
        **dates(),
        **links(f"{site.api}/app/installations/{repo.installation_id}", "access_tokens repositories html"),
        **dict.fromkeys(("single_file_name", "suspended_by", "suspended_at")),
        "account": {**account, **enterprise},
        "target_id": account["id"],
        "target_type": account["type"],
        "app_id": credentials.APP_ID,
        "app_slug": SLUG,
        "repository_selection": "selected",
        "permissions": site.permissions,
        "events": site.events,
    }
