import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from kernelgate_bot.store.records import Target
from tests.support.queue import job, post
from tests.support.service import Service, sample_change

TOKEN = "the-operator's-token"
HOSTILE = '<script>document.title="taken"</script> `<img src=x>`'
PAGES = ["/", "/dashboard", "/dashboard/reviews/1", "/dashboard/kernels", "/dashboard/operator"]


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("dashboard"), KERNELGATE_DASHBOARD_TOKEN=TOKEN) as service:
        repo = service.sample_repo(name="private-runtime")
        repo.open_pull(sample_change(), title="Register more kernels")
        service.settle()
        repo.open_pull({"README.md": "More.\n"}, title=HOSTILE)
        post(service, b"{")
        service.settle(dead_ok=True)
        service.store.jobs.add([job(repo.full_name, 3, delay=3600, kind="review")])
        yield service


def get(service, path, **query):
    return requests.get(service.url + path, query, auth=("anyone", TOKEN))


@pytest.mark.parametrize("path", PAGES)
def test_it_is_closed_without_the_token(busy, service, path):
    for credentials in (None, ("anyone", "wrong"), (TOKEN, "")):
        answer = requests.get(busy.url + path, auth=credentials)
        assert (answer.status_code, "private-runtime" in answer.text) == (401, False)
    assert requests.get(service.url + path, auth=("anyone", "")).status_code == 403, "no token is set"


def test_a_bearer_token_opens_it_and_nothing_can_be_posted(busy):
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    assert requests.get(f"{busy.url}/dashboard", headers=bearer).status_code == 200
    assert requests.post(f"{busy.url}/dashboard", headers=bearer).status_code == 405


def test_a_review_is_shown_in_full(busy):
    review = busy.store.reviews.latest(Target(0, "example/private-runtime", 1))
    page = get(busy, f"/dashboard/reviews/{review.id}").text
    assert review.report.findings and review.report.changes
    assert all(finding.rule in page for finding in review.report.findings)
    assert all(change.kernel.op in page for change in review.report.changes)


def test_text_from_outside_stays_text(busy):
    for page in (get(busy, "/dashboard"), get(busy, "/dashboard/kernels", q=HOSTILE)):
        assert "&lt;script&gt;" in page.text and "<script" not in page.text and "<img" not in page.text
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/dashboard/reviews/999", 404),
        (f"/dashboard/reviews/{2**70}", 404),
        ("/dashboard?before=x", 400),
        ("/dashboard/kernels?opset=-1", 400),
        ("/dashboard/kernels?repository=no/such%00", 404),
        ("/dashboard/operator?op=Nothing", 404),
    ],
)
def test_a_wrong_address_gets_a_plain_refusal(busy, path, status):
    assert get(busy, path).status_code == status


def test_the_metrics_add_up_and_name_no_repository(busy):
    text = requests.get(f"{busy.url}/metrics").text
    families = text_string_to_metric_families(text)
    value = {(s.name, *sorted(s.labels.values())): s.value for family in families for s in family.samples}
    assert "private-runtime" not in text and "example" not in text
    assert value["kernelgate_reviews_total", "fail", "kernelgate"] == 1
    assert value["kernelgate_jobs_total", "done", "review"] == 2
    assert value["kernelgate_job_run_seconds_bucket", "+Inf", "review"] == 2
    assert value["kernelgate_queue_jobs", "deferred", "main"] == 1
    assert value["kernelgate_worker_processes", "main"] == 2


@pytest.mark.full
def test_in_a_browser(busy, tmp_path):
    from base64 import b64encode

    from tests.support.browser import check_layout, open_browser

    with open_browser() as browser:
        basic = f"Basic {b64encode(f':{TOKEN}'.encode()).decode()}"
        browser.execute_cdp_cmd("Network.enable", {})
        browser.execute_cdp_cmd("Network.setExtraHTTPHeaders", {"headers": {"Authorization": basic}})
        browser.get(busy.url)
        assert "<script>" in browser.find_element("id", "reviews").text
        assert "not a JSON object" in browser.find_element("id", "dead").text
        check_layout(browser, tmp_path, "overview")

        browser.find_element("css selector", "#reviews tr:has(.fail) a").click()
        assert browser.find_element("css selector", ".finding .error").text == "error"
        check_layout(browser, tmp_path, "review")

        browser.find_element("link text", "Kernels").click()
        every = len(browser.find_elements("css selector", "#grid tbody tr"))
        check_layout(browser, tmp_path, "kernels")
        op = browser.find_element("css selector", "#grid tbody a").text
        browser.find_element("name", "q").send_keys(f"{op.lower()}\n")
        browser.find_element("css selector", f"input[value='{op.lower()}']")
        assert 0 < len(browser.find_elements("css selector", "#grid tbody tr")) < every

        browser.find_element("link text", op).click()
        assert ".cc:" in browser.find_element("id", "kernels").text
        check_layout(browser, tmp_path, "operator")
