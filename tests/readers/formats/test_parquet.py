"""Parquet and Arrow files as the model hubs and pandas write them."""

import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest
from PIL import Image

from somviz.readers.paths import read_whole, sources_of
from somviz.readers.sources import ColumnNames, Source
from somviz.study.pictures.files import PictureFiles

X, Z = np.random.default_rng(0).random((2, 12, 3))
CODES, KINDS = [0, 1, -1] * 4, ["oak", "elm", ""] * 4


def png(shade):
    Image.new("L", (4, 4), shade).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def hub_table(**columns):
    features = {"tree": {"_type": "ClassLabel", "names": ["oak", "elm"]}, "more": {"feature": {"names": ["a", "b"]}}}
    table = pa.table({"tree": CODES, "clip": X.tolist(), "dino": Z.tolist()} | columns)
    return table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})


def write_stream(table, file):
    with pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table, 5)


WRITERS = {
    "t.parquet": pyarrow.parquet.write_table,
    "t.feather": pyarrow.feather.write_feather,
    "t.arrow": write_stream,
}


@pytest.mark.parametrize("name", WRITERS)
def test_vectors_and_class_names(files, name):
    collection = files.read({name: lambda file: WRITERS[name](hub_table(more=[[0, 1], [1], []] * 4), file)})
    assert files.values(collection) == {"clip": X.tolist(), "dino": Z.tolist()}
    labels = {one.name: files.labels(collection, index) for index, one in enumerate(collection.labellings)}
    assert labels == {"tree": KINDS, "more": ["a+b", "b", ""] * 4}


def test_pictures_in_a_folder_of_parts(files, tmp_path):
    for part, name in enumerate(["test-00000-of-00001", "train-00000-of-00002", "train-00001-of-00002"]):
        cells = [{"bytes": png(4 * part + row), "path": f"{row}.png"} for row in range(4)]
        table = hub_table().slice(4 * part, 4).append_column("image", pa.array(cells))
        pyarrow.parquet.write_table(table, tmp_path / f"{name}.parquet")
    with sources_of(tmp_path) as sources, PictureFiles(sources) as stored:
        collection = read_whole(sources, ColumnNames()).collection
        shown = [stored.read(collection.pictures.files[row]) for row in collection.pictures.rows]
    rows = [X.tolist().index(row) for row in files.values(collection)["clip"]]
    assert (sorted(rows), shown) == (list(range(12)), list(map(png, rows)))


def test_class_names_in_a_folder_of_parts(files, tmp_path):
    for part in (0, 1):
        pyarrow.parquet.write_table(hub_table().slice(6 * part, 6), tmp_path / f"train-0000{part}-of-00002.parquet")
    with sources_of(tmp_path) as sources:
        assert files.labels(read_whole(sources, ColumnNames()).collection) == KINDS


@pytest.mark.parametrize("name", [*WRITERS, "t.zip"])
@pytest.mark.parametrize("path", [None, "same.png", "{}.png", "bare"])
def test_each_row_keeps_its_picture(files, name, path):
    shades = np.random.default_rng(0).permutation(12).tolist()
    cells = [png(s) if path == "bare" else {"bytes": png(s), "path": path and path.format(s)} for s in shades]
    table = hub_table(image=[*cells[:-1], None])
    content = files.saved(lambda file: WRITERS.get(name, write_stream)(table, file))
    pictures = files.read({name: content if name in WRITERS else {"data/t.arrow": content}}).pictures
    with PictureFiles([Source(files.folder / "0", name)]) as stored:
        assert [stored.read(pictures.files[row]) for row in pictures.rows[:-1]] == list(map(png, shades[:-1]))
    assert pictures.rows[-1] == -1


@pytest.mark.parametrize("save", [pd.DataFrame.to_parquet, pd.DataFrame.to_feather])
@pytest.mark.parametrize(
    ("index", "first_id"),
    [
        (pd.MultiIndex.from_product([range(3), range(4)]), "(0, 0)"),
        (pd.MultiIndex.from_product([range(3), range(4)], names=["plant", "leaf"]), "(0, 0)"),
        (pd.MultiIndex.from_arrays([[7, 8] * 6, list("abcdefghijkl")], names=["plant", "leaf"]), "a"),
        (pd.Index([*range(7), *range(5)]), "1"),
    ],
)
def test_an_index_is_never_a_feature(files, save, index, first_id):
    collection = files.read({"t": lambda file: save(pd.DataFrame(X, index).add_prefix("f"), file)})
    assert (files.values(collection), collection.ids[0]) == ({"t": X.tolist()}, first_id)
