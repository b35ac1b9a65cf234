"""Every page under axe-core: on a desk in light colours, and on a phone in dark ones."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import somviz
from somviz.web.layout import PAGES
from tests.hosting.servers import KEY

SCREENS = {
    "desk": {"color_scheme": "light"},
    "phone": {"color_scheme": "dark", "viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True},
}


@pytest.fixture(scope="module")
def trees(server, files):
    return somviz.analyze([files["sharp"], files["noise"]], files["labels"], out=server.data / "trees", dims=(1, 2))


def serious_faults(page):
    axe = Axe("") if page.evaluate("'axe' in window") else Axe()  # its script is loaded once
    violations = axe.run(page).response["violations"]
    serious = [violation for violation in violations if violation["impact"] in ("serious", "critical")]
    return [(violation["id"], node["target"]) for violation in serious for node in violation["nodes"]]


@pytest.mark.parametrize("screen", SCREENS.values(), ids=SCREENS)
def test_no_page_has_a_serious_fault_or_is_wider_than_the_screen(open_browser, server, trees, screen):
    user = open_browser(server, f"{server.root}?key={KEY}&study=trees", **screen)
    page, faults = user.page, {}
    for title in [*(one.title for one in PAGES.values()), "Studies"]:
        expect(page.locator("nav").get_by_role("link", name=title, exact=True)).to_be_in_viewport(ratio=1)
        user.go(title)
        expect(page.locator("[data-dash-is-loading=true], .dash-graph:not(:has(.main-svg))")).to_have_count(0)
        overflow = page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]
        faults[title] = serious_faults(page) + ["wider than the screen"] * overflow
    assert {title: found for title, found in faults.items() if found} == {}
    assert user.faults == []

    page.evaluate("document.querySelector('h1').style.opacity = 0.2")
    assert [rule for rule, _ in serious_faults(page)] == ["color-contrast"]


def test_a_link_within_a_page_moves_the_focus(user, trees):
    user.visit("trees&page=summary")
    link = user.page.locator(".answer a[href^='#']").first
    link.press("Enter")
    expect(user.page.locator(link.get_attribute("href"))).to_be_focused()
