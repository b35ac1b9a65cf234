import gzip
from pathlib import Path

import h5py
import ml_dtypes
import numpy as np
import openpyxl
import pandas as pd
import pytest
import safetensors.numpy
import scipy.io
import scipy.sparse
from sklearn.datasets import dump_svmlight_file

RNG = np.random.default_rng(0)
X, Z = RNG.random((6, 4)).round(6), RNG.random((6, 3)).round(6)
Y = np.array([1, 2, 2, 1, 3, 1])
CLASSES = list(map(str, Y))
IDS = list("uvwxyz")
ARFF = """% it's a comment
@RELATION trees
@attribute 'leaf width' NUMERIC
@attribute sky {0,1}
@attribute sea {0,1}
@attribute kind {oak, 'elm, o\\'old'}

@data
"""
MULAN = '<labels xmlns="http://mulan.sourceforge.net/labels"><label name="sky"/><label name="sea"/></labels>'


def cell(*items):
    array = np.empty(len(items), dtype=object)
    for index, item in enumerate(items):
        array[index] = item
    return array


def mat(**variables):
    return lambda file: scipy.io.savemat(file, variables, do_compression=True)


def mat73(**variables):
    def store(group, name, value):
        if scipy.sparse.issparse(value):
            node = group.create_group(name)
            node.update(data=value.data, ir=value.indices.astype("u8"), jc=value.indptr.astype("u8"))
            node.attrs["MATLAB_sparse"] = np.uint64(value.shape[0])
        elif isinstance(value, str):
            node = group.create_dataset(name, data=np.array([[ord(letter)] for letter in value], "u2"))
            node.attrs["MATLAB_class"] = np.bytes_("char")
        elif value.dtype == object:
            items = [[store(group.require_group("#refs#"), f"{name}{k}", item).ref] for k, item in enumerate(value)]
            node = group.create_dataset(name, data=items, dtype=h5py.ref_dtype)
        else:
            node = group.create_dataset(name, data=np.atleast_2d(value).T)
        return node

    def write(file):
        with h5py.File(file, "w", userblock_size=512) as root:
            for name, value in variables.items():
                store(root, name, value)
        file.seek(0)
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")

    return write


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book.save


@pytest.mark.parametrize("array", [X, X.astype(">f8"), np.asfortranarray(X), X.reshape(6, 2, 2), X.T])
def test_npy(files, array):
    collection = files.read({"x.npy": array, "y.npy": Y})
    assert (files.values(collection), files.labels(collection)) == ({"x": X.tolist()}, CLASSES)


def test_record_array(files):
    collection = files.read({"t.npy": np.array([(1.5, b"a"), (2, b"a")], [("w", "f4"), ("kind", "S1")])})
    assert (files.values(collection), files.labels(collection)) == ({"t": [[1.5], [2]]}, ["a", "a"])


@pytest.mark.parametrize("ids", [np.array(IDS), np.arange(6) * 7])
def test_npz_files_join_by_their_ids(files, ids):
    collection = files.read(
        {
            "a.npz": lambda file: np.savez(file, X=X, target=Y, ids=ids, seed=3),
            "b.npz": lambda file: np.savez_compressed(file, features=Z[::-1], ids=ids[::-1]),
        }
    )
    assert files.values(collection) == {"a": X.tolist(), "b": Z.tolist()}
    assert (list(collection.ids), files.labels(collection)) == (list(map(str, ids)), CLASSES)


def test_sparse_npz(files):
    content = {"s.npz": lambda file: scipy.sparse.save_npz(file, scipy.sparse.csr_array(X))}
    assert files.values(files.read(content)) == {"s": X.tolist()}


def test_pickles_are_never_loaded(files):
    assert "pickled" in files.refusal({"x.npy": cell({}, {})})
    assert "pickled" in files.refusal({"x.npz": lambda file: np.savez(file, X=X, y=cell(*IDS))})


