import numpy as np
import pandas as pd
import pytest

from somviz.model import InputError
from somviz.readers.arrays import read_arrays

RNG = np.random.default_rng(0)
A = pd.DataFrame(RNG.random((12, 2)), columns=["p", "q"], index=pd.Index([f"o{n}" for n in range(12)], name="file"))
B = -A
ORDER = RNG.permutation(12)
KINDS = np.array(list("xyzxyzxxyyzz"))


def assert_joined(collection, rows=slice(None)):
    np.testing.assert_array_equal(collection.descriptors[0].values, A.to_numpy()[rows])
    np.testing.assert_array_equal(collection.descriptors[1].values, B.to_numpy()[rows])


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("index", [A.index, pd.RangeIndex(12), pd.Index(np.arange(12) * 37 + 1000, name="code")])
def test_shuffled_files_join_by_id(files, index, header):
    a, b = A.set_axis(index), B.set_axis(index).iloc[ORDER]
    labels = pd.Series(KINDS, index, name="animal").iloc[::-1]
    tables = {"a.csv": a, "b.csv": b, "labels.csv": labels}
    collection = files.read({name: table.to_csv(header=header) for name, table in tables.items()})
    assert_joined(collection)
    assert (list(collection.ids), files.labels(collection)) == (list(map(str, index)), list(KINDS))


def test_the_id_column_that_files_share_is_used(files):
    assert_joined(files.read({"a.csv": A.assign(id=range(12)).to_csv(), "b.csv": B.iloc[ORDER].to_csv()}))


def test_objects_that_a_file_lacks_are_listed(files):
    reading = files.reading({"a.csv": A[:-1].to_csv(), "b.csv": B[2:].to_csv()})
    assert_joined(reading.collection, slice(2, -1))
    assert reading.left_out == ["o0", "o1", "o11"]
    assert any("3 objects" in note for note in reading.collection.notes)


def test_long_ids_keep_every_digit(files):
    ids = [str(2**60 + n) for n in range(12)]
    assert list(files.read({"a.csv": A.assign(id=ids).to_csv(index=False)}).ids) == ids


def test_row_numbers_from_0_and_from_1_join_by_position(files):
    assert_joined(files.read({"a.csv": A.set_axis(range(12)).to_csv(), "b.csv": B.set_axis(range(1, 13)).to_csv()}))


def labelled(frame, kinds, name="class", **options):
    return frame.assign(**{name: kinds}).to_csv(**{"index": False} | options)


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        ([A.to_csv(), B[:5].to_csv()], ["5 of the 12"]),
        ([A.to_csv(), B.rename(index=str.upper).to_csv()], ['"o0"', '"O0"']),
        ([A.to_csv(), B.rename(index={"o5": "o1"}).to_csv()], ["Row 7", '"o1"', "row 3"]),
        ([A.to_csv(), B.rename(index={"o5": ""}).to_csv()], ["Row 7", "empty"]),
        ([A.to_csv(index=False), B[1:].to_csv(index=False)], ["11 rows", "12 rows"]),
        ([A.reset_index(drop=True).to_csv(), B[1:].reset_index(drop=True).to_csv()], ["11 rows", "12 rows"]),
        ([labelled(A, range(12), "id"), labelled(B, range(1, 13), "id")], ["off by one"]),
        ([A.to_csv(), "\n".join(KINDS[1:])], ["11 labels", "12 rows"]),
        ([A.to_csv(), "\n".join(["label", *KINDS[1:], "", ""])], ["11 labels", "12 rows"]),
        ([A.to_csv(), "\n".join([*KINDS, "x"])], ["13 labels", "12 rows"]),
        ([A.to_csv(), B[::-1].to_csv(), "\n".join(KINDS)], ["2.csv has no ids", '"o0"', '"o11"']),
        ([labelled(A, KINDS), labelled(B, sorted(KINDS), "label")], ['"y" in row 3 of 0.csv', '"x" in row 3 of 1.csv']),
        ([labelled(A, KINDS, "u"), labelled(B, sorted(KINDS), "v")], ["row 3"]),
        ([labelled(A, list("xy") * 6, header=False), labelled(B, list("yx") * 6, header=False)], ["row 1"]),
        ([labelled(A, [0, 1] * 6), labelled(B, [1, 0] * 6)], ["row 2"]),
        ([labelled(A, KINDS, index=True), labelled(B, sorted(KINDS), index=True)], ['the id "o1"']),
        ([labelled(A, list("uv") * 6, "sex"), labelled(B, list("vu") * 6, "kind")], ["row 2"]),
        ([labelled(A, [0, 1, 2] * 4, "digit"), labelled(B, [0, 2, 1] * 4)], ["row 3"]),
        ([labelled(A, [3, 5] * 6, "quality"), labelled(B, [5, 3] * 6, "quality")], ['"quality" is "3" in row 2']),
        ([labelled(A, [3, 5] * 6, header=False), labelled(B, [5, 3] * 6, header=False)], ["row 1"]),
        ([labelled(A, list("aabbcdefghij"), "name"), labelled(B, list("jihgfedcbbaa"), "name")], ["row 2"]),
        ([A.assign(id=range(12)).to_csv(), B[::-1].assign(id=range(12)).to_csv()], ['the id "0": "file" is "o0"']),
        (["1,2\n,\n3,4\n5,6\n", "1,2\n3,4\n,\n5,6\n"], ["blank rows"]),
        ([np.ones((9, 4)), np.ones((8, 4))], ["9 rows", "8 rows"]),
    ],
)
def test_doubtful_joins_are_refused(files, tables, words):
    message = files.refusal({f"{number}.csv": table for number, table in enumerate(tables)})
    assert [word for word in words if word not in message] == []


