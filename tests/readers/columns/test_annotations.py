"""Columns about the objects are kept, and do not compete."""

import numpy as np
import pandas as pd
import pytest

N = 30
RNG = np.random.default_rng(0)
IDS = pd.Index([f"o{n}" for n in range(N)], name="id")
VECTORS = pd.DataFrame(RNG.normal(size=(N, 4)), IDS).add_prefix("dim_")
KINDS = ["ash", "elm", "oak"] * 10
SIZES = RNG.integers(100, 9000, N).astype(float)
SENTENCES = [f"a tree of {n} rings by the {'river' if n % 2 else 'road'}" for n in range(N)]
FILES = [f"{kind}/{n}.png" for n, kind in enumerate(KINDS)]


def about(**columns):
    return pd.DataFrame(columns, IDS)


def annotations(collection):
    return {one.name: (one.kind, list(one.values)) for one in collection.annotations}


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("meta.csv", about(label=KINDS, size=SIZES, depth=SIZES / 7)),
        ("trees.csv", about(label=KINDS, size=SIZES, remark=SENTENCES)),
        ("trees.csv", about(label=KINDS, size=SIZES, soil=["clay", "sand"] * 15)),
    ],
    ids=["by name", "by free text", "by more words than numbers"],
)
def test_a_table_about_the_objects_does_not_compete(files, name, table):
    tables = {name: table[::-1].to_csv(), "v.csv": VECTORS.to_csv()}
    reading = files.reading(tables)
    found = reading.collection
    assert (list(files.values(found)), files.labels(found)) == (["v"], KINDS)
    assert annotations(found)["size"] == ("number", list(SIZES))
    switch = reading.tables[0].switches[0]
    assert len(files.read(tables, corrections={name: {"": {switch.key: switch.answer}}}).descriptors) == 2
    assert "size" in files.read({name: tables[name]}).descriptors[0].columns


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("clinical.csv", about(label=KINDS, sex=["f", "m"] * 15, age=SIZES, bmi=SIZES / 7, pulse=SIZES % 90)),
        ("one.csv", about(label=KINDS, size=SIZES)),
        ("meta.csv", VECTORS.assign(remark=SENTENCES)),
    ],
)
def test_measurements_beside_words_stay_a_descriptor(files, name, table):
    assert len(files.read({name: table.to_csv(), "v.csv": VECTORS.to_csv()}).descriptors) == 2


def test_objects_that_the_annotations_lack_are_kept(files):
    found = files.read(
        {"v.csv": VECTORS.to_csv(), "meta.csv": about(label=KINDS, size=SIZES, note=SENTENCES)[2:].to_csv()}
    )
    assert (list(found.ids), files.labels(found)) == (list(IDS), ["", "", *KINDS[2:]])
    assert annotations(found)["note"] == ("text", [None, None, *SENTENCES[2:]])
    np.testing.assert_array_equal(annotations(found)["size"][1], [np.nan, np.nan, *SIZES[2:]])


def test_a_column_that_every_table_repeats_is_one_annotation_and_an_ignored_one_is_none(files):
    table = VECTORS.assign(note=SENTENCES, owner=[f"N{n}" for n in range(N)])
    tables = {"a.csv": table.to_csv(), "b.csv": table[::-1].to_csv()}
    assert list(annotations(files.read(tables))) == ["note", "owner"]
    assert list(annotations(files.read(tables, corrections={"a.csv": {"": {"ignored": ["owner"]}}}))) == ["note"]


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d"])
def test_dates_are_kept_in_iso_form(files, form):
    days = pd.to_datetime(["2024-03-04", "2024-11-25", "2023-01-02"] * 10)
    found = files.read({"t.csv": VECTORS.assign(seen=days.strftime(form)).to_csv()})
    assert (annotations(found), found.labellings) == ({"seen": ("date", list(days.strftime("%Y-%m-%d")))}, ())