def test_parquet(files):
    frame = pd.DataFrame({"colour": list(X.astype("f4")), "shape": list(Z), "label": Y}, index=IDS)
    collection = files.read({"t.parquet": frame.assign(tags=[["a", "b"], ["b"], []] * 2).to_parquet})
    assert files.values(collection) == {"colour": X.astype("f4").tolist(), "shape": Z.tolist()}
    assert [descriptor.values.dtype for descriptor in collection.descriptors] == [np.float32, np.float64]
    assert (list(collection.ids), files.labels(collection)) == (IDS, CLASSES)
    assert files.labels(collection, 1) == ["a+b", "b", ""] * 2


def test_parquet_keeps_a_reversed_index(files):
    collection = files.read({"a.parquet": pd.DataFrame(X).to_parquet, "b.parquet": pd.DataFrame(Z)[::-1].to_parquet})
    assert files.values(collection) == {"a": X.tolist(), "b": Z.tolist()}


def test_parquet_lists_must_be_equally_long(files):
    assert "Row 2" in files.refusal({"t.parquet": pd.DataFrame({"e": [[1.0, 2], [3.0], [4.0, 5]]}).to_parquet})
    assert files.reading({"t.parquet": pd.DataFrame({"e": [[1.0, 2], None, [4.0, 5]]}).to_parquet}).left_out == ["2"]


@pytest.mark.parametrize("save", [mat, mat73])
@pytest.mark.parametrize("turned", [False, True])
def test_matlab_cell_arrays(files, save, turned):
    x, z = (X.T, Z.T) if turned else (X, Z)
    views = cell(x, scipy.sparse.csc_array(z))
    collection = files.read({"m.mat": save(X=views, whatever=Y, k=np.array(3), title="six objects")})
    assert (files.values(collection), files.labels(collection)) == ({"X 1": X.tolist(), "X 2": Z.tolist()}, CLASSES)
    assert files.values(files.read({"m.mat": save(X=views)})) == {"X 1": X.tolist(), "X 2": Z.tolist()}


@pytest.mark.parametrize("save", [mat, mat73])
def test_matlab_matrix_with_text_labels(files, save):
    collection = files.read({"m.mat": save(fea=X, species=cell(*["oak", "élm"] * 3), names=cell("oak", "élm"))})
    assert (files.values(collection), files.labels(collection)) == ({"m": X.tolist()}, ["oak", "élm"] * 3)
    assert "5 labels" in files.refusal({"m.mat": save(fea=X, gnd=Y[1:])})


def test_matlab_struct(files):
    collection = files.read({"m.mat": mat(data={"colour": X, "shape": Z, "truth": cell(Y, Y)})})
    assert files.values(collection) == {"colour": X.tolist(), "shape": Z.tolist()}
    assert (len(collection.labellings), files.labels(collection)) == (1, CLASSES)


def test_hdf5_links_to_other_files_are_not_followed(files, tmp_path):
    (tmp_path / "other").write_bytes(X.tobytes())
    (tmp_path / "m").write_bytes(files.saved(mat73()))
    with h5py.File(tmp_path / "m", "r+") as root:
        root.create_dataset("X", X.shape, X.dtype, external=str(tmp_path / "other"))
    assert "elsewhere" in files.refusal({"m.mat": (tmp_path / "m").read_bytes()})


def test_workbook(files):
    colour = [["Colours"], [], ["id", *"abcd", "class"], *([i, *x, y] for i, x, y in zip(IDS, X, Y, strict=True))]
    shape = [[None, "id", *"abc"], *([None, i, *z] for i, z in zip(IDS[::-1], Z[::-1], strict=True))]
    collection = files.read({"w.xlsx": workbook(colour=colour, shape=shape, about=[["Measured"], ["in May"]])})
    assert files.values(collection) == {"colour": X.tolist(), "shape": Z.tolist()}
    assert files.labels(collection) == CLASSES


def test_a_spreadsheet_error_is_named_with_its_row(files):
    message = files.refusal({"w.xlsx": workbook(s=[[], [], ["a", "b"], [1, 2], [3, "#DIV/0!"], [5, 6]])})
    assert 'w.xlsx › s: Row 5, column "b": "#DIV/0!"' in message


