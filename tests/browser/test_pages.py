import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import somviz
from tests.browser.test_answers_in_the_page import saved

RESULT_PAGES = ("Summary", "Maps", "Entropy", "Redundancy", "Dimensions")


def open_saved(user, name, page, *data, **settings):
    somviz.analyze(*data, out=user.server.data / name, **settings)
    return user.visit(f"{name}&page={page}")


def test_the_address_holds_the_view(user, views):
    page = open_saved(user, "address", "maps&layer=class&side=4", *views, dims=())
    page.locator(".choices").get_by_text("oak").click()
    page.locator(".choices").get_by_text("16×16").click()
    user.pick("Radius", "5")
    expect(page.locator("#class-figure")).to_contain_text("radius 5")
    pasted = user.open(page.url)
    expect(pasted.get_by_role("heading", name="Class oak 80 objects on 16×16 units")).to_be_visible()
    expect(pasted.locator(".tiles")).to_have_text(page.locator(".tiles").text_content())
    page.go_back()
    page.go_back()
    expect(page.get_by_role("heading", name="Class oak 80 objects on 4×4 units")).to_be_visible()
    expect(page.get_by_role("radio", name="4×4")).to_be_checked()
    expect(page.get_by_role("textbox", name="Radius")).to_have_value("Automatic")


def test_a_wrong_address_is_explained_or_mended(user, views):
    user.visit("gone&page=maps")
    expect(user.page.get_by_text("no such study")).to_be_visible()
    open_saved(user, "mended", "maps&class=palm&side=x&radius=-1&descriptor=none", *views, dims=())
    expect(user.page.get_by_role("heading", name="Class ash on sharp")).to_be_visible()


def test_every_control_before_there_are_results_or_data(user, files):
    page = user.page
    user.drop(files["sharp"], files["twin"], files["labels"])
    expect(page.locator("#run")).to_be_enabled()
    for title in (*RESULT_PAGES, "Search"):
        user.go(title)
        for segment in page.locator(".choices label").all():
            segment.click()
        expect(page.locator(".empty")).to_contain_text("Run the study")
    user.go("Data")
    for left in (2, 1, 0):
        page.locator(".file:not([open]) summary").last.click()
        page.get_by_role("button", name="Remove this file").last.click()
        expect(page.locator(".file")).to_have_count(left)
    expect(page.locator("#run")).to_be_disabled()
    for title in (*RESULT_PAGES, "Search"):
        user.go(title)
        expect(page.locator(".empty")).to_contain_text("no data yet")
    user.go("Export")
    expect(page.locator(".callout")).to_contain_text("not finished")
    for link in page.locator("a[href^='download/']").all():
        assert page.request.get(user.server.root + link.get_attribute("href")).status < 500
    page.get_by_role("button", name="Switch between light and dark").click()
    expect(page.locator("html")).to_have_attribute("data-mantine-color-scheme", "dark")
    user.go("Studies")
    page.locator("tr", has_text="0 files").get_by_role("button", name="Delete").click()
    expect(page.locator("tr", has_text="0 files")).to_have_count(0)


def test_users_text_stays_text(user, views):
    odd = "<a href=x>y</a>"
    data = {odd: views[0]["sharp"], "a.b": views[0]["twin"]}
    page = open_saved(user, "odd", "data", data, np.resize([odd, "=1+1"], 240), dims=(2,))
    for title, place in zip(
        RESULT_PAGES, (".answer", ".tiles", "#entropy-table", ".ytick", ".legendtext"), strict=True
    ):
        user.go(title)
        expect(page.locator(place, has_text=odd).first).to_be_visible()
        expect(page.locator("a[href=x], svg a[target]")).to_have_count(0)


def test_long_names_stay_apart_and_push_nothing_out_of_its_card(user, views):
    stem = "resnet50_imagenet21k_finetuned_layer4_avgpool_normalised_seed_"
    ids = [f"specimens/2024/northern-site/{index:03}" for index in range(240)]
    data = {f"{stem}{n}": pd.DataFrame(values, ids) for n, values in enumerate(views[0].values())}
    page = open_saved(user, "long", "summary", data, views[1], dims=())
    expect(page.locator(".tiles").first.locator("h3")).to_have_text(list(data))
    svg = ElementTree.fromstring(saved(page, page.locator("[data-save='the-maps-at-a-glance.svg']")))
    assert all(name in "".join(svg.itertext()).replace("\n", "") for name in data)
    for title, table in (("Summary", ".confusions"), ("Export", ".codebooks")):
        user.go(title)
        assert page.locator(f".scrolls:has({table})").evaluate("box => box.scrollWidth <= box.clientWidth")
    user.go("Search")
    expect(page.locator(".tick b").first).to_have_text(re.compile(r"^…\d{3}$"))


def test_300_classes_are_searchable_and_a_class_of_one_is_marked(user, views):
    labels = ["lonely", *(f"kind {index % 299}" for index in range(719))]
    data = {"sharp": np.tile(views[0]["sharp"], (3, 1))}
    page = open_saved(user, "many", "maps&layer=class", data, labels, dims=())
    page.get_by_role("textbox", name="Class").fill("lone")
    page.get_by_role("option", name="lonely (too small to judge)").click()
    expect(page.locator(".callout")).to_contain_text("too small to judge")


def test_without_labels_the_curves_say_what_they_need(user, views):
    open_saved(user, "unlabelled", "dimensions", views[0])
    expect(user.page.locator(".empty")).to_contain_text("need labels")
    user.go("Maps")
    expect(user.page.get_by_role("img", name="U-matrix")).to_have_count(3)
    user.go("Entropy")
    expect(user.page.locator(".callout")).to_contain_text("no labels")


def test_entropy_columns_sort_by_compactness(user, views):
    labels = pd.Series(views[1]).mask(np.arange(240) % 3 == 0, "anywhere")
    open_saved(user, "sorted", "entropy&side=16", views[0], labels, dims=())
    grid = user.page.locator("#compactness-table")
    grid.get_by_role("columnheader", name="sharp").click()
    expect(grid.locator("[row-index='3'] [col-id=name]")).to_have_text("anywhere")
