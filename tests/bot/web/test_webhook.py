import http.client
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlencode

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from kernelgate_bot.web.webhook import MAX_BODY_BYTES
from tests.support.queue import post, signed_headers


def test_an_acknowledged_delivery_is_already_stored_and_is_logged_by_its_id(service):
    body = '{"zen": "Größe", "action": "x"}'.encode()
    answer, name = post(service, body)
    assert (answer.status_code, service.store.deliveries.content(name).body) == (202, body)
    assert name in {json.loads(line).get("delivery") for line in service.log().splitlines() if name in line}
    service.settle()
    assert service.store.deliveries.get(name).state == "ignored"


def test_a_form_field_is_read_like_json(service):
    payload = '{"action": "a+b & c=d%"}'
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    _, name = post(service, urlencode({"payload": payload}).encode(), form)
    assert service.store.deliveries.content(name).body == payload.encode()


@pytest.mark.parametrize("signature", [None, "", "sha256=", "sha256=" + "0" * 64, "sha1=abc", "sha256=é"])
def test_a_wrong_signature_gets_401_and_is_not_stored(service, signature):
    answer, name = post(service, headers={"X-Hub-Signature-256": signature})
    assert (answer.status_code, service.store.deliveries.get(name)) == (401, None)
    assert "X-Hub-Signature-256" in answer.json()["error"]


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[]", b"null", b'{"action": 1}', b'{"action": "\xff"}', b'{"a":' * 100_000],
    ids=lambda body: repr(body[:16]),
)
def test_a_malformed_payload_gets_400_and_is_kept(service, body):
    answer, name = post(service, body)
    assert answer.status_code == 400 and "payload" in answer.json()["error"]
    assert service.store.deliveries.content(name).body == body
    assert service.store.deliveries.get(name).state == "dead"
    service.settle(dead_ok=True)


@pytest.mark.parametrize("header", ["X-GitHub-Event", "X-GitHub-Delivery"])
def test_a_missing_header_is_named_and_the_body_is_kept(service, header):
    answer, _ = post(service, json.dumps({"without": header}).encode(), {header: None})
    assert answer.status_code == 400 and header in answer.json()["error"]
    assert header in service.store.deliveries.listed("dead", 1)[0].error
    service.settle(dead_ok=True)


@pytest.mark.parametrize(
    "pull", [None, "text", {"number": "seven"}, {"number": 2**70}], ids=["null", "text", "word", "huge"]
)
def test_a_payload_of_the_wrong_shape_is_a_dead_letter_that_blocks_nothing(service, pull):
    origin = {"installation": {"id": 1}, "repository": {"full_name": "example/absent"}}
    body = json.dumps({"action": "opened", "pull_request": pull, **origin}).encode()
    (answer, name), (_, behind) = post(service, body, event="pull_request"), post(service)
    service.settle(dead_ok=True)
    assert answer.status_code == 202
    assert "not one of `pull_request`" in service.store.deliveries.get(name).error
    assert service.store.deliveries.get(behind).state == "ignored"


def test_a_large_body_is_refused_before_it_is_sent(service):
    with closing(http.client.HTTPConnection(service.url.removeprefix("http://"), timeout=60)) as connection:
        connection.request("POST", "/webhook", headers={"Content-Length": str(MAX_BODY_BYTES + 1)})
        assert connection.getresponse().status == 413


@pytest.mark.parametrize(("size", "status"), [(MAX_BODY_BYTES, 202), (MAX_BODY_BYTES + 1, 413)])
def test_the_limit_holds_for_a_body_of_no_stated_length(service, size, status):
    body = b"{}".ljust(size)
    headers = signed_headers(service.github.hooks.secret, body)
    assert requests.post(f"{service.url}/webhook", iter([body]), headers=headers).status_code == status


def test_a_burst_with_duplicates_is_stored_once_each_and_counted_across_processes(service):
    with ThreadPoolExecutor(8) as pool:
        answers = list(
            pool.map(lambda n: post(service, event="burst", delivery=f"burst-{n % 20}"), range(60))
        )
    service.settle()
    assert {answer.status_code for answer, _ in answers} == {202}
    families = text_string_to_metric_families(requests.get(f"{service.url}/metrics").text)
    samples = [sample for family in families for sample in family.samples]
    assert [sample.value for sample in samples if sample.labels == {"event": "burst"}] == [20]