@pytest.mark.parametrize(
    "data",
    [
        "1.5,1,0,oak\n% don't\n?, 1, 1, 'elm, o\\'old'\n0,0,0,?\n",
        "{0 1.5,1 1}\n% don't\n{0 ?, 1 1, 2 1, 3 'elm, o\\'old'}\n{3 ?}\n",
    ],
)
def test_arff(files, data):
    collection = files.read({"t.arff": ARFF + data})
    np.testing.assert_array_equal(collection.descriptors[0].values, [[1.5, 1, 0], [np.nan, 1, 1], [0, 0, 0]])
    assert collection.descriptors[0].columns == ("leaf width", "sky", "sea")
    assert files.labels(collection) == ["oak", "elm, o'old", ""]


@pytest.mark.parametrize("data", ["1.5,1,0,oak\n2,1,1,oak\n", "{0 1.5,1 1}\n{0 2,1 1,2 1}\n"])
def test_arff_with_its_class_columns_named(files, data):
    for tables, labels in [({"t.xml": MULAN}, None), ({"t.xml": MULAN}, "t.xml")]:
        collection = files.read(tables | {"t.arff": ARFF + data}, labels=labels)
        assert (files.values(collection), files.labels(collection)) == ({"t": [[1.5], [2]]}, ["sky", "sea+sky"])
    assert files.values(files.read({"t.arff": ARFF.replace("trees", "'t: -C -3'") + data})) == {"t": [[1.5], [2]]}
    assert '"lake"' in files.refusal({"t.arff": ARFF + data, "t.xml": MULAN.replace("sea", "lake")})


@pytest.mark.parametrize(("data", "words"), [("{0 1}\n{9 1}\n", "Row 10"), ("{0 x}\n", '"x"'), ("", "no rows")])
def test_faulty_arff(files, data, words):
    assert words in files.refusal({"t.arff": ARFF + data})


def test_som_pak(files):
    collection = files.read({"t.dat": "2\n#n w h\n1.5 x oak\n# note\n3 4\n5 6 oak elm weight=2\n"})
    np.testing.assert_array_equal(collection.descriptors[0].values, [[1.5, np.nan], [3, 4], [5, 6]])
    assert (collection.descriptors[0].columns, files.labels(collection)) == (("w", "h"), ["oak", "", "elm+oak"])
    assert files.values(files.read({"t.dat": "2\n1 2\n3 4\n"})) == {"t": [[1, 2], [3, 4]]}
    assert "Row 4" in files.refusal({"t.dat": "2\n1 2\n3 4\n5\n"})


def test_a_zip_of_several_formats(files, scratch):
    members = {
        "../../x.npy": X,
        "/set/z.csv.gz": gzip.compress(pd.DataFrame(Z).to_csv(index=False).encode()),
        "set/m.mat": mat(gt=Y),
        "set/README.txt": "Six objects.",
        "__MACOSX/set/._m.mat": b"\0\5",
    }
    collection = files.read({"all.zip": members})
    assert (files.values(collection), files.labels(collection)) == ({"x": X.tolist(), "z": Z.tolist()}, CLASSES)
    assert list(scratch.iterdir()) == []
    assert not (scratch.parent / "x.npy").exists()


WHOLE = {
    "t.npy": X,
    "t.npz": lambda file: np.savez(file, X=X),
    "t.parquet": pd.DataFrame(X).to_parquet,
    "t.mat": mat(X=X),
    "h.mat": mat73(X=X),
    "t.xlsx": workbook(s=X.tolist()),
    "t.zip": {"t.npy": X},
    "t.csv.gz": gzip.compress(b"1,2\n3,4\n"),
}


@pytest.mark.parametrize("share", [0, 0.02, 0.6, 0.9])
@pytest.mark.parametrize("name", WHOLE)
def test_a_file_cut_short_gets_a_message(files, name, share):
    content = files.saved(WHOLE[name])
    assert files.refusal({name: content[: int(share * len(content))]}).startswith(name)


