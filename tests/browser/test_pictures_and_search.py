import re
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import somviz
from tests.browser.test_answers_in_the_page import lasso, visit


@pytest.fixture(scope="module")
def stripes(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("pictures") / "stripes", np.random.default_rng(0)
    for name, axes in {"upright": (0, 1), "level": (1, 0)}.items():
        (folder / name).mkdir(parents=True)
        for number in range(30):
            pixels = np.tile(np.arange(32) // 4 % 2 * 200, (32, 1)).transpose(axes) + rng.integers(0, 50, (32, 32))
            Image.fromarray(pixels.astype(np.uint8)).save(folder / name / f"{name}{number}.png")
    (folder / "level/torn.png").write_bytes(b"\x89PNG")
    return folder


def test_a_dropped_zip_gives_a_study_with_pictures_everywhere(user, stripes):
    page = user.page
    shutil.make_archive(stripes, "zip", stripes)
    user.drop(stripes.with_suffix(".zip"))
    expect(page.get_by_text("61 objects, 2 classes")).to_be_visible()
    expect(page.get_by_text(re.compile(r"pip install|Pretrained embedding"))).to_be_visible()
    user.run(**{"Dimensions d": "2"})
    user.wait_until_finished()
    user.go("Data")
    expect(page.locator(".callout.warning")).to_contain_text("level/torn.png")

    user.go("Maps")
    user.pick("Layer", "Typical pictures")
    expect(page.get_by_role("img", name="Typical pictures")).to_be_visible()
    lasso(page, "'colour structure'", (0.02, 0.02), (0.98, 0.02), (0.98, 0.98), (0.02, 0.98))
    expect(page.locator(".objects img")).to_have_count(60)
    expect(page.locator(".objects img").first).to_have_js_property("naturalWidth", 32)
    page.locator("#pictured-figure .scatterlayer .point").first.hover(force=True)
    expect(page.locator("#hovered")).to_have_css("background-image", re.compile(r"object=\d+"))

    page.get_by_role("link", name="Clear").click()
    expect(page.locator(".lit")).to_have_count(0)
    user.go("Search")
    page.mouse.wheel(0, 500)
    expect(page.locator("header")).not_to_be_in_viewport()
    user.drop(stripes / "upright/upright3.png")
    expect(page.locator(".uploaded")).to_have_css("background-image", re.compile("data:image/jpeg"))
    expect(page.locator(".tick b").first).to_have_text("upright/upright3.png")
    study = somviz.open_study(user.server.data / re.search(r"study=(\w+)", page.url)[1])
    expect(page.locator(".tick small:not(.wrong)")).to_have_text(
        study.search(new=stripes / "upright/upright3.png")["classes"].tolist()
    )
    expect(page.locator("header")).to_be_in_viewport()
    page.get_by_role("textbox", name="Id of an example").fill("level7.png")
    page.keyboard.press("Enter")
    expect(page.locator("#relevant > .objects b")).to_have_attribute("title", re.compile("level/level7.png"))


def show_fields(page, size, ticked):
    page.locator(".choices").get_by_text(size).click()
    expect(page.get_by_role("heading", name=f"Relevance fields {size}")).to_be_visible()
    expect(page.locator(".tick[data-checked]")).to_have_count(ticked)


def test_a_search_without_pictures_learns_from_marks_and_is_saved(user, views):
    trees = somviz.analyze(*views, out=user.server.data / "trees", dims=())
    page = visit(user, "trees&page=search")
    for text in ("nobody", "7"):
        page.get_by_role("textbox", name="Id of an example").fill(text)
        page.keyboard.press("Enter")
        expect(page.get_by_text("No object has the id")).to_have_count(int(text == "nobody"))
    first = trees.search(["7"])["id"].tolist()
    expect(page.locator(".tick b")).to_have_text(first)
    expect(page.get_by_role("img", name="Relevance")).to_have_count(3)

    for place in (0, 2):
        page.locator(".tick").nth(place).click()
    show_fields(page, "16×16", ticked=2)
    page.get_by_role("button", name="Search again").click()
    liked = ["7", first[0], first[2]]
    second = trees.search(liked, [one for one in first if one not in liked])["id"].tolist()
    for _ in range(2):
        expect(page.locator(".tick b")).to_have_text(second)
        expect(page.locator("#relevant > .objects b")).to_have_text(liked)
        expect(page.locator(".tick[data-checked]")).to_have_count(0)
        page.reload()

    page.get_by_role("button", name="Tick all").click()
    show_fields(page, "4×4", ticked=20)
    page.get_by_role("textbox", name="Name of the new class").fill("found")
    page.get_by_role("button", name="Save as a class").click()
    expect(page.get_by_role("heading", name="Class ★ found 23 objects")).to_be_visible()