def test_dates_that_could_be_either_way_round_stay_as_written(files):
    days = ["03/04/2024", "05/04/2024"] * 15
    found = files.read({"t.csv": VECTORS.assign(seen=days).to_csv()})
    assert (annotations(found), found.labellings) == ({"seen": ("category", days)}, ())


def test_numbers_beside_vectors_are_annotations(files):
    found = files.read({"t.parquet": about(clip=list(VECTORS.to_numpy()), width=SIZES).to_parquet})
    assert (files.values(found), list(annotations(found))) == ({"clip": VECTORS.to_numpy().tolist()}, ["width"])


def test_numbers_beside_captions_leave_the_pictures_described(files):
    table = pd.DataFrame({"file": FILES, "caption": SENTENCES, "likes": SIZES, "exposure": SIZES / 7})
    found = files.read({"p.zip": dict.fromkeys(FILES, "x"), "photos.csv": table.to_csv(index=False)})
    assert (found.pictures.described, list(files.values(found))) == (True, ["caption"])
    assert list(annotations(found)) == ["caption", "likes", "exposure"]


@pytest.mark.parametrize("header", ["Title", "Comment", "annotation", None])
@pytest.mark.parametrize("given_as_labels", [False, True])
def test_sentences_do_not_displace_the_folders(files, header, given_as_labels):
    sentences = [SENTENCES[0], "tall; very old and bent", *SENTENCES[:-2]]
    table = pd.DataFrame({"file": FILES, header: sentences}).to_csv(index=False, header=bool(header))
    found = files.read({"p.zip": dict.fromkeys(FILES, "x"), "t.csv": table}, labels="t.csv" * given_as_labels)
    assert [one.classes for one in found.labellings] == [("ash", "elm", "oak")]
    assert dict(zip(found.ids, found.annotations[0].values, strict=True)) == dict(zip(FILES, sentences, strict=True))


def test_a_file_of_sentences_is_one_annotation(files):
    lines = [
        " ".join(["A tree, and", *["an old one"] * (n % 5), f"of {n % 27} rings"]).replace(",", "," * (n % 3 == 0))
        for n in range(N)
    ]
    lines[-1] = lines[0]
    found = files.read({"v.npy": VECTORS.to_numpy(), "about.txt": "\n".join(lines)})
    assert (annotations(found), found.labellings) == ({"about": ("text", lines)}, ())


@pytest.mark.parametrize(("name", "words"), [("shape", {"notes": SENTENCES}), ("mutual_info", {}), ("colour_info", {})])
def test_measurements_stay_a_descriptor(files, name, words):
    measured = VECTORS.set_axis(["area", "girth", "extent", "solidity"], axis=1).assign(**words)
    collection = files.read({"v.csv": VECTORS.to_csv(), f"{name}.csv": measured.to_csv()})
    assert [one.name for one in collection.descriptors] == ["v", name]


def test_fractions_that_are_set_aside_by_a_guess_are_pointed_out(files):
    few = about(area=SIZES / 7, girth=SIZES / 11)
    for tables, key, answer in (
        ({"v.csv": VECTORS.to_csv(), "t.csv": few.assign(notes=SENTENCES).to_csv()}, "use", "descriptor"),
        ({"t.csv": few.assign(v=VECTORS.to_numpy().tolist()).to_csv()}, "annotations", []),
    ):
        collection = files.read(tables)
        assert any("do not compete" in note for note in set(collection.notes) - set(collection.details))
        assert len(files.read(tables, corrections={"t.csv": {"": {key: answer}}}).descriptors) == 2


def test_counts_of_persons_and_days_of_the_year_are_features(files):
    rng = np.random.default_rng(1)
    counts = pd.DataFrame(rng.poisson(3, (300, 3)), columns=["person", "car", "mouse"])
    table = counts.assign(flowering_date=rng.integers(100, 160, 300), label=KINDS * 10)
    collection = files.read({"t.csv": table.to_csv(index=False)})
    assert (collection.descriptors[0].columns, collection.groups) == (tuple(table.columns[:4]), None)
