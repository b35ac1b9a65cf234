import os
import zipfile
from pathlib import Path

import numpy as np
import pytest

import somviz
from somviz.cli import main
from somviz.model import InputError
from somviz.study.study import Study

QUICK = {"sides": (4,), "dims": ()}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.stat().st_size}


@pytest.mark.parametrize("name", ["classes.csv", "ranking.csv", "units.csv", "report.html"])
def test_a_file_of_the_users_is_kept_and_nothing_is_done(files, tmp_path, name):
    (tmp_path / name).write_bytes(b"mine")
    with pytest.raises(InputError, match=name):
        somviz.analyze(files["sharp"], out=tmp_path, **QUICK)
    assert contents(tmp_path) == {tmp_path / name: b"mine"}


def test_its_own_tables_are_replaced_until_one_is_edited_or_is_an_input(files, tmp_path):
    somviz.analyze(files["sharp"], files["labels"], out=tmp_path, **QUICK)
    somviz.analyze(files["noise"], files["labels"], out=tmp_path, **QUICK)
    ranking = tmp_path / "ranking.csv"
    assert b"noise" in ranking.read_bytes()
    with pytest.raises(InputError, match="one of the inputs"):
        somviz.analyze(tmp_path / "units.csv", out=tmp_path, **QUICK)
    ranking.write_bytes(ranking.read_bytes() + b"my remark")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"ranking\.csv"):
        somviz.analyze(files["sharp"], files["labels"], out=tmp_path, **QUICK)
    assert contents(tmp_path) == before


def test_an_earlier_releases_tables_are_replaced_but_not_a_users_beside_them(files, tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[1] / "study/format1.zip") as archive:
        archive.extractall(tmp_path)
    (tmp_path / "sampled/classes.csv").write_bytes(b"id,class\r\n1,ash\r\n")
    with pytest.raises(InputError, match=r"classes\.csv"):
        somviz.analyze(files["sharp"], out=tmp_path / "sampled", **QUICK)
    (tmp_path / "tables/report.html").write_bytes("<p>Objects: 60 · Made with somviz 0.1.0</p>".encode())
    somviz.analyze(files["sharp"], files["labels"], out=tmp_path / "tables", **QUICK)
    assert b"sharp" in (tmp_path / "tables/ranking.csv").read_bytes()


def test_place_replaces_no_input_under_any_name(files, tmp_path, capsys):
    somviz.analyze(files["noise"], out=tmp_path / "study", **QUICK)
    np.save(new := tmp_path / "noise.npy", np.eye(3))
    os.link(new, other_name := tmp_path / "linked.csv")
    before = contents(tmp_path)
    for out in (new, other_name, tmp_path / "study/study.json"):
        assert main(["place", str(tmp_path / "study"), str(new), "--out", str(out)]) == 2
        assert "one of the inputs" in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_a_refused_run_changes_nothing_of_a_running_one(files, tmp_path):
    somviz.analyze(files["sharp"], files["labels"], out=tmp_path, **QUICK)
    before = contents(tmp_path)
    with Study(tmp_path).locked(), pytest.raises(InputError, match="being run"):
        somviz.analyze(files["noise"], out=tmp_path, **QUICK)
    assert contents(tmp_path) == before


def test_an_earlier_result_keeps_its_tables_and_says_where_its_maps_went(views, tmp_path):
    first = somviz.analyze(*views, out=tmp_path, **QUICK)
    expected = somviz.open_study(tmp_path).ranking()
    later = somviz.analyze(*views, out=tmp_path, k=1, seed=1, **QUICK)
    assert first.ranking().equals(expected)
    assert not later.ranking().equals(expected)
    with pytest.raises(InputError, match="open_study"):
        first.codebook("sharp", 4)


@pytest.mark.parametrize(
    "name", ["out", "out/study.json", "out/study.files/notes.txt", "out/study.parts/old/notes.txt"]
)
def test_a_users_file_in_the_place_of_the_study_is_kept(files, tmp_path, name):
    (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"{}")
    with pytest.raises(InputError, match=r"needs a folder|would be replaced"):
        somviz.analyze(files["sharp"], out=tmp_path / "out", **QUICK)
    assert path.read_bytes() == b"{}"
