import numpy as np
import pandas as pd
import pytest

TABLE = "id,rgb_1,rgb_2,edge_1,edge_2,label\n7,1,2,3,4,a b\n8,5,6,7,9,b\n"


def corrected(files, content, answers, name="t.csv"):
    """The collection, after checking that the page would have offered each answer, and shows it as chosen."""
    offered = {guess.key: guess for guess in files.reading({name: content}).tables[0].guesses}
    reading = files.reading({name: content}, corrections={name: {"": answers}})
    shown = {guess.key: guess.answer for guess in reading.tables[0].guesses}
    assert reading.problem is None
    assert answers.keys() <= offered.keys()
    assert answers.items() <= shown.items()
    return reading.collection


@pytest.mark.parametrize(
    ("content", "answers", "expected"),
    [
        ("1,5\n2,5\n", {"separator": "semicolon"}, {"t": [[1.5], [2.5]]}),
        ("1,500\t2\n2,500\t4\n", {"decimal": ","}, {"t": [[1.5, 2], [2.5, 4]]}),
        ("10,20\n1,2\n3,4\n", {"header": "1"}, {"t": [[1, 2], [3, 4]]}),
        ("0,1\n0.5,2.5\n1.5,3.5\n", {"header": "none"}, {"t": [[0, 1], [0.5, 2.5], [1.5, 3.5]]}),
        (TABLE, {"id": "(none)"}, {"t": [[7, 1, 2, 3, 4], [8, 5, 6, 7, 9]]}),
        (TABLE, {"id": "rgb_2", "ignored": ["id"]}, {"t": [[1, 3, 4], [5, 7, 9]]}),
        (TABLE, {"labels": ["rgb_2"]}, {"t": [[1, 3, 4], [5, 7, 9]]}),
        (TABLE, {"ignored": ["edge_1", "label"]}, {"t": [[1, 2, 4], [5, 6, 9]]}),
        ("a,class\n1,2\n3,2\n", {"labels": []}, {"t": [[1, 2], [3, 2]]}),
        (TABLE, {"split": "prefix"}, {"rgb": [[1, 2], [5, 6]], "edge": [[3, 4], [7, 9]]}),
        (TABLE, {"starts": ["rgb_2"]}, {"t 1-1": [[1], [5]], "t 2-4": [[2, 3, 4], [6, 7, 9]]}),
        ("gene,s1,s2\ng1,1,2\ng2,3,4\n", {"orientation": "columns"}, {"t": [[1, 3], [2, 4]]}),
        (np.array([[1, 2], [3, 4]]), {"orientation": "columns"}, {"t": [[1, 3], [2, 4]]}),
        (pd.DataFrame({"u": [[1.0]] * 2, "v": [[2.0]] * 2}).to_parquet, {"split": "none"}, {"t": [[1, 2]] * 2}),
    ],
)
def test_corrections_change_the_values(files, content, answers, expected):
    assert files.values(corrected(files, content, answers)) == expected


def test_corrections_change_ids_and_labels(files):
    assert files.labels(corrected(files, TABLE, {"list:label": " "})) == ["a+b", "b"]
    assert files.labels(corrected(files, "a,label\n1,x;y\n2,x\n", {"list:label": "none"})) == ["x;y", "x"]
    assert list(corrected(files, "gene,s1,s2\ng1,1,2\ng2,3,4\n", {"orientation": "columns"}).ids) == ["s1", "s2"]
    assert list(corrected(files, "1,2\n\n3,4\n", {"blanks": "keep"}).ids) == ["1", "3"]


@pytest.mark.parametrize(("use", "counts"), [("descriptor", (2, 0)), ("labels", (1, 1)), ("none", (1, 0))])
def test_what_a_table_is_used_for(files, use, counts):
    tables = {"a.csv": "1.5\n2.5\n", "b.csv": "4\n5\n"}
    collection = files.read(tables, corrections={"b.csv": {"": {"use": use}}})
    assert (len(collection.descriptors), len(collection.labellings)) == counts


def test_a_faulty_table_is_shown_and_can_be_left_out(files):
    tables = {"t.zip": {"good.csv": TABLE, "bad.csv": "a,b\n1,2\n3\n5,6\n", "broken.mat": b"\1\2"}}
    reading = files.reading(tables)
    assert [bool(table.problem) for table in reading.tables] == [False, True, True]
    assert reading.problem == reading.tables[1].problem
    assert [column.cells for column in reading.tables[1].preview] == [["1", "3", "5"], ["2", "", "6"]]
    assert {table.guesses[0].key for table in reading.tables} == {"use"}
    answers = {table.key: {"use": "none"} for table in reading.tables[1:]}
    assert list(files.values(files.read(tables, corrections={"t.zip": answers}))) == ["good"]


@pytest.mark.parametrize("stale", ["gone", ["gone"], None, 3, [["x"]], {"a": 1}])
def test_stale_corrections_are_passed_over(files, stale):
    answers = {guess.key: stale for guess in files.reading({"t.csv": TABLE}).tables[0].guesses}
    collection = files.read({"t.csv": TABLE}, corrections={"t.csv": {"": answers, "other": answers}})
    assert (files.values(collection), files.labels(collection)) == ({"t": [[1, 2, 3, 4], [5, 6, 7, 9]]}, ["a b", "b"])


def test_every_option_gives_a_collection_or_a_plain_message(files):
    for guess in files.reading({"t.csv": TABLE}).tables[0].guesses:
        for option in guess.options:
            answer = [option] if isinstance(guess.answer, list) else option
            reading = files.reading({"t.csv": TABLE}, corrections={"t.csv": {"": {guess.key: answer}}})
            assert reading.collection or "damaged" not in reading.problem


def test_the_preview_of_a_wide_table_shows_its_id_and_labels(files):
    frame = pd.DataFrame(np.full((8, 30), 0.5)).add_prefix("f").assign(label="x", id=range(8))
    preview = files.reading({"t.csv": frame.to_csv(index=False)}).tables[0].preview
    assert [column.role for column in preview] == ["feature"] * 10 + ["label", "id"]
    assert preview[-1].cells == list("01234")


def test_the_preview_writes_all_features_alike(files):
    table = files.reading({"t.txt": "1.000 2.500 3.000 4.000 5.500\n" * 2}).tables[0]
    assert [column.cells[0] for column in table.preview] == ["1", "2.5", "3", "4", "5.5"]