def test_other_formats_are_named(files):
    assert "write.csv" in files.refusal({"t.rds": "RDX3"})
    assert "complex" in files.refusal({"t.npy": X * 1j})


@pytest.mark.parametrize("kind", [np.float32, np.float16, ml_dtypes.bfloat16])
def test_safetensors(files, kind):
    values = X.astype(kind)
    collection = files.read({"t.safetensors": safetensors.numpy.save({"embeddings": values, "labels": Y})})
    assert (files.values(collection), files.labels(collection)) == ({"t": values.astype("f4").tolist()}, CLASSES)


@pytest.mark.parametrize("name", ["t.libsvm", "t.txt"])
@pytest.mark.parametrize("options", [{"zero_based": False}, {"comment": "six", "query_id": Y}])
def test_libsvm(files, name, options):
    collection = files.read({name: lambda file: dump_svmlight_file(X * (X > 0.3), Y, file, **options)})
    assert (files.values(collection), files.labels(collection)) == ({"t": (X * (X > 0.3)).tolist()}, CLASSES)


def test_libsvm_with_columns_in_any_order(files):
    collection = files.read({"t": "1 qid:7 3:1 1:2 # 2:9\n2 qid:7 2:4 1:5\n\n1 qid:8 2:6\n"})
    assert files.values(collection) == {"t": [[2, 0, 1], [5, 4, 0], [0, 6, 0]]}
    assert files.labels(collection) == ["1", "2", "1"]
    assert "Feature indices" in files.refusal({"t": "1 1:1 1:2\n2 1:4 2:5\n"})


def test_libsvm_with_several_labels(files):
    collection = files.read({"t": "1,3 1:0.5\n 2:4\n3 1:1 2:2 # last\n"})
    assert (files.values(collection), files.labels(collection)) == ({"t": [[0.5, 0], [0, 4], [1, 2]]}, ["1+3", "", "3"])


@pytest.mark.parametrize("matrix", [X, scipy.sparse.coo_array(X), scipy.sparse.coo_array(X.T)])
def test_matrix_market(files, matrix):
    content = gzip.compress(files.saved(lambda file: scipy.io.mmwrite(file, matrix)))
    assert files.values(files.read({"t.mtx.gz": content, "y.npy": Y})) == {"t": X.tolist()}


def test_arff_comments_quotes_and_weights(files):
    data = """1,0,0,oak % it's "so"\n2,0,1,"oak", {0.5}\n3,1.0,0,'oak',{2} % x\n4,1,1,"elm, o'old"%\n"""
    collection = files.read({"t.arff": ARFF + data})
    assert files.values(collection) == {"t": [[1, 0, 0], [2, 0, 1], [3, 1, 0], [4, 1, 1]]}
    assert files.labels(collection) == ["oak"] * 3 + ["elm, o'old"]
    sparse = files.read({"t.arff": ARFF + '{0 2,3 "oak"}, {3} % a\n{1 1} % b\n'})
    assert (files.values(sparse), files.labels(sparse)) == ({"t": [[2, 0, 0], [0, 1, 0]]}, ["oak", "oak"])


@pytest.mark.parametrize("data", ["1,0,0,ash\n", "1,0,2,oak\n", "{3 ash}\n", "{2 2}\n"])
def test_arff_values_must_be_declared(files, data):
    message = files.refusal({"t.arff": ARFF + data})
    assert "Row 9" in message
    assert "declared" in message


