import io
import json
import re
import shutil
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
import pytest

import somviz
from somviz.web.url_state.selection import in_cluster, selected, where
from tests.hosting.visitor import Visitor
from tests.study.objects.shop import ABOUT, BATCH, CHANGED, CODES, IDS, LABELS, SHARP, TRUTH, analyze_shop

VIEWS = ("list", "profile", "confusions", "doubts", "clusters", "drivers")


@pytest.fixture(scope="module")
def folder(server):
    folder = server.extensions["somviz"].directory.folder
    yield folder
    for study in folder.glob("shop*"):
        shutil.rmtree(study)


@pytest.fixture(scope="module")
def shop(folder):
    return analyze_shop(out=folder / "shop")


@pytest.fixture
def visit(server, key):
    visitor = Visitor(server.test_client(), key)
    return lambda study="shop", **view: visitor.visit(study=study, page="objects", **view)


def listed(visitor):
    return list(dict.fromkeys(re.findall(r'"(item\d+)"', visitor.text())))


@pytest.mark.parametrize(
    ("view", "expected"),
    [
        (where("class", "ash", "oak", "gone"), LABELS != "elm"),
        (where("batch", "late") | where("class", "elm"), (BATCH == 1) & (LABELS == "elm")),
        (where("weight", 0.5, 2), ABOUT["weight"].between(0.5, 2)),
        (where("weight", 0, None), ABOUT["weight"].notna()),
        (where("seen", "2020-02-27", "2020-03"), ABOUT["seen"].between("2020-02-27", "2020-03-31")),
        ({"words": "ROUGH item1"}, (CODES == 1) & IDS.str.contains("item1")),
        ({"words": ".*"}, np.zeros(len(IDS), bool)),
        ({"wrong": "sharp"}, LABELS != TRUTH),
        ({"right": "(best set)"}, LABELS == TRUTH),
    ],
)
def test_an_address_selects_what_pandas_would(shop, view, expected):
    assert selected(shop, view).tolist() == np.flatnonzero(expected).tolist()


def test_verdicts_and_clusters_select_their_rows_of_the_tables(shop):
    table = shop.object_table()
    wanted = (table["predicted@sharp"] == table["class"]) & (table["predicted@blurred"] != table["class"])
    assert selected(shop, {"right": "sharp", "wrong": "blurred"}).tolist() == np.flatnonzero(wanted).tolist()
    second = np.flatnonzero(shop.clusters("sharp", 4, 5)["cluster"] == 2)
    assert selected(shop, in_cluster("sharp", 4, 5, 2)).tolist() == second.tolist()


@pytest.mark.parametrize("text", ["", "[", "[[]]", "[1,2,3]", '{"a":1}', "[null,null]", '["sharp","4",999,1]', "1e999"])
def test_a_damaged_filter_selects_nothing_and_breaks_nothing(shop, text):
    assert selected(shop, dict.fromkeys(["where.weight", "where.seen", "where.gone", "cluster", "wrong"], text)) is None


def test_the_page_and_its_download_hold_the_same_sorted_rows(shop, visit, owner):
    view = where("batch", "early") | {"sort": "weight", "direction": "down"}
    expected = ABOUT[BATCH == 0].sort_values("weight", ascending=False, kind="stable")
    assert listed(visit(**view)) + listed(visit(**view, start="50")) == expected.index[:100].tolist()
    assert listed(visit(**view, start="9999"))[-1] == expected.index[-1]
    saved = pd.read_csv(io.BytesIO(owner.get("/download/selection.csv", query_string={"study": "shop"} | view).data))
    assert saved["id"].tolist() == expected.index.tolist()
    assert not saved["remark"].str.startswith("=").any()


def test_each_cell_of_the_matrix_lists_as_many_objects_as_it_says(shop, visit):
    text = visit(show="confusions", by="blurred").text()
    cells = re.findall(r'"children": "(\d+)", "className": "(?:hit|miss)", "href": "\?([^"]+)"', text)
    assert sum(int(count) for count, _ in cells) == len(IDS)
    assert all(len(selected(shop, dict(parse_qsl(query)))) == int(count) for count, query in cells)


def test_a_viewer_sees_the_decisions_and_can_make_none(shop, visit, server, link_to):
    doubts, accept = visit(show="doubts"), {"decide": 4, "as": "elm"}
    assert sorted(listed(doubts)) == sorted(IDS[CHANGED])
    doubts.click(accept)
    assert "1 accepted, 0 dismissed" in doubts.text()
    viewer = Visitor(server.test_client(), link_to("shop")).visit(study="shop", page="objects", show="doubts")
    assert "1 accepted, 0 dismissed" in viewer.text()
    for button in (accept, "score-corrected"):
        viewer.click(button)
    assert viewer.notices == ["You can look at this study, but not change it."] * 2
    assert list(shop.study.manifest().decisions.values()) == [{4: "elm"}]
    assert not shop.study.manifest().has_changes


@pytest.mark.parametrize(
    "labels",
    [
        None,
        SHARP["bark"].to_numpy(),
        [f"{a};{b}" for a, b in zip(TRUTH, ABOUT["batch"], strict=True)],
        [*TRUTH[:9], *[None] * 291],
    ],
    ids=["none", "quantity", "overlapping", "few"],
)
def test_every_view_draws_for_every_kind_of_target(folder, visit, labels, request):
    name = f"shop-{request.node.callspec.id}"
    values = SHARP if labels is None else SHARP.set_axis(["x1", "x2", "x3", "x4"], axis=1)  # as an embedding's
    found = somviz.analyze({"sharp": values}, labels, annotations=ABOUT, out=folder / name, dims=(), sides=(4,))
    views = [{"show": show} | in_cluster("sharp", 4, 3, 1) for show in VIEWS]
    for view in (
        *views,
        {"as": "gallery", "wrong": "sharp"},
        {"object": "299"},
        {"show": "profile", "words": "item7 77"},
    ):
        assert "cannot be shown" not in visit(name, **view).text(), view
    assert json.dumps(ABOUT["remark"].iloc[299]) in visit(name, object="299").text()
    assert len(found.object_table()) == len(IDS)
