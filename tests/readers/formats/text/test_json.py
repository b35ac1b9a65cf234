import json

import numpy as np
import pandas as pd
import pytest

X = np.random.default_rng(0).random((30, 4)).round(6)
IDS = [f"o{row}" for row in range(30)]
KINDS = ["ash", "elm", "oak"] * 10
FLAT = pd.DataFrame(X, index=pd.Index(IDS, name="id")).add_prefix("f").assign(label=KINDS)
RECORDS = [{"id": i, "embedding": x, "label": k} for i, x, k in zip(IDS, X.tolist(), KINDS, strict=True)]
NESTED = [{"id": r["id"], "values": r["embedding"], "meta": {"label": r["label"], "year": 1990.5}} for r in RECORDS]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


FORMS = {
    "lines": lines(RECORDS),
    "lines from Windows": (lines(RECORDS) + "\n").replace("\n", "\r\n").encode("utf-16"),
    "array": json.dumps(RECORDS),
    "indented array": json.dumps(RECORDS, indent=2),
    "under a key": json.dumps({"model": "m", "data": RECORDS, "usage": {"tokens": 3}}),
    "nested metadata": lines(NESTED),
    "nested features": lines(r | {"embedding": dict(zip("abcd", r["embedding"], strict=True))} for r in RECORDS),
    "batches of one": lines(r | {"embedding": [r["embedding"]]} for r in RECORDS),
    "numbers as text": lines(r | {"embedding": list(map(str, r["embedding"]))} for r in RECORDS),
    "train and test": json.dumps({"train": RECORDS[:20], "test": RECORDS[20:]}),
    "rows under a header": json.dumps([["id", *FLAT.columns], *FLAT.reset_index().to_numpy().tolist()]),
    "half an emoji": lines(r | {"note": "\ud83d"} for r in RECORDS),
    "masks": lines(r | {"attention_mask": [1, 1, 0]} for r in RECORDS),
    "tokens": lines(r | {"input_ids": list(range(1 + row % 7))} for row, r in enumerate(RECORDS)),
    "columns": json.dumps({"id": IDS, "embedding": X.tolist(), "label": KINDS, "model": "m"}),
    "by id": json.dumps({r["id"]: {"embedding": r["embedding"], "label": r["label"]} for r in RECORDS}),
    **{f"pandas {way}": FLAT.to_json(orient=way) for way in ("columns", "index", "split", "table")},
}


@pytest.mark.parametrize("form", FORMS)
def test_shapes_read_alike(files, form):
    collection = files.read({"t.json": FORMS[form]})
    assert [one.values.tolist() for one in collection.descriptors] == [X.tolist()]
    assert (list(collection.ids), files.labels(collection)) == (IDS, KINDS)


@pytest.mark.parametrize("save", [json.dumps, lines])
def test_bare_lists(files, save):
    collection = files.read({"x.json": save(X.tolist()), "labels.json": save(KINDS)})
    assert (files.values(collection), files.labels(collection)) == ({"x": X.tolist()}, KINDS)


def test_a_file_called_jsonl_may_hold_one_record_or_an_array(files):
    assert files.values(files.read({"t.jsonl": lines(RECORDS[:1])})) == {"t": X[:1].tolist()}
    assert files.values(files.read({"t.jsonl": json.dumps(RECORDS, indent=1)})) == {"t": X.tolist()}


def test_vectors_and_labels_by_id(files):
    vectors, labels = dict(zip(IDS, X.tolist(), strict=True)), dict(zip(IDS[::-1], KINDS[::-1], strict=True))
    collection = files.read({"x.json": json.dumps(vectors), "labels.json": json.dumps(labels)})
    assert (files.values(collection), files.labels(collection)) == ({"x": X.tolist()}, KINDS)


def test_words_that_sound_like_roles_are_still_objects(files):
    vectors = dict(zip(["name", "id", *IDS[2:]], np.tile(X, 10).tolist(), strict=True))
    assert list(files.read({"x.json": json.dumps(vectors)}).ids) == list(vectors)


def test_gaps_whole_numbers_and_mixed_ids(files):
    rows = [{"id": 1, "v": [1, 2]}, {"id": "b", "v": [0.5, None]}, {"v": [float("nan"), 2.5], "id": 2**70}]
    collection = files.read({"t.jsonl": lines(rows)})
    np.testing.assert_array_equal(collection.descriptors[0].values, [[1, 2], [0.5, np.nan], [np.nan, 2.5]])
    assert list(collection.ids) == ["1", "b", str(2**70)]


def test_a_word_among_a_vectors_numbers_is_a_gap_or_a_fault(files):
    rows = [{"v": [0.5, 1.5]}, {"v": ["n/a", 2.5]}, {"v": [3.5, 4.5]}]
    values = files.read({"t.jsonl": lines(rows)}).descriptors[0].values
    np.testing.assert_array_equal(values, [[0.5, 1.5], [np.nan, 2.5], [3.5, 4.5]])
    assert '"oops"' in files.refusal({"t.jsonl": lines(rows).replace("n/a", "oops")})


def test_in_a_zip_only_lists_of_rows_are_tables(files):
    members = {"x.json": json.dumps(RECORDS, indent=1), "config.json": json.dumps({"sizes": [1, 2]}, indent=1)}
    assert files.values(files.read({"all.zip": members})) == {"x": X.tolist()}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (lines(RECORDS)[:-9], "Row 30"),
        ("[[1, 2],\n[3, 4],\n[5 6]]", "Row 3, character 4"),
        ("[[1, 2], [3]]", "Row 2 has 1 values"),
        ("[]", "no rows"),
        ("[" * 100_000, "nested"),
    ],
    ids=range(5),
)
def test_faults_are_named(files, content, words):
    assert words in files.refusal({"t.json": content})
