import numpy as np
import pandas as pd
import pytest

N = 24
KINDS = ["cat", "fox", "owl"] * 8
PLACES = ["by the river", "on a roof", "in deep snow", "at night"] * 6
NEUTRAL = [f"seen {place}, day {n}" for n, place in enumerate(PLACES)]
TELLING = [f"A {kind.title()} {text}" for kind, text in zip(KINDS, NEUTRAL, strict=True)]
FILES = [f"{n}.png" for n in range(N)]
VALUES = np.arange(N) + 0.5


def table(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def worded(collection):
    return {one.name: one for one in collection.descriptors if one.texts is not None}


@pytest.mark.parametrize("name", ["caption", "Description", "alt_text"])
@pytest.mark.parametrize("others", [{}, {"label": KINDS}, {"a": VALUES, "label": KINDS}])
def test_captions_become_a_descriptor(files, name, others):
    collection = files.read({"t.csv": table(**{name: NEUTRAL}, **others)})
    found = worded(collection)[name]
    assert (list(found.texts), found.saw_labels, found.scaling) == (NEUTRAL, (), "unit")
    assert [one.name for one in collection.labellings] == ["label"] * bool(others)
    similarity = found.values @ found.values.T - np.eye(N)
    assert [PLACES[row] for row in similarity.argmax(axis=1)] == PLACES


def test_captions_follow_the_join(files):
    captions = pd.DataFrame({"file": FILES, "caption": NEUTRAL})[:0:-1].to_csv(index=False)
    for first in ({"a.csv": table(file=FILES, a=VALUES)}, {"p.zip": dict.fromkeys(FILES, "x")}):
        collection = files.read(first | {"c.csv": captions})
        assert (list(collection.ids), list(worded(collection)["caption"].texts)) == (FILES[1:], NEUTRAL[1:])
    assert collection.pictures.described


def test_captions_that_every_table_repeats_are_one_descriptor(files):
    tables = {f"{name}.csv": table(id=FILES, caption=NEUTRAL, x=VALUES) for name in "ab"}
    assert list(worded(files.read(tables))) == ["caption"]


def test_captions_that_start_late_are_found(files):
    captions = [""] * 150 + NEUTRAL
    found = worded(files.read({"t.csv": table(a=np.arange(174) + 0.5, b=0.5, caption=captions)}))["caption"]
    assert found.values.any(axis=1).tolist() == list(map(bool, captions))


def test_a_few_recurring_phrases_are_classes(files):
    collection = files.read({"t.csv": table(a=VALUES, label_text=PLACES)})
    assert (worded(collection), files.labels(collection)) == ({}, PLACES)


def test_keywords_are_labels_and_describe_only_pictures_unasked(files):
    content = table(file=FILES, a=VALUES, keywords=["sky;sea", "sea", "sand;sky"] * 8)
    assert worded(files.read({"t.csv": content})) == {}
    for collection in (
        files.read({"t.csv": content}, keyword="Keywords"),
        files.read({"t.csv": content}, corrections={"t.csv": {"": {"keywords": ["keywords"]}}}),
        files.read({"t.csv": content, "p.zip": dict.fromkeys(FILES, "x")}),
    ):
        assert collection.labellings[0].classes == ("sand", "sea", "sky")
        assert worded(collection)["keywords"].saw_labels == ("keywords",)


def test_the_guess_of_captions_can_be_undone(files):
    found = files.read({"t.csv": table(a=VALUES, caption=NEUTRAL)}, corrections={"t.csv": {"": {"keywords": []}}})
    assert files.values(found) == {"t": VALUES[:, None].tolist()}


@pytest.mark.parametrize(
    ("words", "labels", "saw"),
    [
        (TELLING, KINDS, True),
        (TELLING, ["cats", "foxes", "owls"] * 8, True),
        (TELLING[:9] + [""] * 15, KINDS, True),
        (TELLING[:22] + NEUTRAL[22:], KINDS, True),
        (KINDS, [0, 1, 2] * 8, True),
        (["polar bear, ice", "Red Fox; wood"] * 12, ["polar_bear", "red_fox"] * 12, True),
        (TELLING[:12] + NEUTRAL[12:], KINDS, False),
        (TELLING, KINDS[1:] + KINDS[:1], False),
        (PLACES, KINDS, False),
        (NEUTRAL, ["+", "-"] * 12, False),
    ],
)
def test_words_that_define_the_classes_saw_the_labels(files, words, labels, saw):
    collection = files.read({"t.csv": table(a=VALUES, about=words, label=labels)}, keyword="about")
    assert ("label" in worded(collection)["about"].saw_labels) == saw


def test_captions_that_name_the_folders_saw_them(files):
    paths = [f"{kind}/{name}" for kind, name in zip(KINDS, FILES, strict=True)]
    content = table(file=FILES, caption=TELLING, site=["x", "y"] * 12)
    collection = files.read({"p.zip": dict.fromkeys(paths, "x") | {"metadata.csv": content}})
    assert worded(collection)["caption"].saw_labels == ("folder",)


@pytest.mark.parametrize(("name", "cause"), [("a", "holds numbers"), ("marks", "no words"), ("tags", "No table has")])
def test_a_column_that_gives_no_words_is_refused(files, name, cause):
    message = files.refusal({"t.csv": table(a=VALUES, marks=["+", "*"] * 12)}, keyword=name)
    assert cause in message
    assert f'"{name}"' in message


def test_training_and_test_captions_are_one_descriptor(files):
    collection = files.read({"test.csv": table(text=TELLING), "train.csv": table(text=NEUTRAL)})
    assert [list(one.texts) for one in collection.descriptors] == [NEUTRAL + TELLING]
