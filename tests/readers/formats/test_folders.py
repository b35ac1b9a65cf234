"""Folders on disk, which unlike zips have links, times and unreadable files."""

import os

import pytest

from somviz.model import InputError
from somviz.readers.paths import read_whole, sources_of
from somviz.readers.sources import ColumnNames
from tests.readers.pictures.listed_pictures import (
    FLAT,
    SORTED,
    classes,
    pictures,
    table,
)


def written(folder, content):
    for name, text in content.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def read_paths(*paths):
    with sources_of(paths) as sources:
        return read_whole(sources, ColumnNames()).collection


def test_a_folder_reads_as_its_zip_does(files, tmp_path):
    content = pictures(SORTED) | {"marks.csv": table(file=SORTED, label=list("xy") * 6), ".git/a.png": "x"}
    zipped = files.read({"p.zip": content})
    found = read_paths(written(tmp_path / "p", content | {"out/study.json": "{}", "out/units.csv": "1,2\n"}))
    assert (list(found.ids), classes(files, found)) == (list(zipped.ids), classes(files, zipped))


def test_a_changed_picture_gets_another_stamp(tmp_path):
    before = read_paths(written(tmp_path, pictures(FLAT))).pictures.files
    after = read_paths(written(tmp_path, {FLAT[3]: "another picture"})).pictures.files
    assert [old.member for old, new in zip(before, after, strict=True) if old != new] == [FLAT[3]]


def test_links_are_followed_once_and_never_upwards(tmp_path):
    written(tmp_path, pictures(["p/ash/1.png", "elsewhere/2.png", "private/3.png"]))
    links = {"elm": "elsewhere", "best": "p/ash", "ash/loop": "p", "up": ".", "ash/4.png": "private/3.png"}
    for name, target in (links | {"ash/broken.png": "gone"}).items():
        (tmp_path / "p" / name).symlink_to(tmp_path / target)
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "p" / "pipe")
    assert list(read_paths(tmp_path / "p").ids) == ["ash/1.png", "ash/4.png", "ash/broken.png", "elm/2.png"]


def test_a_folder_that_cannot_be_read_gets_a_message(tmp_path):
    with pytest.raises(InputError, match="no tables and no pictures"):
        read_paths(tmp_path)
    (written(tmp_path, pictures(FLAT)) / "labels.csv").symlink_to("gone")
    with pytest.raises(InputError, match=r"labels\.csv: It cannot be read"):
        read_paths(tmp_path)


def test_two_folders_whose_pictures_agree_in_name_size_and_time_are_told_apart(tmp_path):
    for name in ("cats", "dogs"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "1.tif").write_bytes(name.encode())
        os.utime(tmp_path / name / "1.tif", (0, 0))
    with sources_of([tmp_path / "cats", tmp_path / "dogs"]) as sources:
        assert len({file.stamp for file in read_whole(sources, ColumnNames()).collection.pictures.files}) == 2
