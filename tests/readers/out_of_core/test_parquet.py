"""A folder of parts gives what one file of the same rows does, or names the cause."""

import numpy as np
import pandas as pd
import pytest

from somviz.model import InputError
from somviz.readers.out_of_core.shards import parquet_parts
from somviz.readers.paths import read_whole, sources_of
from somviz.readers.sources import ColumnNames

UUID = "3f2a9c1e-7b4d-4e0a-9c55-0d1e2f3a4b5c"
VALUES = np.random.default_rng(0).normal(size=(300, 3))
PLAIN = pd.DataFrame(VALUES, columns=list("abc")).assign(label=["ash", "elm", "oak"] * 100)
LISTED = PLAIN[["label"]].assign(embedding=list(VALUES))
TABLES = {
    "a row counter": PLAIN.assign(n=range(300)),
    "a named regular index": PLAIN.set_axis(pd.RangeIndex(1000, 1300, name="id")),
    "a column with no value": PLAIN.assign(d=np.nan),
    "rows with no value": PLAIN.assign(**{name: PLAIN[name].where(PLAIN.index % 9 > 0) for name in "abc"}),
    "a number beside a list": LISTED.assign(weight=VALUES[:, 0]),
    "no list in the first part": LISTED.assign(embedding=[None] * 120 + list(VALUES[120:])),
    "empty lists": LISTED.assign(embedding=[[] if n % 5 else row for n, row in enumerate(VALUES.tolist())]),
    "pictures in a struct": LISTED.assign(image=[{"bytes": b"png", "path": "a"}] * 300),
    "a feature with the name of a role": PLAIN.assign(cell=VALUES[:, 0] * 2),
}


def as_parts(table, folder, name="part-{}.parquet"):
    for number, codec in enumerate(["snappy", "zstd", "gzip"]):
        (path := folder / name.format(number)).parent.mkdir(parents=True, exist_ok=True)
        table.iloc[100 * number : 100 * number + 100].to_parquet(path, compression=codec)
    return folder


def read(path):
    with sources_of(path) as sources:
        return read_whole(sources, ColumnNames()).collection


def contents(collection):
    descriptors = {one.name: (one.columns, one.values.tolist()) for one in collection.descriptors}
    return collection.ids.tolist(), descriptors, [(one.classes, one.members.tolist()) for one in collection.labellings]


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_parts_are_read_as_one_file_is(table, tmp_path):
    table.to_parquet(tmp_path / "long.parquet")
    assert contents(read(as_parts(table, tmp_path / "long"))) == contents(read(tmp_path / "long.parquet"))


@pytest.mark.parametrize(
    ("names", "stacked"),
    [
        (f"_SUCCESS part-00000-{UUID}-c000.snappy.parquet part-00001-{UUID}-c001.zstd.parquet", 2),
        ("_metadata part.7.parquet part.10.parquet", 2),
        ("README.md data/train-00000-of-00002.parquet data/train-00001-of-00002.parquet", 2),
        ("train-00000-of-00001.parquet test-00000-of-00001.parquet", 2),
        ("emb_0.parquet emb_5000.parquet", 2),
        ("2023.parquet 2024.parquet", 2),
        ("resnet18.parquet resnet50.parquet", 0),
        ("layer1.parquet layer2.parquet", 0),
        ("pca_64.parquet pca_128.parquet", 0),
        ("pca_64/part-0.parquet pca_128/part-0.parquet", 0),
        ("part-0.parquet part-1.parquet labels.csv", 0),
        ("part-0.parquet part-1.parquet cat.png", 0),
    ],
)
def test_only_files_that_are_counted_are_parts(tmp_path, names, stacked):
    for path in map(tmp_path.joinpath, names.split()):
        path.parent.mkdir(exist_ok=True)
        path.touch()
    assert len(parquet_parts(tmp_path)) == stacked


def test_a_numbered_partition_is_no_feature_and_a_null_one_no_class(tmp_path):
    as_parts(PLAIN, tmp_path, "year=202{}/part-0.parquet")
    (tmp_path / "year=2022").rename(tmp_path / "year=__HIVE_DEFAULT_PARTITION__")
    found = read(tmp_path)
    assert found.descriptors[0].values.tolist() == VALUES.tolist()
    assert [one.classes for one in found.labellings] == [("ash", "elm", "oak"), ("2020", "2021")]


def test_a_partition_that_the_files_hold_too_is_read_once(tmp_path):
    assert [one.name for one in read(as_parts(PLAIN, tmp_path, "label={}/part-0.parquet")).labellings] == ["label"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:500]), r"part-1\.parquet: It is damaged"),
        (lambda path: PLAIN.assign(label=1).to_parquet(path), "differ in a column’s type .* label"),
        (lambda path: PLAIN.drop(columns="b").to_parquet(path), r'part-1\.parquet has the column "b"'),
    ],
)
def test_a_part_that_does_not_fit_is_explained(tmp_path, spoil, cause):
    spoil(as_parts(PLAIN, tmp_path) / "part-1.parquet")
    with pytest.raises(InputError, match=cause):
        read(tmp_path)


OTHER = np.random.default_rng(1).normal(size=(300, 3))


@pytest.mark.parametrize(
    ("name", "second", "shape"),
    [
        ("layer_{}", LISTED.assign(embedding=list(OTHER)), (300, 2)),
        ("emb_{}", LISTED.assign(embedding=list(2 * VALUES + 0.1 * OTHER)), (300, 2)),
        ("emb_{}", LISTED.assign(embedding=list(OTHER)), (600, 1)),
        ("emb_{}", LISTED.assign(embedding=list(OTHER))[:200], (500, 1)),
    ],
    ids=["layers", "rows that agree", "other rows", "fewer rows"],
)
def test_numbered_files_are_stacked_only_if_they_hold_different_objects(tmp_path, name, second, shape):
    for number, table in enumerate([LISTED, second], 1):
        table[["embedding"]].to_parquet(tmp_path / f"{name.format(number)}.parquet")
    found = read(tmp_path)
    assert (len(found.ids), len(found.descriptors)) == shape


def test_numbered_files_with_the_same_ids_are_joined_by_them(tmp_path):
    table = PLAIN.assign(id=[f"o{n}" for n in range(300)])
    table.to_parquet(tmp_path / "emb_1.parquet")
    table.assign(a=-table.a)[:0:-1].to_parquet(tmp_path / "emb_2.parquet")
    first, second = read(tmp_path).descriptors
    np.testing.assert_array_equal(second.values, first.values * [-1, 1, 1])
