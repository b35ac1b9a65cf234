"""Which picture is which object, and of which class."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from somviz.readers import limits
from somviz.readers.pictures.names import match, parts_of
from somviz.readers.sources import PICTURES
from tests.readers.pictures.listed_pictures import (
    FEATURES,
    FLAT,
    KINDS,
    NUMBERED,
    SHUFFLED,
    SORTED,
    N,
    classes,
    pictures,
    shown,
    table,
)

DESCRIBE = {"p.zip": {PICTURES: {"use": "descriptor"}}}


def by_feature(collection):
    """The picture of each row of FEATURES."""
    found = dict(zip(collection.descriptors[0].values[:, 0], shown(collection), strict=True))
    return [found[value] for value in FEATURES.a]


@pytest.mark.parametrize("under", ["", "p/", "data/set 1/", "data\\"])
def test_subfolders_are_classes(files, under):
    collection = files.read({"p.zip": pictures(SORTED, under)})
    assert list(collection.ids) == sorted(SORTED)
    assert classes(files, collection) == {under + name: name[:3] for name in SORTED}
    assert collection.pictures.described


def test_pictures_in_one_folder_have_no_classes_and_a_natural_order(files):
    collection = files.read({"p.zip": pictures(FLAT[::-1], "all/")})
    assert (list(collection.ids), collection.labellings) == (FLAT, ())


def test_loose_pictures(files):
    collection = files.read({"b.JPG": "1", "a.tiff": "2", "l.csv": "file,label\nb.JPG,x\na.tiff,y\n"})
    assert [collection.pictures.files[row].source for row in collection.pictures.rows] == [1, 0]
    assert files.labels(collection) == ["y", "x"]


@pytest.mark.parametrize(
    "halves", [("train", "test"), ("Training", "Validation"), ("seg_train", "seg_test"), ("part1", "part2")]
)
@pytest.mark.parametrize("layout", ["{0}/{1}/{2}", "{1}/{0}/{2}", "{0}/{0}/{1}/{2}"])
def test_a_level_that_only_divides_the_set_comes_last(files, halves, layout):
    names = {layout.format(half, *name.split("/")): (name[:3], half) for half in halves for name in SORTED}
    collection = files.read({"p.zip": pictures(names)})
    assert len(collection.labellings) == 2
    for index in (0, 1):
        assert classes(files, collection, index) == {name: levels[index] for name, levels in names.items()}


def test_a_class_may_be_called_train(files):
    names = [f"{kind}/{view}/{n}.png" for kind in ("bus", "train") for view in ("front", "side") for n in (1, 2)]
    assert files.read({"p.zip": pictures(names)}).labellings[0].classes == ("bus", "train")


def test_pictures_outside_the_class_folders_have_no_class(files):
    assert classes(files, files.read({"p.zip": pictures([*SORTED, "cover.png"])}))["cover.png"] == ""


def test_a_zip_per_class(files):
    collection = files.read({"ash.zip": pictures(FLAT[:2], "ash/"), "elm.zip": pictures(FLAT[:2])})
    assert list(collection.ids) == [f"{kind}/{name}" for kind in ("ash", "elm") for name in FLAT[:2]]
    assert (files.labels(collection), len(collection.labellings)) == (["ash", "ash", "elm", "elm"], 1)


def test_a_zip_per_split(files):
    collection = files.read({"train.zip": pictures(SORTED, "train/"), "test.zip": pictures(SORTED)})
    assert [one.classes for one in collection.labellings] == [("ash", "elm", "oak"), ("test", "train")]


def test_names_that_macos_packed(files):
    packed = files.saved({"cafeXX/1.png": "1", "tea/2.png": "2", "tea/3.png": "3"})
    packed = packed.replace(b"cafeXX", "cafe\u0301".encode())
    collection = files.read({"p.zip": packed, "l.csv": "file,label\ncafé/1.png,x\ntea/2.png,y\ntea/3.png,y\n"})
    assert files.labels(collection) == ["x", "y", "y"]


@pytest.mark.parametrize("inside", [True, False])
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize(
    ("own", "spelling"),
    [
        ("img_{}.png", "img_{}.png"),
        ("img_{}.png", "./images/img_{}.png"),
        ("img_{}.png", "/data/old name/img_{}.png"),
        ("img_{}.png", "C:\\Users\\me\\images\\img_{}.png"),
        ("img_{}.png", "img_{}"),
        ("img_{}.png", "IMG_{}.JPG"),
        ("img {}.png", "https://example.org/img%20{}.png"),
        ("img.{}.png", "img.{}"),
        ("{:05}.png", "{}"),
        ("{}.png", "{:03}"),
        ("1{:02}7.png", "1{:02}7"),
    ],
)
def test_a_labels_file_in_any_spelling(files, own, spelling, header, inside):
    names = [f"images/{own.format(n)}" for n in range(N)]
    labels = {"labels.csv": table(header, image=[spelling.format(n) for n in range(N)], label=KINDS)}
    given = {"p.zip": pictures(names) | labels} if inside else {"p.zip": pictures(names)} | labels
    assert classes(files, files.read(given)) == dict(zip(names, KINDS, strict=True))


@pytest.mark.parametrize("spelling", ["{}", "p/{}", "D:/data/{}"])
@pytest.mark.parametrize("separator", ["/", "\\"])
def test_namesakes_are_told_apart_by_their_folders(files, spelling, separator):
    marks = list("xxyyzz") * 2
    labels = table(file=[spelling.format(name).replace("/", separator) for name in SORTED], label=marks)
    collection = files.read({"p.zip": pictures(SORTED), "l.csv": labels})
    assert classes(files, collection) == dict(zip(SORTED, marks, strict=True))
    assert [one.name for one in collection.labellings] == ["label", "folder"]


@pytest.mark.parametrize(
    ("own", "names", "expected"),
    [
        (["p/cat/1.png", "p/dog/1.png"], ["1.png"], [-1]),
        (["p/1.png", "p/dog/1.png"], ["dog/1.png", "1.png"], [1, 0]),
        (["p/1.png", "p/1.jpg"], ["1", "1.jpg"], [-1, 1]),
        (["p/1.png", "p/01.png"], ["01", "1.png"], [-1, 0]),
        (["p/a.png", "p/A.png"], ["A.png", "a.png"], [1, 0]),
        (["p/cat/1.png", "p/dog/2.png"], ["dog/1.png", "cat/2.png"], [-1, -1]),
        (["p/cat/1.png", "p/dog/2.png"], ["elk/1.png", "fox/2.png"], [-1, -1]),
        (["p/cat/1.png", "p/dog/2.png"], ["dog/1.png", "dog/2.png"], [-1, 1]),
        (["p/cat/1.png", "p/dog/2.png"], ["images/1.png", "images/2.png"], [0, 1]),
        (["flat/1.png", "flat/2.png"], ["cat/1.png", "dog/2.png"], [0, 1]),
        (["dog/1.png", "dog/2.png"], ["cat/1.png", "dog/2.png"], [-1, 1]),
        (["test/1.png"], ["train/1.png"], [-1]),
        (["val2017/images/1.png"], ["train2017/images/1.png"], [-1]),
        (["test/1.png"], ["train/1.png", "test/1.png"], [-1, 0]),
        (["p/test/cat/1.png", "p/test/dog/1.png"], ["train/cat/1.png", "train/dog/1.png"], [-1, -1]),
        (["p/a/cat/1.png", "p/b/cat/2.png"], ["b/cat/1.png", "b/cat/2.png"], [-1, 1]),
        (["p/1.png"], ["", "/", "1.png", "1.png"], [-1, -1, 0, 0]),
    ],
)
def test_a_name_in_doubt_matches_nothing(own, names, expected):
    assert match([parts_of(name) for name in own], names).tolist() == expected


PATHS = st.lists(
    st.tuples(st.sampled_from(["train", "test"]), st.sampled_from(["ash", "elm"]), st.sampled_from(NUMBERED[:3])),
    min_size=1,
    unique=True,
)


@settings(derandomize=True, deadline=None)
@given(PATHS, PATHS, st.sampled_from(["", "C:/data/"]))
def test_a_path_never_matches_another_split_and_always_its_own_picture(own, named, prefix):
    places = match([("p", *path) for path in own], [prefix + "/".join(path) for path in named])
    for path, place in zip(named, places, strict=True):
        if path in own:
            assert own[place] == path
        elif place >= 0:
            assert own[place][::2] == path[::2]


@pytest.mark.parametrize(
    ("own", "labels", "words"),
    [
        (FLAT, "\n".join(KINDS), ["no ids", '"img_0.png"']),
        (SORTED, "file,label\n0.png,x\n1.png,y\n", ['"0.png" could be any of', '"elm/0.png"']),
        (FLAT, table(file=NUMBERED, label=KINDS), ["0 of the 12"]),
        (FLAT, "file,label\nimg_0.png,x\nimg_1.png,y\n", ["2 of the 12"]),
        (FLAT, table(file=[*FLAT[1:], FLAT[1]], label=KINDS), ['"img_1.png" is repeated']),
        (FLAT, table(file=FLAT[:4] * 3, label=KINDS), ["4 of the 12"]),
        (FLAT[:4], table(file=FLAT[:4] * 3, label=KINDS), ["is repeated"]),
        (NUMBERED, table(id=range(1, N + 1), label=KINDS), ["off by one"]),
        (NUMBERED[1:], pd.DataFrame({"label": KINDS}).to_csv(), ["off by one"]),
        ([*NUMBERED[:-1], "77.png"], pd.DataFrame({"label": KINDS}).to_csv(), ["only row numbers"]),
        (
            [f"{kind}/{n}.png" for n, kind in enumerate(KINDS)],
            pd.DataFrame({"label": sorted(KINDS)}).to_csv(),
            ["do not line up", '"1" is labelled "ash"', '"elm"'],
        ),
    ],
)
@pytest.mark.parametrize("inside", [True, False])
def test_doubtful_joins_are_refused(files, own, labels, words, inside):
    given = {"p.zip": pictures(own) | {"labels.csv": labels}}
    message = files.refusal(given if inside else {"p.zip": pictures(own), "labels.csv": labels})
    assert [word for word in words if word not in message] == []


@pytest.mark.parametrize("frame", ["```csv\n{}```\n", "sep=,\n{}"])
@pytest.mark.parametrize("more", [{}, {"site": "by the river, north"}])
def test_a_line_above_a_table_of_words_is_no_row(files, frame, more):
    collection = files.read({"p.zip": pictures(FLAT), "l.csv": frame.format(table(file=FLAT, label=KINDS, **more))})
    assert files.labels(collection) == KINDS


def test_what_one_side_lacks_is_listed(files):
    reading = files.reading({"p.zip": pictures(FLAT), "l.csv": table(file=[*FLAT[1:], "gone.png"], label=KINDS)})
    assert classes(files, reading.collection) == dict(zip(FLAT[1:], KINDS, strict=False))
    assert reading.left_out == ["img_0.png", "gone.png"]


def test_an_odd_spelling_among_exact_ones_raises_a_doubt(files):
    reading = files.reading({"p.zip": pictures(FLAT), "l.csv": table(file=["IMG_0.jpg", *FLAT[1:]], label=KINDS)})
    assert '"IMG_0.jpg" was taken for "img_0.png"' in reading.tables[0].warnings[0]


def test_labels_are_checked_against_the_folders(files):
    same = files.read({"p.zip": pictures(SORTED), "l.csv": table(file=SORTED, label=KINDS)})
    assert [one.name for one in same.labellings] == ["label"]
    reading = files.reading({"p.zip": pictures(SORTED), "l.csv": table(file=SORTED, label=["oak", *KINDS[1:]])})
    assert "differ for 1 object" in reading.tables[0].warnings[0]
    assert classes(files, reading.collection)["ash/0.png"] == "oak"


@pytest.mark.parametrize(
    "columns",
    [
        {"level": [0, 1, 2] * 4},
        {"width": range(600, 600 + N), "height": 480, "class": [0, 1, 2] * 4},
        {"zero": [1, 0, 0] * 4, "one": [0, 1, 0] * 4, "two": [0, 0, 1] * 4},
    ],
)
def test_numbered_classes_beside_file_names_are_no_descriptor(files, columns):
    collection = files.read({"p.zip": pictures(FLAT), "train.csv": table(image=FLAT, **columns)})
    assert (collection.pictures.described, collection.descriptors) == (True, ())
    labelling = collection.labellings[0]
    assert sorted(labelling.members_of(n).tolist() for n in range(3)) == [list(range(n, N, 3)) for n in range(3)]


@pytest.mark.parametrize("corrections", [None, DESCRIBE])
@pytest.mark.parametrize(
    "tables",
    [
        {"f.csv": table(id=range(N), **FEATURES)},
        {"f.csv": table(**FEATURES, path=NUMBERED)},
        {"f.csv": FEATURES.to_csv()},
        {"f.csv": table(id=SHUFFLED, file=NUMBERED, **FEATURES)},
        {"f.csv": table(id=SHUFFLED, photo=range(N), **FEATURES)},
        {"f.csv": table(id=SHUFFLED, **FEATURES), "l.csv": table(id=SHUFFLED, file=NUMBERED, label=KINDS)},
        {"f.csv": table(url=[f"http://example.org/x{n}.jpg" for n in SHUFFLED], file=NUMBERED, **FEATURES)},
        {"f.npy": FEATURES.to_numpy()[SHUFFLED], "names.txt": table(False, file=NUMBERED)},
    ],
)
@pytest.mark.parametrize("inside", [True, False])
def test_pictures_are_attached_to_descriptors_from_elsewhere(files, tables, corrections, inside):
    given = {"p.zip": pictures(NUMBERED) | tables} if inside else {"p.zip": pictures(NUMBERED)} | tables
    collection = files.read(given, corrections=corrections)
    assert by_feature(collection) == NUMBERED
    assert collection.pictures.described == bool(corrections)
    assert [descriptor.values.shape for descriptor in collection.descriptors] == [(N, 2)]


def test_the_picture_column_holds_under_a_named_id_and_can_be_corrected(files):
    given = {"p.zip": pictures(NUMBERED), "f.csv": table(n=range(N), file=NUMBERED, mask=NUMBERED[::-1], **FEATURES)}
    assert by_feature(files.read(given, id="n")) == NUMBERED
    assert by_feature(files.read(given, id="n", corrections={"f.csv": {"": {"files": "mask"}}})) == NUMBERED[::-1]


def test_objects_may_lack_a_thumbnail_or_share_one(files):
    names = [FLAT[0], FLAT[1], "", "gone.png"] * 3
    collection = files.read({"f.csv": table(file=names, **FEATURES), "p.zip": pictures(FLAT)})
    assert by_feature(collection) == [FLAT[0], FLAT[1], None, None] * 3
    assert collection.labellings == ()


def test_thumbnails_bring_their_folders_as_classes(files):
    collection = files.read({"f.csv": table(file=SORTED, **FEATURES), "p.zip": pictures(SORTED[1:])})
    assert classes(files, collection) == {None: ""} | {name: name[:3] for name in SORTED[1:]}


@pytest.mark.parametrize(
    ("features", "own"),
    [
        (FEATURES.to_numpy(), [f"{n + 1}.png" for n in range(N)]),
        (FEATURES.to_csv(), [f"{n + 1}.png" for n in range(N)]),
        (FEATURES.to_csv(), ["0.png", "5.png", "340.png"]),
        (table(id=[f"s{n}" for n in range(N)], **FEATURES), FLAT),
    ],
)
def test_thumbnails_are_never_attached_by_position(files, features, own):
    reading = files.reading({"f": features, "p.zip": pictures(own)})
    assert (len(reading.collection.ids), reading.collection.pictures) == (N, None)
    assert "left out" in reading.tables[0].warnings[0]


def test_pictures_in_an_inner_zip_or_past_the_limit_are_refused(files, monkeypatch):
    assert "inside another" in files.refusal({"p.zip": {"q.zip": pictures(FLAT)}})
    monkeypatch.setattr(limits, "PICTURES", N - 1)
    assert "limit of 11 pictures" in files.refusal({"p.zip": pictures(FLAT)})


@pytest.mark.parametrize("header", ["file", "image_id"])
def test_pictures_match_by_folder_and_name_together(files, header):
    paths = [f"{half}/{name}" for half in ("train", "test") for name in SORTED]
    rows = pd.DataFrame([path.split("/") for path in paths], columns=["split", "tree", header])
    labels = rows.assign(label=list("xy") * N)[::-1].to_csv(index=False)
    collection = files.read({"p.zip": pictures(paths), "l.csv": labels})
    assert classes(files, collection) == dict(zip(paths, list("xy") * N, strict=True))


def test_a_name_of_several_pictures_is_reported_as_that(files):
    own = [*FLAT[1:], "a/img_0.png", "b/img_0.png"]
    reading = files.reading({"p.zip": pictures(own), "l.csv": table(file=FLAT, label=KINDS)})
    assert '"img_0.png" could be any of "a/img_0.png", "b/img_0.png"' in reading.tables[0].warnings[0]
