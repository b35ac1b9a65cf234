"""The main job in a second browser. Playwright drives only a Firefox of its own making, so this uses Selenium."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from tests.hosting.servers import KEY, until

# Files are chosen through an input that is never in the page, where WebDriver could not reach it.
SHOW_FILE_INPUTS = "HTMLInputElement.prototype.click = function () { document.body.append(this); }"
KEEP_FAULTS = """
window.faults = [];
addEventListener("error", (event) => faults.push(event.message));
addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
"""


@pytest.fixture
def firefox(need):
    reason = "Firefox is not tested: install it (on Debian, firefox-esr) and put geckodriver on PATH or in GECKODRIVER."
    options = webdriver.FirefoxOptions()
    options.binary_location = need(shutil.which("firefox-esr") or shutil.which("firefox"), reason)
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)  # it would call home
    service = webdriver.FirefoxService(need(os.environ.get("GECKODRIVER") or shutil.which("geckodriver"), reason))
    with webdriver.Firefox(options, service) as driver:
        driver.implicitly_wait(60)
        yield driver


def test_choose_files_run_read_and_select(firefox, server, files):
    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def texts(selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((found) => found.textContent)"
        return firefox.execute_script(script, selector)

    firefox.get(f"{server.root}?key={KEY}")
    firefox.execute_script(f"{KEEP_FAULTS}{SHOW_FILE_INPUTS}")
    find("[data-drop]").click()
    find("input[type=file]").send_keys("\n".join(str(files[name]) for name in ("sharp", "noise", "labels")))
    find("#run").click()
    until(lambda: texts("h1") == ["Summary"] and texts("#status-text") == ["Finished"], 300)
    until(lambda: texts(".answer strong")[:1] == ["sharp"])

    for page, drawn in {
        "entropy": "#convolved-table .shaded a",
        "redundancy": ".main-svg",
        "dimensions": "#curves-figure .point",
        "maps": "[data-map] img",
    }.items():
        find(f"nav a[href*='page={page}']").click()
        assert find(drawn).size["width"] > 0
    find("[data-map]").click()
    assert firefox.find_element(By.LINK_TEXT, "Clear").is_displayed()
    assert firefox.execute_script("return faults") == []
