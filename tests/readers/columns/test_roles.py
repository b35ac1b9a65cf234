from collections import Counter

import numpy as np
import pandas as pd
import pytest

FEATURES = pd.DataFrame(np.random.default_rng(0).random((20, 2)), columns=["a", "b"])
DIGITS = [1, 2] * 10
THREE = "1.5,2\n3,4.5\n5,6\n"


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("id", range(100, 120), "id"),
        ("SampleID", range(100, 120), "id"),
        ("index", range(20), "id"),
        ("photo", [f"{n}.png" for n in range(20)], "id"),
        ("t", range(1, 21), "id"),
        ("Class", DIGITS, "label"),
        ("target", [1.0, 2.0] * 10, "label"),
        ("patient_id", DIGITS, "label"),
        ("colour", ["red", "blue"] * 10, "label"),
        ("target", np.linspace(0, 1, 20), "label"),
        ("batch", np.linspace(0, 1, 20), "ignored"),
        ("visit", ["2024-01-05", "2024-02-05"] * 10, "annotation"),
        ("remark", [f"seen on day {n % 18} by the gate" for n in range(20)], "annotation"),
        ("species", [f"great white shark {n % 12}" for n in range(20)], "label"),
        ("video", [0, 0, 0, 2] * 5, "feature"),
        ("unused", [np.nan] * 20, "ignored"),
        ("holes", DIGITS, "feature"),
        ("key", DIGITS, "feature"),
        ("NO", np.linspace(0, 1, 20), "feature"),
        ("class_1", np.linspace(0, 1, 20), "feature"),
    ],
)
def test_the_header_and_the_values_give_the_role(files, name, cells, role):
    reading = files.reading({"t.csv": pd.DataFrame({name: cells}).join(FEATURES).to_csv(index=False)})
    assert reading.tables[0].preview[0].role == role
    assert reading.collection.descriptors[0].columns == (name,) * (role == "feature") + ("a", "b")
    assert role == "feature" or any(name in note for note in reading.collection.notes)


def test_a_row_counter_among_the_features_is_ignored(files):
    content = FEATURES.assign(frame=range(20))[["a", "frame", "b"]].to_csv(index=False)
    assert files.read({"t.csv": content}).descriptors[0].columns == ("a", "b")


def test_y_beside_x_is_a_coordinate(files):
    assert files.values(files.read({"t.csv": "x,y\n1,2\n3,2\n"})) == {"t": [[1, 2], [3, 2]]}


def test_whole_numbers_with_no_header_are_features_with_a_doubt(files):
    content = FEATURES.assign(c=DIGITS).to_csv(index=False, header=False)
    reading = files.reading({"t.csv": content})
    assert reading.collection.descriptors[0].values[:, 2].tolist() == DIGITS
    assert "Column 3" in reading.tables[0].warnings[0]
    assert files.labels(files.read({"t.csv": content}, label="3")) == list(map(str, DIGITS))


def test_named_columns_take_their_roles(files):
    content = "n,a,site,q\n7,1.5,x,01\n9,2.5,x,1\n"
    collection = files.read({"t.csv": content}, label="Q", id="n")
    assert (list(collection.ids), files.labels(collection)) == (["7", "9"], ["01", "1"])
    assert files.values(collection) == {"t": [[1.5], [2.5]]}
    assert '"site"' in files.refusal({"t.csv": content}, label="place")


