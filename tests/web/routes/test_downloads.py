import gc
import io
import re
import shutil
import zipfile
from importlib import import_module
from urllib.parse import parse_qsl, unquote, urlsplit

import numpy as np
import openpyxl
import pandas as pd
import pytest

import somviz
from somviz import open_study
from somviz.study.edits import rename_study
from somviz.study.plan import TABLES
from somviz.study.query.search import search
from somviz.web.url_state.search import MOST_MARKS, marks_in, written
from tests.study.pictures import painted


@pytest.fixture(scope="module")
def directory(server):
    return server.extensions["somviz"].directory


@pytest.fixture(scope="module")
def trees(directory, files):
    folder = directory.folder / "trees-to-take"
    study = somviz.analyze(
        [files["sharp"], files["noise"]],
        files["labels"],
        out=folder,
        sides=(4,),
        dims=(1,),
        lattices=(9, 3, 3, 3),
        scale="standard",
    )
    study.study.edit(lambda manifest: rename_study(manifest, 'Trees: "樫"/1'))
    yield open_study(folder)
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def scenes(directory, tmp_path_factory):
    folder = directory.folder / "scenes-to-take"
    edits = '{"removed": ["colour structure", "edge histogram", "wavelet rings", "colour wavelets"]}'
    yield somviz.analyze(painted.written(tmp_path_factory.mktemp("scenes")), out=folder, edits=edits, **painted.QUICK)
    shutil.rmtree(folder)


@pytest.fixture
def get(owner, trees):
    return lambda name, **view: owner.get(f"/download/{name}", query_string={"study": "trees-to-take"} | view)


@pytest.fixture
def drop(owner):
    def drop(route, results, files):
        form = {"file": [(io.BytesIO(content), name) for name, content in files.items()]}
        with owner.post(f"/{route}?study={results.study.folder.name}", data=form) as response:
            response.request.input_stream.close()
            return response

    return drop


def table_in(response):
    return pd.read_csv(io.BytesIO(response.data))


def saved_as(response):
    return unquote(response.headers["Content-Disposition"].removeprefix("attachment; filename*=UTF-8''"))


def test_each_table_is_the_one_that_analyze_wrote(get, trees):
    for name in TABLES:
        response = get(name)
        assert (saved_as(response), response.mimetype) == (name, "text/csv")
        assert response.data == (trees.study.folder / name).read_bytes()


def test_the_whole_files_open_and_are_named_after_the_study(get, files):
    found = {name: get(name) for name in ("report.html", "tables.xlsx", "data.zip")}
    assert [saved_as(response) for response in found.values()] == [f"Trees_ _樫__1 {name}" for name in found]
    assert "sharp predicts" in found["report.html"].text
    assert openpyxl.load_workbook(io.BytesIO(found["tables.xlsx"].data))["units"].max_row == 241
    with zipfile.ZipFile(io.BytesIO(found["data.zip"].data)) as archive:
        given = {files[name].name: files[name].read_bytes() for name in ("sharp", "noise", "labels")}
        assert {name: archive.read(name) for name in archive.namelist()} == given


def test_the_files_of_one_descriptor(get, trees, views):
    codebook, values = trees.codebook("noise", 4), views[0]["noise"]
    npy, cod = (get(f"codebook.{kind}", descriptor="noise", side=4) for kind in ("npy", "cod"))
    assert (saved_as(npy), saved_as(cod)) == ("noise@4.npy", "noise@4.cod")
    np.testing.assert_array_equal(np.load(io.BytesIO(npy.data)), codebook)
    np.testing.assert_allclose(np.loadtxt(io.BytesIO(cod.data), skiprows=1), codebook, rtol=1e-8)
    scaling = table_in(get("scaling.csv", descriptor="noise"))
    np.testing.assert_allclose(scaling[["subtract", "divide"]].T, [values.mean(axis=0), values.std(axis=0)])
    features = table_in(get("features.csv", descriptor="noise", method="pca", d=1))
    standard = (values - values.mean(axis=0)) / values.std(axis=0)
    first = standard @ np.linalg.svd(standard, full_matrices=False)[2][0]
    np.testing.assert_allclose(features["pca1"].abs(), np.abs(first), atol=1e-5)


def test_a_selection_lists_its_objects(get, trees, views):
    left = table_in(get("selection.csv", on="sharp", at="4", region="0.0_499.0_499.999_0.999"))
    inside = trees.units_on("sharp", 4) % 4 < 2
    assert left.iloc[:, :2].astype(str).to_dict("list") == {
        "id": list(trees.ids[inside]),
        "class": list(views[1][inside]),
    }
    assert table_in(get("selection.csv", members="elm"))["id"].astype(str).tolist() == list(trees.ids[80:160])


@pytest.mark.parametrize(
    ("name", "view", "cause"),
    [
        ("codebook.npy", {"descriptor": "gone", "side": 4}, "no mapped descriptor 'gone'"),
        ("codebook.cod", {"descriptor": "sharp", "side": 5}, "no side '5'"),
        ("scaling.csv", {}, "no mapped descriptor"),
        ("features.csv", {"descriptor": "sharp", "method": "pca", "d": 9}, "no finished point"),
        ("selection.csv", {"on": "gone"}, "no selection"),
        ("units.csv", {"study": "gone"}, "no such study"),
    ],
)
def test_a_stale_link_gets_a_message_and_no_file(get, name, view, cause):
    response = get(name, **view)
    assert response.status_code in (400, 404)
    assert cause in response.text
    assert "Content-Disposition" not in response.headers