@pytest.mark.parametrize(("count", "shape"), [(6, (4,)), (30, (4, 1)), (30, (2, 2))])
def test_a_matlab_struct_per_object(files, count, shape):
    values, kinds = RNG.random((count, 4)), ["oak", "birch"] * (count // 2)
    items = [(row.reshape(shape, order="F"), kind, f"p{row[0]}") for row, kind in zip(values, kinds, strict=True)]
    collection = files.read({"m.mat": mat(s=np.array(items, [("f", object), ("label", object), ("name", object)]))})
    assert (files.values(collection), files.labels(collection)) == ({"m": values.tolist()}, kinds)


def test_a_matlab_struct_per_descriptor(files):
    views = np.array([(X, "colour"), (X * 2, "shape")], [("data", object), ("name", object)])
    assert list(files.values(files.read({"m.mat": mat(s=views)})).values()) == [X.tolist(), (X * 2).tolist()]


@pytest.mark.parametrize("save", [mat, mat73])
def test_a_matlab_cell_per_object(files, save):
    values = RNG.random((30, 4))
    assert files.values(files.read({"m.mat": save(X=cell(*values))})) == {"m": values.tolist()}


def ods(rows):
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table"))
    sheet = f'<office:body><office:spreadsheet><table:table table:name="s">{rows}</table:table></office:spreadsheet>'
    return {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f"<office:document-content {spaces}>{sheet}</office:body></office:document-content>",
    }


def ods_row(values, rows=1, columns=1):
    typed = [f'office:value-type="float" office:value="{value}"' if value else "" for value in values]
    cells = "".join(f'<table:table-cell table:number-columns-repeated="{columns}" {one}/>' for one in typed)
    return f'<table:table-row table:number-rows-repeated="{rows}">{cells}</table:table-row>'


def test_xls(files):
    collection = files.read({"t.xls": Path(__file__).with_name("trees.xls").read_bytes()})  # written with xlwt
    assert files.values(collection) == {"t": [[1.5, 2], [2.5, 4], [3.5, 8], [4.5, 16]]}
    assert (list(collection.ids), files.labels(collection)) == (["a", "b", "c", "d"], ["oak", "Föhre"] * 2)


def test_ods(files):
    padded = "".join(map(ods_row, X.tolist())) + ods_row([None], 10**6, 1024)
    assert files.values(files.read({"t.ods": ods(padded)})) == {"t": X.tolist()}
    assert "cells in a workbook" in files.refusal({"t.ods": ods(ods_row([1], 10**6, 1024))})


def save_hdf5(file, **arrays):
    with h5py.File(file, "w") as root:
        root.create_group("all").update(arrays)


@pytest.mark.parametrize(
    ("name", "save"),
    [("t.npz", np.savez), ("t.h5", save_hdf5), ("t.safetensors", lambda f, **a: f.write(safetensors.numpy.save(a)))],
)
def test_an_array_for_each_object(files, name, save):
    vectors = {f"P{row:02}": vector for row, vector in enumerate(RNG.random((30, 40)))}
    collection = files.read({name: lambda file: save(file, **vectors)})
    assert (list(collection.ids), files.values(collection)) == (
        list(vectors),
        {"t": np.stack([*vectors.values()]).tolist()},
    )


@pytest.mark.parametrize("matrix", [X, X.T])
def test_a_matrix_with_lists_of_its_cells_and_genes(files, matrix):
    members = {
        "matrix.mtx": lambda file: scipy.io.mmwrite(file, scipy.sparse.coo_array(matrix)),
        "barcodes.tsv": "\n".join(IDS),
        "features.tsv": "".join(f"ENSG{gene}\tCD{gene}\tGene Expression\n" for gene in (3, 4, 8, 19)),
    }
    collection = files.read({"t.zip": members})
    assert (list(collection.ids), files.values(collection)) == (IDS, {"matrix": X.tolist()})
    assert collection.descriptors[0].columns == ("CD3", "CD4", "CD8", "CD19")


def test_libsvm_parts_share_their_columns(files):
    collection = files.read({"train.svm": "1 0:5 1:1\n2 1:2 3:4\n1 2:3\n", "test.svm": "2 1:7 2:8\n1 1:9\n"})
    assert collection.descriptors[0].values.tolist() == [
        [5, 1, 0, 0],
        [0, 2, 0, 4],
        [0, 0, 3, 0],
        [0, 7, 8, 0],
        [0, 9, 0, 0],
    ]