@pytest.mark.parametrize("given_as_labels", [False, True])
@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("cat\ndog\ncat\n", ["cat", "dog", "cat"]),
        ("label\ncat\ndog\ncat\n", ["cat", "dog", "cat"]),
        ("animal\ncat\ndog\ncat\n", ["cat", "dog", "cat"]),
        ("0\ncat\ndog\ncat\n", ["cat", "dog", "cat"]),
        ("ant\nbee\ncow\n", ["ant", "bee", "cow"]),
        ("animal\n3\n1\n3\n", ["3", "1", "3"]),
        ("3.000000e+00\n1.000000e+01\n3.000000e+00\n", ["3", "10", "3"]),
        ("3,1,3\n", ["3", "1", "3"]),
        ("01\n1\n01\n", ["01", "1", "01"]),
        ("NA\nNone\nx\n", ["NA", "None", "x"]),
        ("1\nNA\n1\n", ["1", "", "1"]),
        ("cat\n\ncat\n", ["cat", "", "cat"]),
        ('cat\ncat\n""\n', ["cat", "cat", ""]),
        ("red fox\nred deer\nred fox\n", ["red fox", "red deer", "red fox"]),
        ("red fox\ngrey seal\nwild boar\n", ["red fox", "grey seal", "wild boar"]),
        ("red fox\nred\xa0fox\nowl\n", ["red fox", "red fox", "owl"]),
        ("type 1\ntype 2\ntype 1\n", ["type 1", "type 2", "type 1"]),
        ("sky;sea\nsea\nsand; sky\n", ["sea+sky", "sea", "sand+sky"]),
        ("sky;sea\nsand;sky\nsea;sand\n", ["sea+sky", "sand+sky", "sand+sea"]),
        ("1,2\n2\n3,1,2\n", ["1+2", "2", "1+2+3"]),
        ("tags\n\"['a', 'b']\"\n['b']\n[]\n", ["a+b", "b", ""]),
        ('label\n"Paris, Texas"\n"Paris, France"\nRome\n', ["Paris, Texas", "Paris, France", "Rome"]),
        ("sky,sea\n1,0\n1,1\n0,0\n", ["sky", "sea+sky", ""]),
        (",0\n0,5\n1,6\n2,5\n", ["5", "6", "5"]),
        ("a.png 5\nb.png 6\nc.png 5\n", ["5", "6", "5"]),
        ("<a href=x>y</a>\n=1+1\n=1+1\n", ["<a href=x>y</a>", "=1+1", "=1+1"]),
        ("(all)\nx\nx\n", ["(all) (2)", "x", "x"]),
    ],
)
def test_label_files(files, content, expected, given_as_labels):
    collection = files.read({"t.csv": THREE, "labels.txt": content}, labels="labels.txt" * given_as_labels)
    assert files.labels(collection) == expected
    assert (len(collection.descriptors), len(collection.labellings)) == (1, 1)


def test_a_column_of_few_whole_numbers_is_labels_under_any_name(files):
    collection = files.read({"t.csv": FEATURES.to_csv(index=False), "which.txt": "1\n2\n" * 10})
    assert (collection.labellings[0].name, files.labels(collection)) == ("which", list(map(str, DIGITS)))


def test_classes_are_in_natural_order(files):
    content = "a,label\n" + "".join(f"0.5,{name}\n" for name in ["b10", "10", "B2", "2", "-1", "a"])
    assert files.read({"t.csv": content}).labellings[0].classes == ("-1", "2", "10", "a", "B2", "b10")


def test_300_classes_of_one_object(files):
    labelling = files.read({"t.csv": "a,label\n" + "".join(f"0.5,{n}\n" for n in range(300))}).labellings[0]
    assert labelling.classes == tuple(map(str, range(300)))
    assert labelling.members.tolist() == list(range(300))


def test_a_word_among_numbered_classes_is_a_class(files):
    assert files.labels(files.read({"t.csv": THREE, "labels.txt": "1\n2\nother\n"})) == ["1", "2", "other"]


def test_no_labels_and_one_class(files):
    assert files.read({"t.csv": THREE}).labellings == ()
    assert files.read({"t.csv": "1,x\n2.5,x\n"}).labellings[0].classes == ("x",)


def test_several_labellings(files):
    collection = files.read({"t.csv": "site,a,label_sky,label_sea,class\nn,.5,1,1,u\nn,.7,0,1,v\n"})
    assert [(one.name, one.overlapping) for one in collection.labellings] == [
        ("class", False),
        ("t", True),
        ("site", False),
    ]
    assert files.labels(collection, 1) == ["label_sea+label_sky", "label_sea"]


