import io
import re
from urllib.request import urlopen
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

import somviz


@pytest.fixture(scope="module")
def trees(server, views):
    return somviz.analyze(*views, out=server.data / "trees", dims=(1, 2))


def visit(user, query):
    return user.visit(query)


def saved(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path().read_bytes()


def lasso(page, descriptor, *corners):
    box = page.locator(f"[data-map={descriptor}]").first.bounding_box()
    for index, (x, y) in enumerate(corners):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
        if not index:
            page.mouse.down()
    page.mouse.up()


def outlined_units(page, descriptor):
    """Of a 4×4 map: those with an odd number of the outline's upright edges to their left."""
    with urlopen(page.locator(f"[data-map={descriptor}] img").first.get_attribute("src")) as file:
        svg = ElementTree.parse(file).getroot()
    path = "".join(line.get("d") for line in svg.findall("{*}path[@stroke='#1b2130']"))
    edges = np.rint(np.reshape(re.findall(r"[\d.]+", path), (-1, 4)).astype(float) * 4 / float(svg.get("width")))
    upright = edges[edges[:, 0] == edges[:, 2]]
    left = [(upright[:, [1, 3]].min(axis=1) == unit // 4) & (upright[:, 0] <= unit % 4) for unit in range(16)]
    return set(np.flatnonzero(np.sum(left, axis=1) % 2))


def test_the_summary_answers_and_links_to_its_evidence(user, trees):
    page = visit(user, "trees&page=summary")
    expect(page.locator(".answer p")).to_have_text([answer.text for answer in trees.answers()])
    expect(page.locator("#ranking-figure .ytick")).to_have_count(3)
    page.get_by_role("link", name="Scores by class").first.click()
    expect(page.locator("#classes")).to_be_in_viewport()
    page.locator("#confusions a[href^='?']").first.click()
    expect(page.locator(".tile figcaption").last).to_contain_text("overlap")


def test_a_lasso_outlines_the_same_objects_everywhere(user, trees):
    page, units = visit(user, "trees&page=maps&side=4"), trees.units()
    lasso(page, "sharp", (0.02, 0.02), (0.73, 0.02), (0.73, 0.23), (0.02, 0.23))
    chosen = units[units["sharp@4"] < 3]
    expect(page.locator("#selection")).to_be_visible()
    for tab in (page, user.open(page.url)):
        expect(tab.locator(".objects b")).to_have_text(chosen["id"].tolist())
        for descriptor in ("sharp", "twin", "noise"):
            assert outlined_units(tab, descriptor) == set(chosen[f"{descriptor}@4"])
        expect(tab.locator("#scatter-figure .scatterlayer .point[style^='opacity: 1;']")).to_have_count(len(chosen))
    table = pd.read_csv(io.BytesIO(saved(page, page.get_by_role("link", name="Download"))), dtype=str)
    assert table["id"].tolist() == chosen["id"].tolist()

    user.go("Dimensions")
    expect(page.locator("#scatter-figure .scatterlayer .point[style^='opacity: 1;']")).to_have_count(len(chosen))
    user.go("Maps")
    page.get_by_role("textbox", name="Name of the new class").fill("<b>top</b>")
    page.get_by_role("button", name="Save as a class").click()
    expect(page.get_by_role("heading", name=f"Class ★ <b>top</b> {len(chosen)} objects")).to_be_visible()
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("heading", name="Dominant class")).to_be_visible()


def test_a_unit_is_selected_by_click_and_moved_by_keys(user, trees):
    page = visit(user, "trees&page=maps&side=4&layer=all")
    lasso(page, "noise", (0.1, 0.1))
    expect(page.locator(".objects li")).to_have_count(int((trees.units()["noise@4"] == 0).sum()))
    page.locator("[data-map=noise]").focus()
    for key, unit in (("ArrowDown", 4), ("ArrowRight", 5)):
        page.keyboard.press(key)
        expect(page.locator(".objects b")).to_have_text(trees.ids[trees.units()["noise@4"] == unit].tolist())
        expect(page.locator("[data-map=noise]")).to_be_focused()
    page.keyboard.press("Shift+ArrowRight")
    expect(page.locator(".objects b")).to_have_text(trees.ids[trees.units()["noise@4"].isin([5, 6])].tolist())
    page.get_by_role("link", name="Clear").click()
    expect(page.locator("#selection")).to_have_count(0)
    assert not outlined_units(page, "noise")
    page.locator("[data-map=noise]").hover(position={"x": 5, "y": 5})
    expect(page.locator("#unit-note")).to_contain_text(f"Unit 0: {(trees.units()['noise@4'] == 0).sum()} objects")


def test_every_layer_draws(user, trees):
    page = visit(user, "trees&page=maps&side=4")
    layers = {"All objects": 3, "Dominant class": 3, "U-matrix": 3, "Component planes": 5, "Every class": 3}
    for layer, maps in layers.items():
        user.pick("Layer", layer)
        expect(page.locator(".card h2").first).to_contain_text(layer)
        expect(page.locator(".map")).to_have_count(maps)
    compactness = trees.entropy().query("descriptor == 'sharp' and side == 4 and count == 80").set_index("class")
    expect(page.locator(".tile h3 a")).to_have_text(compactness["compactness"].nlargest(3).index.tolist())
    user.pick("Layer", "Clusters of units")
    user.pick("Clusters", "3")
    expect(page.get_by_role("heading", name="3 clusters of units")).to_be_visible()


@pytest.mark.parametrize("name", ["summary", "maps", "entropy", "redundancy", "dimensions"])
def test_every_figure_and_table_downloads(user, trees, name):
    page = visit(user, f"trees&page={name}&layer=class")
    expect(page.locator("#class-figure")).to_have_count(int(name == "maps"))
    expect(page.locator(".dash-graph:not(:has(.main-svg))")).to_have_count(0)
    expect(page.locator(".card:has(.dash-graph, .tiles):not(:has([data-save]))")).to_have_count(0)
    controls = page.locator(".tools > *").all()
    assert controls
    for control in controls:
        kind, data = control.text_content(), saved(page, control)
        if kind == "png":
            assert len(Image.open(io.BytesIO(data)).getcolors(10**7)) > 100
        elif kind == "svg":
            assert ElementTree.fromstring(data).findall(".//{*}text")
        else:
            assert len(pd.read_csv(io.BytesIO(data)))


def test_extras_are_one_click_and_the_curves_follow_their_settings(user, views):
    somviz.analyze({"sharp": views[0]["sharp"]}, views[1], out=user.server.data / "extras", dims=(2,), sides=(4,))
    page = visit(user, "extras&page=redundancy")
    page.get_by_role("button", name="Add unit rows").click()
    expect(page.locator("table.numbers")).to_contain_text("sharp and sharp (unit rows)", timeout=120_000)
    user.wait_until_finished()
    user.go("Maps")
    page.get_by_role("button", name="spread over 5 seeds").click()
    expect(page.locator("table.numbers")).to_contain_text("±", timeout=120_000)
    user.wait_until_finished()

    user.go("Dimensions")
    page.get_by_text("Curve settings").click()
    page.get_by_role("textbox", name="Dimensions d").fill("2, 5")
    page.get_by_role("textbox", name="Neighbours k").fill("3")
    page.get_by_role("switch", name="Held out").uncheck()
    page.get_by_role("switch", name="Feature selection").check()
    page.locator("#run").click()
    expect(page.locator("#curves-figure .legendtext")).to_contain_text(["Selection", "split SOM"], timeout=120_000)
    expect(page.locator("#selection-figure .scatterlayer .point")).to_have_count(5)
    user.wait_until_finished()
    expect(page.locator("summary").first).to_contain_text("k = 3; reducers fitted on all objects")
    page.get_by_text("Overlaid").click()
    expect(page.locator("#curves-figure .legendtext")).to_contain_text(["sharp", "sharp (unit rows)"])


def test_a_scaling_is_fixed_from_the_summary(user, server, views):
    somviz.analyze(*views, out=server.data / "rescaled", dims=(), sides=(4,))
    page = visit(user, "rescaled&page=summary")
    sharp = page.locator("#scaling tbody tr").first
    expect(sharp.locator(".chosen")).to_have_text("100.0%")
    user.pick("Scaling of sharp", "Ranks")
    page.locator("#resume").click()
    expect(sharp).to_contain_text("Ranks (fixed)", timeout=120_000)
