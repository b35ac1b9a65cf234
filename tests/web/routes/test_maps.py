import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import somviz
from somviz.fileutils import discard
from somviz.study.analyses.entropy import ENTROPIES
from somviz.study.study import Study
from tests.hosting.visitor import Visitor

ODD = "</text><script>&"
VIEW = "study=hexagons&side=5x8"


@pytest.fixture(scope="module")
def study(server, views):
    data = {"sharp": pd.DataFrame(views[0]["sharp"], columns=[ODD, *"bcde"]), "noise": views[0]["noise"]}
    folder = server.extensions["somviz"].directory.folder / "hexagons"
    yield somviz.analyze(data, views[1], out=folder, dims=(), grid="hex", sides=(4, "5x8"))
    discard(folder)


def test_hovering_tells_what_is_on_the_hexagon_under_the_pointer(owner, study, views):
    for row, column in ((0, 0), (1, 7), (4, 3)):
        x, y = (column + 0.5 + row % 2 / 2) / 8.5, (1.5 * row + 1) / 8
        on_it = study.units()["noise@5x8"] == 8 * row + column
        lines = owner.get(f"/unit?{VIEW}&panel=1.0&x={x}&y={y}").json["text"].splitlines()
        assert lines[0].startswith(f"Unit {8 * row + column}: {on_it.sum()} object")
        counts = pd.Series(views[1][on_it]).value_counts()
        assert set(lines[1:-1]) == {f"{n} in class {name}" for name, n in counts.items()}


def test_hovering_names_the_cluster_that_the_table_has(owner, study):
    found = owner.get(f"/unit?{VIEW}&layer=clusters&clusters=4&panel=0.0&x=0.05&y=0.05").json
    clusters = study.clusters("sharp", "5x8", 4)["cluster"]
    assert set(clusters[study.units_on("sharp", "5x8") == 0]) == {found["patch"] + 1}
    assert f"of {np.sum(clusters == found['patch'] + 1)} objects" in found["text"]


@pytest.mark.parametrize("panel", ["", "2.0", "0.1", "a.b"])
def test_a_panel_that_is_not_there_is_not_found(owner, study, panel):
    assert owner.get(f"/unit?{VIEW}&layer=clusters&panel={panel}").status_code == 404


def test_a_figure_has_its_selection_and_keeps_users_text_as_text(owner, study):
    address = f"/download/map.svg?{VIEW}&layer=planes"
    plain, selected = (owner.get(address + more).data for more in ("", "&on=noise&at=4&region=500.500"))
    assert ODD in ElementTree.fromstring(plain).itertext()
    outlines = [len(ElementTree.fromstring(svg).findall("{*}path[@stroke='#1b2130']")) for svg in (plain, selected)]
    assert outlines == [0, 5]


def test_a_class_map_veils_the_occupied_units_that_hold_none_of_the_selected(owner, study):
    svg = owner.get(f"/download/map.svg?{VIEW}&layer=dominant&only=sharp&on=noise&at=4&region=50.50").data
    (veil,) = ElementTree.fromstring(svg).findall("{*}path[@fill='#c8ccd6']")
    units = study.units()
    assert veil.get("d").count("M") == len(set(units["sharp@5x8"]) - set(units["sharp@5x8"][units["noise@4"] == 0]))


def test_the_sheet_of_classes_waits_for_the_entropies(server, key, study):
    unfinished = Study(shutil.copytree(study.study.folder, study.study.folder.with_name("unfinished")))
    unfinished.parts.discard(set(study.keys(ENTROPIES).values()))
    page = Visitor(server.test_client(), key).visit(study="unfinished", page="maps", layer="sheet").text()
    discard(unfinished.folder)
    assert "No class maps yet" in page
