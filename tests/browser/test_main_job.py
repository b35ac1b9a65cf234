import re

import pytest
from playwright.sync_api import expect

import somviz

SERVERS = {
    "serve": "app.py --no-browser --port {port}",
    "two-workers": "-m gunicorn app:server --workers 2 --threads 4 --keep-alive 0 --bind 127.0.0.1:{port}",
}


@pytest.mark.parametrize("server", SERVERS.values(), ids=SERVERS, indirect=True)
def test_drop_run_read_and_restart(user, files, server):
    page = user.page
    assert "key" not in page.url
    user.drop(*files.values())
    expect(page.get_by_text("240 objects, 3 classes")).to_be_visible()
    user.run()
    user.wait_until_finished()
    saved = somviz.open_study(server.data / re.search(r"study=(\w+)", page.url)[1])
    entropy = saved.entropy().set_index(["descriptor", "side", "class"]).map("{:.3f}".format)

    expect(page.locator(".answer strong").first).to_have_text("sharp")
    user.go("Maps")
    page.locator("ul.legend").get_by_role("link", name="ash").click()
    expect(page.locator(".tile img")).to_have_count(6)
    expect(page.locator(".tile figcaption").nth(1)).to_contain_text(entropy.loc["sharp", 16, "ash"]["convolved"])
    expect(page.locator("#class-figure .hm")).to_have_count(2)

    user.go("Entropy")
    for measure in ("entropy", "convolved"):
        cell = page.locator(f"#{measure}-table [row-index='2'] [col-id=d1] a")
        expect(cell.locator("*")).to_have_text(entropy.loc["twin", 16, "oak"][[measure, f"{measure}_chance"]].tolist())
    cell.click()
    expect(page.get_by_role("heading", name="Class oak on twin")).to_be_visible()

    user.go("Redundancy")
    expect(page.locator("table.numbers td").first).to_have_text("sharp and twin say the same")
    cells = page.locator("#information-figure .textpoint")
    expect(cells.filter(has_text=".")).to_have_count(6)
    expect(cells.filter(has_text="chance")).to_have_count(0)
    page.get_by_text("Relative", exact=True).click()
    expect(cells.filter(has_text="chance")).to_have_count(6)

    user.go("Dimensions")
    legend = ["PCA", "SOM", "AFN", "First columns", "all columns", "chance"]
    expect(page.locator("#curves-figure .legendtext")).to_have_text(legend)
    expect(page.locator("#curves-figure .scatterlayer .point")).to_have_count(4 * (4 + 4 + 3) + 2 * 2)
    expect(page.locator("#scatter-figure .scatterlayer .point")).to_have_count(240)

    server.stop()
    server.start()
    page.goto(server.root)
    expect(page.locator("table.studies .badge")).to_have_text("Finished")
    page.get_by_role("link", name="sharp and 3 more").click()
    expect(page.locator(".answer strong").first).to_have_text("sharp")
