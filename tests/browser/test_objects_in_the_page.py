import re

import numpy as np
from playwright.sync_api import expect

import somviz
from tests.study.objects.shop import BATCH, CODES, LABELS, TRUTH, analyze_shop


def test_from_a_class_score_to_its_texts_and_on_to_corrected_labels(user, server):
    shop = analyze_shop(out=server.data / "shop")
    page = user.visit("shop&page=summary")
    page.locator('#class-table [row-index="1"] [col-id="d1"] a').click()
    table = shop.object_table()
    missed = table[(table["class"] == "elm") & (table["predicted@blurred"] != "elm")]
    expect(page.locator(".object-table td.name")).to_have_text(missed["id"][:50].tolist())

    page.get_by_role("link", name="Clear all").click()
    expect(page.locator("#listed h2")).to_contain_text("300 objects")
    page.locator("td.name a").last.click()
    expect(page.locator(".one-object")).to_be_in_viewport()
    page.go_back()
    expect(page.locator("td.name a").last).to_be_in_viewport()
    page.get_by_role("textbox", name="Words").fill("rough")
    page.keyboard.press("Enter")
    expect(page.locator(".object-table td.long").first).to_contain_text("<b>Rough</b> leaves")
    user.pick("More filters", "batch")
    user.pick("batch", "late")
    count = int(np.sum((CODES == 1) & (BATCH == 1)))
    expect(page.locator("#listed h2")).to_contain_text(f"{count} objects")
    user.go("Maps")
    expect(page.locator("#selection .objects li")).to_have_count(count)
    page.locator("#selection .objects a").first.click()
    expect(page.locator(".neighbours li")).to_have_count(16)

    page.goto(f"{server.root}?study=shop&page=objects&show=doubts")
    page.get_by_role("button", name="Accept: item4 is").click()
    page.get_by_role("button", name="Score the corrected labels").click()
    expect(page.locator(".answer", has_text=re.compile("They are flattered"))).to_be_visible(timeout=120_000)
    corrected = somviz.open_study(server.data / "shop").object_table()["class"]
    assert corrected.tolist() == np.where(np.arange(len(LABELS)) == 4, TRUTH, LABELS).tolist()
