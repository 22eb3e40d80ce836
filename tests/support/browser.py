"""Debian's Chromium, headless, which can reach nothing but loopback."""

import shutil

from selenium import webdriver

WIDE, NARROW = 1280, 380


def open_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless=new", "no-sandbox", "disable-dev-shm-usage", "no-proxy-server"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    driver = shutil.which("chromedriver")
    assert driver, "chromedriver is not installed (Debian: chromium-driver)"
    browser = webdriver.Chrome(options, webdriver.ChromeService(driver))
    browser.implicitly_wait(60)
    return browser


def check_layout(browser, folder, name):
    """Saves a screenshot at each width, and fails if the page scrolls sideways or logs an error."""
    for width in (NARROW, WIDE):
        screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        browser.save_screenshot(folder / f"{name}-{width}.png")
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width, (name, width)
    assert browser.get_log("browser") == []