def test_a_first_label_that_never_recurs_raises_a_doubt(files):
    reading = files.reading({"a.csv": A.to_csv(), "b.txt": "\n".join(["animal", *KINDS[2:], "rare"])})
    assert '"animal"' in reading.tables[1].warnings[0]


def test_a_header_never_stands_in_for_a_missing_label(files):
    tables = {"a.csv": A.to_csv(), "b.txt": "\n".join(["animal", *KINDS[1:]])}
    assert all(word in files.refusal(tables) for word in ["11 labels", "12 rows", '"animal" was read as a header'])
    assert files.labels(files.read(tables, corrections={"b.txt": {"": {"header": "none"}}}))[0] == "animal"


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("codes", [np.arange(12), np.arange(12) * 37 + 1000])
def test_a_code_at_the_end_of_the_row_is_the_id(files, codes, header):
    a, b = A.assign(probe=codes), B.assign(probe=codes).iloc[ORDER]
    assert_joined(files.read({n: one.to_csv(index=False, header=header) for n, one in {"a": a, "b": b}.items()}))


def test_a_ranking_is_no_id(files):
    tables = {"a.csv": A.set_axis(range(12)).to_csv(), "b.csv": B.assign(rank=ORDER).to_csv(index=False)}
    np.testing.assert_array_equal(files.read(tables).descriptors[1].values, B.assign(rank=ORDER))


def test_lists_of_row_numbers_beside_a_matrix_are_left_out(files):
    collection = files.read({"d.npz": lambda file: np.savez(file, fea=A, trainIdx=ORDER[:10], perm=ORDER + 1)})
    assert files.values(collection) == {"d": A.to_numpy().tolist()}


def test_ids_join_although_a_spreadsheet_dropped_their_zeros(files):
    padded = pd.Index([f"{n * 37:05}" for n in range(12)], name="id")
    bare = B.set_axis(padded.astype(int)).iloc[ORDER]
    collection = files.read({"a.csv": A.set_axis(padded).to_csv(), "b.csv": bare.to_csv()})
    assert_joined(collection)
    assert list(collection.ids) == list(padded)


def test_ids_that_differ_only_by_zeros_stay_apart(files):
    index = pd.Index([f"{n // 2:0{1 + n % 2}}" for n in range(12)], name="id")
    assert_joined(files.read({"a.csv": A.set_axis(index).to_csv(), "b.csv": B.set_axis(index).iloc[ORDER].to_csv()}))


@pytest.mark.parametrize("order", [("ids", "paths"), ("paths", "ids")])
def test_a_second_list_of_names_is_an_annotation(files, order):
    names = {"ids": np.array(list(A.index)), "paths": np.array([f"data/{n}.wav" for n in range(12)])}
    collection = files.read({"d.npz": lambda file: np.savez(file, x=A, **{key: names[key] for key in order})})
    assert list(collection.ids) == list(A.index)
    assert {one.name: list(one.values) for one in collection.annotations} == {"paths": list(names["paths"])}