def test_classes_spelled_nearly_alike_raise_a_doubt(files):
    assert '"Cat", "cat"' in files.reading({"t.csv": "a,label\n1,cat\n2,Cat\n"}).tables[0].warnings[0]


def test_labels_alone_are_refused(files):
    assert "no features in labels.txt" in files.refusal({"labels.txt": "a\nb\na\n"})


def test_correcting_the_labels_keeps_the_doubt_about_the_id(files):
    content = (
        pd.DataFrame({"n": np.arange(20) * 7 + 100}).join(FEATURES).assign(c=DIGITS).to_csv(index=False, header=False)
    )
    (doubt,) = files.reading({"t": content}, corrections={"t": {"": {"labels": ["column 4"]}}}).tables[0].warnings
    assert "Column 1" in doubt


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({"ash": 30, "ASH": 1, "ash.": 2, "\uff41sh": 1, "red oak": 9, "red  oak": 1}, {"ash": 34, "red oak": 10}),
        ({"AB+": 60, "AB-": 1}, None),
        ({"a": 40, "A": 30, "q": 40, "Q": 1}, None),
        ({"1.5": 40, "15": 1, "x": 1}, None),
    ],
)
def test_only_a_rare_spelling_joins_its_class(files, counts, expected):
    tables = {"t.csv": "p,label\n" + "".join(f"0.5,{name}\n" * count for name, count in counts.items())}
    for corrections, sizes in ((None, expected or counts), ({"t.csv": {"": {"spellings:label": "keep"}}}, counts)):
        assert Counter(files.labels(files.read(tables, corrections=corrections))) == sizes


def test_one_hot_labels_are_plain_classes(files):
    found = files.read({"x.npy": FEATURES.to_numpy(), "y.npy": np.eye(3)[DIGITS]})
    assert (files.labels(found), found.labellings[0].overlapping) == (list(map(str, DIGITS)), False)


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("bundled", [False, True])
def test_a_list_of_class_names_names_the_classes(files, first, bundled):
    arrays = {"x": FEATURES.to_numpy(), "y": np.array(DIGITS) - 1 + first, "target_names": np.array(["oak", "elm"])}
    loose = {f"{name}.npy": array for name, array in arrays.items()}
    found = files.read({"d.npz": lambda file: np.savez(file, **arrays)} if bundled else loose)
    assert files.labels(found) == ["oak", "elm"] * 10


def test_one_click_makes_features_of_categories_that_weigh_as_one_column_each(files):
    table = FEATURES.assign(sex=["f", "m"] * 10, smoker=["no", "yes", "once", ""] * 5, label=list("uv") * 10)
    tables = {"t.csv": pd.concat([table] * 2).to_csv(index=False)}
    (switch,) = files.reading(tables).tables[0].switches
    found = files.read(tables, corrections={"t.csv": {"": {switch.key: switch.answer}}})
    (descriptor,) = found.descriptors
    assert descriptor.columns == ("a", "b", "sex=f", "sex=m", "smoker=no", "smoker=once", "smoker=yes")
    np.testing.assert_array_equal(descriptor.values[2:4, 2:], [[1, 0, 0, 1, 0], [0, 1, np.nan, np.nan, np.nan]])
    np.testing.assert_allclose(np.add.reduceat(descriptor.weights**2, [0, 1, 2, 4]), 1)
    assert [one.name for one in found.labellings] == ["label"]


@pytest.mark.parametrize(("odd", "overlapping"), [("ash&nbsp;", False), ("ash;elm", True)])
def test_a_semicolon_makes_lists_only_between_names(files, odd, overlapping):
    rows = "".join(f"{n / 7},{label}\n" for n, label in enumerate([odd, *["ash", "elm"] * 6]))
    assert files.read({"t.csv": "height,label\n" + rows}).labellings[0].overlapping == overlapping
