import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from somviz import InputError, open_study
from somviz.export.archive import archive_blocks, holds_study, import_study, unpacked_size
from somviz.readers import limits
from somviz.study.plan import TABLES
from somviz.study.study import Study


@pytest.fixture(scope="module")
def members(analysis):
    (analysis.study.folder / "private notes.txt").write_text("not part of the study")
    with zipfile.ZipFile(io.BytesIO(b"".join(archive_blocks(analysis)))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture
def empty(tmp_path):
    return Study.create(tmp_path / "data" / "new", "New")


def packed(folder, members):
    with zipfile.ZipFile(folder / "study.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return folder / "study.zip"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != "study.editing"}


def test_it_holds_the_study_and_nothing_else(members):
    assert {name.split("/")[0] for name in members} == {"study.json", "study.files", "study.parts"}


@pytest.mark.parametrize("top", ["", "unpacked and packed again/"])
def test_an_imported_study_has_the_same_tables(analysis, members, empty, tmp_path, top):
    strays = {"../../stray": b"", f"{top}study.parts/../../stray": b"", f"{top}entropy.csv": b""}
    path = packed(tmp_path, {top + name: content for name, content in members.items()} | strays)
    assert holds_study(path)
    assert unpacked_size(path) == sum(map(len, members.values()))
    import_study(path, empty)
    imported = open_study(empty.folder)
    assert (imported.manifest.name, imported.share_finished) == ("Trees", 1)
    assert all(file.uploaded for file in imported.manifest.files)
    for table in TABLES.values():
        pd.testing.assert_frame_equal(table.read(imported), table.read(analysis))
    assert not [path for path in tmp_path.rglob("*") if path.name.startswith(("stray", ".draft", "entropy.csv"))]


def edited(change):
    def apply(members):
        manifest = json.loads(members["study.json"])
        change(manifest)
        return members | {"study.json": json.dumps(manifest)}

    return apply


def replaced(ending, content):
    return lambda members: {name: content if name.endswith(ending) else old for name, old in members.items()}


def saved(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (edited(lambda manifest: manifest.update(format=99)), "Upgrade somviz"),
        (replaced("study.json", b"{"), "study.json is damaged"),
        (edited(lambda manifest: manifest["settings"].update(sides=[10**6])), "study.json is damaged"),
        (edited(lambda manifest: manifest["files"][0].update(digest="../study.json")), "not in it"),
        (edited(lambda manifest: manifest["collection"].update(ids_part="../../other")), "not in it"),
        (edited(lambda manifest: manifest.update(selections={"a": ".."})), "not in it"),
        (edited(lambda manifest: manifest["collection"].update(objects=7)), "do not fit"),
        (lambda members: {n: b"x" if "study.files" in n else c for n, c in members.items()}, "has changed"),
        (lambda members: {n: c for n, c in members.items() if "/values" not in n}, "damaged"),
        (replaced("units_4.npy", saved(np.full(240, 16))), "a map does not fit"),
        (replaced("members.npy", saved(np.full(240, -1))), "classes do not fit"),
        (replaced("values.npy", b"text"), "damaged"),
        (lambda members: {"table.csv": b"1,2"}, "no study"),
    ],
)
def test_a_bad_zip_is_refused_and_leaves_nothing(members, empty, tmp_path, damage, cause):
    path = packed(tmp_path, damage(members))
    before = contents(tmp_path)
    with pytest.raises(InputError, match=cause):
        import_study(path, empty)
    assert contents(tmp_path) == before


def test_a_cut_or_oversized_zip_is_refused(members, empty, tmp_path, monkeypatch):
    path = packed(tmp_path, members)
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match=r"too large\. It unpacks to more than"):
        import_study(path, empty)
    path.write_bytes(path.read_bytes()[:-100])
    assert not holds_study(path)
    with pytest.raises(InputError, match="damaged"):
        import_study(path, empty)


def test_a_study_with_data_is_not_overwritten(members, study_of, tmp_path):
    study, path = study_of("noise"), packed(tmp_path, members)
    before = contents(tmp_path)
    with pytest.raises(InputError, match="Studies page"):
        import_study(path, study)
    assert contents(tmp_path) == before
