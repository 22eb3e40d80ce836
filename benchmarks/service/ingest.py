"""The webhook at a steady rate with a worker at work, and flat out beside Probot. Needs wrk, node and npm."""

import http.client
import json
import multiprocessing
import os
import re
import subprocess
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

from benchmarks.service.deployment import Deployment, Figure, kernel_change, percentile
from kernelgate_cli.service.ports import is_listening
from kernelgate_cli.standin.credentials import private_key
from kernelgate_cli.standin.loopback import HOST, free_port
from tests.support.queue import signed_headers
from tests.support.service import wait_for

RATE, SECONDS, BODY_BYTES = 200, 60, 24_000
_PROBOT = "probot@14.3.2"
_FLAT_OUT_SECONDS = 10
_WRK_SCRIPT = """
local sent = 0
wrk.method = "POST"
wrk.body = io.open("body.json"):read("*a")
wrk.headers["Content-Type"] = "application/json"
wrk.headers["X-GitHub-Event"] = "pull_request"
wrk.headers["X-Hub-Signature-256"] = "%s"
function request()
  sent = sent + 1
  wrk.headers["X-GitHub-Delivery"] = "flat-out-" .. sent
  return wrk.format()
end
"""


def measure(backend, folder):
    with Deployment(backend, folder) as deployment:
        deployment.start_workers(1)
        service, secret = deployment.service, deployment.github.hooks.secret
        pull = deployment.repos(1)[0].open_pull(kernel_change(0))
        service.settle()
        payload = next(
            each.payload for each in deployment.github.hooks.deliveries if each.event == "pull_request"
        )
        ignored, reviewed = (_body(payload, action) for action in ("assigned", "reopened"))
        before = len(deployment.store.deliveries.listed())
        # In a process of its own, so that the stand-in's threads do not delay the clock.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as sender:
            answers = sender.submit(_send_steadily, service.url, secret, ignored, reviewed).result()
        service.settle()
        stored = len(deployment.store.deliveries.listed()) - before
        times = [seconds * 1000 for _, seconds in answers]
        p50, p99 = percentile(times, 0.5), percentile(times, 0.99)
        acknowledged = sum(status == 202 for status, _ in answers)
        yield Figure(
            f"{RATE} a second for {SECONDS} s, {len(ignored):,} bytes each: {acknowledged} acknowledged, "
            f"{stored} stored, p50 {p50:.1f} ms, p99 {p99:.1f} ms",
            p99 < 50 and stored >= acknowledged == RATE * SECONDS and pull.check()["conclusion"] == "success",
        )
        deployment.kill("worker-0")
        ours = _flat_out(f"{service.url}/webhook", secret, ignored, folder)
    with _probot(secret, folder) as url:
        theirs = _flat_out(url, secret, ignored, folder)
    yield Figure(
        f"top rate of one process: {ours:,.0f} a second; {_PROBOT} {theirs:,.0f}; ratio {ours / theirs:.2f}"
    )


def _body(payload, action):
    """Padded to the size of GitHub's own."""
    payload = {**payload, "action": action, "padding": ""}
    return json.dumps({**payload, "padding": "x" * (BODY_BYTES - len(json.dumps(payload)))}).encode()


def _send_steadily(url, secret, ignored, reviewed):
    """One delivery a second asks for a review. Each is timed from when it was due, so that a stall counts."""
    local, start = threading.local(), time.monotonic() + 1

    def send(number):
        due, body = start + number / RATE, ignored if number % RATE else reviewed
        headers = signed_headers(secret, body, "pull_request")
        if not hasattr(local, "connection"):
            local.connection = http.client.HTTPConnection(url.removeprefix("http://"))
        time.sleep(max(due - time.monotonic(), 0))
        local.connection.request("POST", "/webhook", body, headers)
        with local.connection.getresponse() as answer:
            answer.read()
            return answer.status, time.monotonic() - due

    with ThreadPoolExecutor(32) as pool:
        return list(pool.map(send, range(RATE * SECONDS)))


def _flat_out(url, secret, body, folder):
    (folder / "body.json").write_bytes(body)
    (folder / "post.lua").write_text(_WRK_SCRIPT % signed_headers(secret, body)["X-Hub-Signature-256"])
    command = [
        "wrk",
        "--threads=1",
        "--connections=32",
        f"--duration={_FLAT_OUT_SECONDS}",
        "--script=post.lua",
        url,
    ]
    report = subprocess.check_output(command, cwd=folder, text=True)
    assert "Non-2xx" not in report, report
    return float(re.search(r"Requests/sec:\s+([\d.]+)", report)[1])


@contextmanager
def _probot(secret, folder):
    """With a handler that does nothing, and no log."""
    subprocess.run(
        ["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, _PROBOT], check=True
    )
    (folder / "app.mjs").write_text('export default (app) => app.on("pull_request", async () => {});\n')
    port = free_port()
    environment = {
        "PATH": os.environ["PATH"],
        "HOST": HOST,
        "PORT": str(port),
        "LOG_LEVEL": "error",
        "APP_ID": "1",
    }
    environment |= {"NODE_ENV": "production", "PRIVATE_KEY": private_key(), "WEBHOOK_SECRET": secret}

    with subprocess.Popen(
        ["node_modules/.bin/probot", "run", "./app.mjs"], cwd=folder, env=environment
    ) as server:
        try:
            wait_for(lambda: is_listening(HOST, port))
            yield f"http://{HOST}:{port}/api/github/webhooks"
        finally:
            server.kill()
