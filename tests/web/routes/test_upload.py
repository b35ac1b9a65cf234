import io

import pytest

from somviz.readers.limits import UPLOAD_BYTES


@pytest.fixture
def directory(server):
    return server.extensions["somviz"].directory


def on_disk(directory):
    return {path for path in directory.folder.parent.rglob("*") if ".somviz" not in path.parts}


def test_files_gather_in_one_study_and_their_names_choose_no_path(owner, directory):
    first = owner.post("/upload?name=a.csv&title=Mine", data=b"1,2\n", headers={"Origin": "http://localhost"})
    study, before = directory.open(first.json["study"]), on_disk(directory)
    owner.post("/upload", query_string={"name": "../../b.csv", "study": first.json["study"]}, data=b"3,4\n")
    (added,) = on_disk(directory) - before
    assert (added.parent, added.read_bytes()) == (study.files, b"3,4\n")
    assert [file.name for file in study.manifest().files] == ["a.csv", "../../b.csv"]


@pytest.mark.parametrize(("size", "status", "cause"), [(UPLOAD_BYTES + 1, 413, "GB"), (1000, 400, "cut off")])
def test_an_upload_too_large_or_cut_off_leaves_nothing(owner, directory, size, status, cause):
    before = on_disk(directory)
    response = owner.post(
        "/upload?name=big.csv", input_stream=io.BytesIO(b"1,2\n"), environ_overrides={"CONTENT_LENGTH": str(size)}
    )
    assert response.status_code == status
    assert cause in response.text
    assert on_disk(directory) == before


def test_an_unknown_study_takes_no_upload(owner):
    assert "no such study" in owner.post("/upload?name=a.csv&study=..", data=b"1,2\n").text
