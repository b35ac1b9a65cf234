import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect

import somviz
from somviz.study.plan import TABLES
from tests.browser.test_answers_in_the_page import saved, visit

ODD = "<a href=x>y</a>"


@pytest.fixture(scope="module")
def trees(server, files, views, tmp_path_factory):
    labels = tmp_path_factory.mktemp("odd") / "labels.csv"
    pd.DataFrame({"label": views[1]}).replace({"ash": ODD, "elm": "=1+1"}).to_csv(labels, index=False)
    return somviz.analyze([files["sharp"], files["noise"]], labels, out=server.data / "trees", dims=(2,), select=True)


def test_each_download_holds_the_study(user, trees):
    page = visit(user, "trees&page=export")

    def get(name):
        return io.BytesIO(saved(page, page.get_by_role("link", name=name).first))

    book = openpyxl.load_workbook(get("Workbook"))
    offered = page.locator("table.tables a").all_text_contents()
    assert offered == [name for name, table in TABLES.items() if len(table.read(trees))]
    for name in ("ranking.csv", "units.csv"):
        assert len(pd.read_csv(get(name))) == len(TABLES[name].read(trees)) == book[name[:-4]].max_row - 1
    assert np.load(get("npy")).tolist() == trees.codebook("sharp", 4).tolist()
    assert np.loadtxt(io.BytesIO(saved(page, page.get_by_text("cod", exact=True).first)), skiprows=1) == pytest.approx(
        trees.codebook("sharp", 4)
    )
    assert zipfile.ZipFile(get("the data files")).namelist() == ["sharp.csv", "noise.npy", "labels.csv"]
    expect(page.locator("#command")).to_contain_text("somviz analyze sharp.csv noise.npy --labels labels.csv")


def test_the_report_draws_offline_and_keeps_text_as_text(user, trees, tmp_path):
    page = visit(user, "trees&page=export")
    report = saved(page, page.get_by_role("link", name="Report"))
    user.context.set_offline(True)
    page = user.open("about:blank")
    page.set_content(report.decode())
    expect(page.locator(".answers p")).to_have_text([answer.text for answer in trees.answers()])
    expect(page.locator(".figure:has(.main-svg)")).to_have_count(3)
    expect(page.get_by_role("cell", name=ODD, exact=True).first).to_be_visible()
    expect(page.locator("a[href=x]")).to_have_count(0)


def test_a_study_zip_is_dropped_and_opens_finished(user, trees, tmp_path):
    page = visit(user, "trees&page=export")
    (tmp_path / "trees.zip").write_bytes(saved(page, page.get_by_role("link", name="The whole study")))
    user.go("Studies")
    user.drop(tmp_path / "trees.zip")
    expect(page.locator(".answer p")).to_have_text([answer.text for answer in trees.answers()])
    assert "study=trees" not in page.url


def test_new_objects_are_placed_and_a_misfit_is_explained(user, trees, files, tmp_path):
    page = visit(user, "trees&page=export")
    with page.expect_download() as download:
        user.drop(files["sharp"], files["noise"])
    placed, units = pd.read_csv(download.value.path(), dtype=str), trees.units().astype(str)
    pd.testing.assert_frame_equal(placed[units.columns], units)
    expect(page.locator("#placed .tile")).to_have_count(2)
    np.save(tmp_path / "other.npy", np.ones((3, 9)))
    user.drop(tmp_path / "other.npy")
    expect(page.get_by_role("alert")).to_contain_text("fits no descriptor")
    expect(page.locator("#placed")).to_be_empty()
    assert "400" in user.faults.pop()


def test_a_view_only_link_explores_and_offers_no_change(user, trees, open_browser):
    page = visit(user, "trees&page=export")
    page.get_by_role("button", name="Make a view-only link").click()
    viewer = open_browser(user.server, page.locator("#new-link code").text_content())
    viewer.go("Export")
    expect(viewer.page.get_by_role("link", name="ranking.csv")).to_be_visible()
    expect(viewer.page.locator("[data-drop]:visible, #add-link")).to_have_count(0)
    viewer.go("Search")
    viewer.page.locator(".tick").first.click()
    viewer.page.get_by_role("button", name="Find similar").click()
    expect(viewer.page.locator("#relevant li")).to_have_count(1)
    expect(viewer.page.locator("#save-found")).to_be_hidden()
    assert viewer.faults == []