def test_shuffled_row_numbers_beside_a_table_with_none_raise_a_doubt(files):
    reading = files.reading({"a.csv": A.set_axis(ORDER).to_csv(), "b.npy": B.to_numpy()})
    assert_joined(reading.collection)
    assert "shuffled" in reading.tables[1].warnings[0]


def test_labellings_that_agree_are_one(files):
    collection = files.read({"a.csv": labelled(A, ["", *KINDS[1:]]), "b.csv": labelled(B, KINDS, "label")})
    assert (len(collection.labellings), files.labels(collection)) == (1, list(KINDS))


def test_different_labellings_are_both_kept(files):
    collection = files.read({"a.csv": labelled(A, [0, 1] * 6), "b.csv": labelled(B, [0] * 6 + [1] * 6, "batch")})
    assert [labelling.name for labelling in collection.labellings] == ["class", "batch"]


def test_a_row_of_bare_separators_keeps_its_place(files):
    collection = files.read({"a.csv": "1,2\n,\n5,6\n", "b.csv": "1.5\n2.5\n3.5\n"})
    assert files.values(collection) == {"a": [[1, 2], [5, 6]], "b": [[1.5], [3.5]]}


def test_descriptor_names_are_unique(files):
    collection = files.read({"f.csv": A.to_csv(), "f.txt.gz": A.to_csv(), "set-1": A.to_csv()})
    assert [descriptor.name for descriptor in collection.descriptors] == ["f", "f (2)", "set-1"]


@pytest.mark.parametrize("index", [A.index, pd.RangeIndex(12)])
def test_frames_join_by_index(files, index):
    labels = pd.Series(KINDS, index, name="kind").iloc[::-1]
    collection = read_arrays({"a": A.set_axis(index), "b": B.set_axis(index).iloc[ORDER]}, labels)
    assert_joined(collection)
    assert (collection.labellings[0].name, files.labels(collection)) == ("kind", list(KINDS))


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["a", None, "NA"], ["a", "", "NA"]),
        (np.array([2.0, np.nan, 10.0]), ["2", "", "10"]),
        (range(3), ["0", "1", "2"]),
        ([True, False, True], ["True", "False", "True"]),
        ([1, "b", 1], ["1", "b", "1"]),
        ([["a", "b"], [], {"b"}], ["a+b", "", "b"]),
        (pd.Categorical(["u", "v", "u"]), ["u", "v", "u"]),
        (pd.DataFrame({"sky": [1, 1, 0], "sea": [0, 1, 1]}), ["sky", "sea+sky", "sea"]),
        ({"id": [5, 6, 5]}, ["5", "6", "5"]),
        ({"day": ["2024-01-01"] * 2 + ["2024-01-02"], "sex": list("ffm"), "diagnosis": list("aba")}, ["a", "b", "a"]),
    ],
)
def test_labels_from_python(files, labels, expected):
    collection = read_arrays({"a": [[0, 1], [1, 2], [2, 4]]}, labels)
    assert (list(collection.ids), files.labels(collection)) == (["1", "2", "3"], expected)
    assert files.values(collection) == {"a": [[0, 1], [1, 2], [2, 4]]}


def test_arrays_keep_their_precision_and_become_contiguous():
    single, whole = np.asfortranarray(A, np.float32), np.arange(12)
    first, second = read_arrays({"single": single, "id": whole}).descriptors
    assert (first.values.dtype, first.values.flags.c_contiguous, second.values.dtype) == (np.float32, True, np.float64)
    np.testing.assert_array_equal(first.values, single)
    np.testing.assert_array_equal(second.values[:, 0], whole)


@pytest.mark.parametrize(
    ("descriptors", "labels", "message"),
    [
        ({"a": np.ones((3, 2))}, ["x", "y"], "2 labels.*3 rows"),
        ({"a": [[1, 2], [3]]}, None, "a: It is not a table"),
        ({"a": [[1, 2], [3, np.inf]]}, None, "Row 2, column 2.*infinite"),
        ({"a": pd.DataFrame({"p": [1.5, "x", 2]})}, None, 'Row 2, column "p": "x"'),
        ({}, None, "no features"),
    ],
)
def test_bad_arrays_are_refused(descriptors, labels, message):
    with pytest.raises(InputError, match=message):
        read_arrays(descriptors, labels)