@pytest.mark.parametrize("content", [b"1,2\n3,5\n", painted.zipped()], ids=["table", "pictures"])
@pytest.mark.parametrize("read", [False, True])
def test_a_study_that_has_not_run_can_be_downloaded(owner, get, directory, content, read):
    study = owner.post("/upload?name=a", data=content).json["study"]
    if read:
        directory.open(study).read()
    for name in (*TABLES, "report.html", "tables.xlsx", "data.zip", "study.zip"):
        response = get(name, study=study)
        assert response.status_code == 200
    again = owner.post("/upload?name=a.zip", data=response.data).json
    assert [file.size for file in directory.open(again["study"]).manifest().files] == [len(content)]
    assert again["page"] == "data"
    assert get("scaling.csv", study=study, descriptor="edge histogram").status_code == 400


def test_a_downloaded_study_is_imported_by_an_upload(owner, get, directory):
    archive = get("study.zip").data
    answer = owner.post("/upload?name=Trees study.ZIP", data=archive).json
    assert answer["page"] == "summary"
    assert directory.open(answer["study"]).manifest().name == 'Trees: "樫"/1'
    assert all(get(name, study=answer["study"]).data == get(name).data for name in TABLES)
    assert "Studies page" in owner.post(f"/upload?name=a.zip&study={answer['study']}", data=archive).text


def test_a_damaged_study_zip_leaves_no_study(owner, get, directory):
    with zipfile.ZipFile(io.BytesIO(get("study.zip").data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist() if "/ids-" not in name}
    before = set(directory.folder.iterdir())
    assert "damaged" in owner.post("/upload?name=a.zip", data=painted.zipped(members)).text
    assert set(directory.folder.iterdir()) == before


def test_data_with_a_study_json_of_its_own_is_data(owner, directory):
    content = painted.zipped({"study.json": b'{"title": "Trial"}', "a.csv": b"x,y\n1.5,2\n3,5.5\n"})
    answer = owner.post("/upload?name=trial.zip", data=content).json
    assert list(directory.open(answer["study"]).read().studied) == ["a"]


def test_dropped_training_rows_land_on_their_units_and_are_not_kept(drop, trees, files):
    before = set(trees.study.folder.rglob("*"))
    answer = drop("place", trees, {files[name].name: files[name].read_bytes() for name in ("sharp", "noise")}).json
    assert pd.read_csv(io.StringIO(answer["csv"])).iloc[:, :-3].equals(pd.read_csv(trees.study.folder / "units.csv"))
    assert "Placed 240 objects" in str(answer["shown"])
    assert set(trees.study.folder.rglob("*")) == before


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # werkzeug leaves a refused form's files to the collector
def test_what_cannot_be_placed_gets_its_cause(drop, trees, scenes, monkeypatch):
    newcomers = import_module("somviz.web.routes.new_objects")
    monkeypatch.setattr(newcomers, "MOST_PICTURES", 17)
    monkeypatch.setattr(newcomers, "MOST_FILES", 10)
    picture = painted.PICTURES["sea/sea0.png"]
    for route, results, files, cause in [
        ("place", trees, {"sharp.csv": b"a,b,c,d\n1.5,2.5,3.5,4.5\n"}, "lacks 1 column"),
        ("place", trees, {"a.png": picture}, "no descriptors of pictures"),
        ("place", scenes, {"a.zip": painted.zipped()}, "up to 17 pictures"),
        ("place", scenes, {f"{n}.png": picture for n in range(11)}, "up to 10 files"),
        ("example", scenes, {"a.csv": b"1,2"}, "Drop one picture"),
        ("example", scenes, {"a.png": picture[:70]}, "damaged"),
    ]:
        response = drop(route, results, files)
        assert (response.status_code, cause in response.text) == (400, True), response.text
    gc.collect()


def test_a_dropped_picture_searches_as_its_original_does(drop, scenes):
    answer = drop("example", scenes, {"mine.png": painted.PICTURES["grass/grass4.png"]}).json
    view = dict(parse_qsl(urlsplit(answer["href"]).query))
    fields = search(scenes, [], [], marks_in(scenes, view).new).fields
    np.testing.assert_equal(fields, search(scenes, [list(scenes.ids).index("grass/grass4.png")], [], {}).fields)
    assert not marks_in(scenes, {"new": re.sub(r"^\w+", "000000", view["new"])}).has_example  # other maps


def test_marks_survive_an_address(trees):
    marks = marks_in(trees, {"like": "5.0.5.239.240.9"} | written(trees, unlike=[9, 17]))
    assert (marks.relevant, marks.unliked) == ([5, 0, 239], [9, 17])
    with pytest.raises(somviz.InputError, match="marks at most"):
        written(trees, like=[0] * MOST_MARKS, unlike=[1])


def test_each_object_is_served_its_own_thumbnail(owner, scenes, trees):
    served = [owner.get(f"/thumbnail?study=scenes-to-take&object={index}") for index in range(-1, 19)]
    assert [painted.picture_in(response.data) for response in served[1:-1]] == list(scenes.ids)
    absent = [served[0], served[-1], owner.get("/thumbnail?study=trees-to-take&object=0")]
    assert [response.status_code for response in absent] == [404] * 3
