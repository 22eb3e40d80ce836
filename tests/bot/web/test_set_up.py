import html
import json
import re

import pytest
import requests

from kernelgate_config.app_manifest import PERMISSIONS
from tests.support.queue import post
from tests.support.service import Service, wait_for

NO_CREDENTIALS = dict.fromkeys(f"KERNELGATE_{name}" for name in ("APP_ID", "PRIVATE_KEY", "WEBHOOK_SECRET"))
CHOICES = {
    "name": 'Our "gate" <b>',
    "organization": "example",
    "public_url": "https://gate.example.com/webhook/",
}


@pytest.fixture
def fresh(tmp_path):
    with Service(tmp_path, start=False, **NO_CREDENTIALS) as service:
        service.launch()  # The link works from the moment that it is printed.
        yield service, wait_for(lambda: re.search(r"http://\S+/setup\?token=\S+", service.log()))[0]


def test_the_link_creates_the_app_once_and_the_service_then_works_with_it(fresh):
    service, link = fresh
    assert post(service)[0].status_code == requests.get(f"{service.url}/readyz").status_code == 503
    for guess in ("/setup", "/setup?token=wrong", "/setup?token=é", "/setup/finish?code=x&state=wrong"):
        assert requests.get(service.url + guess).status_code == 403
    for wrong in ({"public_url": "javascript:x"}, {"organization": "../x"}, {"name": "x" * 35}):
        assert requests.post(link, CHOICES | wrong).status_code == 400

    page = requests.post(link, CHOICES).text
    action = html.unescape(re.search(r'action="(.*?)"', page)[1])
    manifest = html.unescape(re.search(r'name="manifest" value="(.*?)"', page)[1])
    assert action.startswith(f"{service.github.url}/organizations/example/settings/apps/new?state=")
    assert link.partition("token=")[2] not in page and "<b>" not in page
    assert json.loads(manifest)["hook_attributes"]["url"] == "https://gate.example.com/webhook"
    assert json.loads(manifest)["default_permissions"] == PERMISSIONS

    service.github.fail("conversions")
    outage = requests.post(action, {"manifest": manifest})
    assert outage.status_code == 502
    done = requests.get(outage.url)
    assert "/installations/new" in done.text
    assert (service.home / "credentials.json").stat().st_mode & 0o777 == 0o600
    assert requests.get(link).status_code == requests.get(done.url).status_code == 404

    pull = service.sample_repo().open_pull({"README.md": "More.\n"})
    service.settle()
    assert pull.check()["conclusion"] == "success"
    for text in (service.log(), done.text):
        assert service.github.hooks.secret not in text and "PRIVATE KEY" not in text


def test_through_a_proxy_github_sends_the_browser_back_over_https(fresh):
    _, link = fresh
    page = html.unescape(requests.post(link, CHOICES, headers={"Host": "gate.example.com"}).text)
    assert '"redirect_url": "https://gate.example.com/setup/finish"' in page


def test_there_is_no_set_up_page_when_there_are_credentials(service):
    assert requests.get(f"{service.url}/setup?token=").status_code == 404


@pytest.mark.full
def test_in_a_browser(fresh, tmp_path):
    from tests.support.browser import check_layout, open_browser

    service, link = fresh
    with open_browser() as browser:
        browser.get(link)
        for step, heading in enumerate(("Create the GitHub App", "Confirm on GitHub", "Install")):
            browser.find_element("xpath", f"//h1[starts-with(., '{heading}')]")
            check_layout(browser, tmp_path, f"set-up-{step + 1}")
            if heading != "Install":
                browser.find_element("tag name", "button").click()
    assert requests.get(f"{service.url}/readyz").status_code == 200
