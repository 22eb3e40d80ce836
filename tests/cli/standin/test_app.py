import hashlib
import hmac
import json
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from flask import Flask, request

from kernelgate_cli.standin.loopback import LoopbackServer
from kernelgate_config.app_manifest import app_manifest


def test_the_app_is_known_by_its_jwt(api):
    assert api.as_app("GET", "/app").json()["slug"] == "kernelgate"
    installation = api.as_app("GET", f"/repos/{api.repo.full_name}/installation").json()
    assert installation["account"]["login"] == "example"
    assert installation["id"] in [each["id"] for each in api.as_app("GET", "/app/installations").json()]


@pytest.mark.parametrize("claims", [{"iss": "1"}, {"exp": 1}, {"exp": int(time.time()) + 86400}])
def test_a_wrong_jwt_is_refused(api, claims):
    assert api.with_claims().status_code == 200
    assert api.with_claims(**claims).status_code == 401


def test_a_token_opens_only_its_installation_with_its_permissions(api):
    api.token = api.new_token(permissions={"metadata": "read"}).json()["token"]
    assert api("GET", "").status_code == 200
    assert api("GET", "/pulls/1").json()["message"] == "Resource not accessible by integration"
    assert api.new_token(permissions={"administration": "write"}).status_code == 422
    api.repo = api.github.create_repo()
    assert api("GET", "").status_code == 404
    api.github.expire_tokens()
    assert api("GET", "").status_code == 401


def test_a_manifest_is_converted_once(api):
    manifest = app_manifest("kernelgate", "http://127.0.0.1", "http://127.0.0.1/back")
    form = {"manifest": json.dumps(manifest)}
    page = requests.post(f"{api.github.url}/settings/apps/new?state=s", form, allow_redirects=False)
    query = parse_qs(urlsplit(page.headers["Location"]).query)
    conversion = f"{api.github.site.api}/app-manifests/{query['code'][0]}/conversions"
    assert query["state"] == ["s"]
    assert requests.post(conversion).json()["webhook_secret"] == api.github.hooks.secret
    assert requests.post(conversion).status_code == 404


def test_a_dropped_webhook_is_listed_and_comes_signed_when_asked_for_again(api):
    receiver, received = Flask(__name__), []

    @receiver.post("/hook")
    def take():
        received.append(
            (request.headers["X-GitHub-Delivery"], request.headers["X-Hub-Signature-256"], request.data)
        )
        return "", 202

    hooks, server = api.github.hooks, LoopbackServer(receiver)
    hooks.drain()
    hooks.url = f"{server.url}/hook"
    with hooks.dropped():
        api.pull.comment("author", "lost")
    listing = api.as_app("GET", "/app/hook/deliveries?per_page=1")
    [lost] = listing.json()
    assert (lost["status_code"], lost["event"], received) == (0, "issue_comment", [])
    assert "cursor=" in listing.links["next"]["url"]

    api.as_app("POST", f"/app/hook/deliveries/{lost['id']}/attempts")
    hooks.drain()
    hooks.url = None
    server.close()
    [(guid, signature, body)] = received
    assert (guid, json.loads(body)["comment"]["body"]) == (lost["guid"], "lost")
    assert signature == "sha256=" + hmac.new(hooks.secret.encode(), body, hashlib.sha256).hexdigest()
    assert hooks.deliveries[-1].redelivery


def test_a_failure_strikes_before_the_request_and_a_lost_answer_after_it(api):
    api.github.fail("POST .*/comments", times=2)
    statuses = [api("POST", "/issues/1/comments", {"body": "one"}).status_code for _ in range(3)]
    assert statuses == [502, 502, 201]
    api.github.lose_answer("POST .*/comments")
    with pytest.raises(requests.ConnectionError):
        api("POST", "/issues/1/comments", {"body": "two"})
    assert [comment["body"] for comment in api.pull.comments()] == ["one", "two"]


def test_rate_limits_say_how_long_to_wait(api, monkeypatch):
    api.github.rate_limit("GET", seconds=7)
    assert api("GET", "").headers["retry-after"] == "7"
    api.github.rate_limit("GET", secondary=False)
    assert api("GET", "").headers["x-ratelimit-remaining"] == "0"
    monkeypatch.setattr(api.github, "creations_a_minute", 2)
    assert [api("POST", "/issues/1/comments", {"body": "x"}).status_code for _ in range(3)] == [201, 201, 403]


def test_a_held_request_sees_what_happened_meanwhile(api):
    with ThreadPoolExecutor() as threads:
        with api.github.hold("GET .*/pulls/1") as gate:
            answer = threads.submit(api.ok, "GET", "/pulls/1")
            gate.wait()
            head = api.pull.push({"b.cc": ""})
        assert answer.result()["head"]["sha"] == head
