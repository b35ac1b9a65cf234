"""HDF5 files, and AnnData in each layout that it has had."""

from types import SimpleNamespace

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from somviz.readers.arrays import by_name, read_arrays

RNG = np.random.default_rng(0)
X, PCA = RNG.poisson(0.8, (8, 4)).astype("f4") + np.eye(8, 4, dtype="f4"), RNG.random((8, 3))
CELLS, GENES = [f"c{row}" for row in range(8)], ["ID", "CD4", "TYPE", "Y"]
CODES, KINDS = np.array([0, 1, 0, 1, -1, 0, 1, 0], "i1"), ["B", "T", "B", "T", "", "B", "T", "B"]
DEPTH = RNG.random(8)


def hdf5(fill):
    def write(file):
        with h5py.File(file, "w") as root:
            fill(root)

    return write


def store_sparse(group, matrix, **attributes):
    group.update(data=matrix.data, indices=matrix.indices, indptr=matrix.indptr)
    group.attrs.update(attributes)


def frames(root):
    for name, index, columns in ("obs", CELLS, ["depth", "cell_type"]), ("var", GENES, []):
        root.create_group(name).attrs.update({"_index": "_index", "column-order": columns})
        root[name]["_index"] = index
    root["obsm/X_pca"] = PCA


def current(root):
    frames(root)
    store_sparse(root.create_group("X"), scipy.sparse.csc_array(X), shape=X.shape, **{"encoding-type": "csc_matrix"})
    root.update({"obs/cell_type/codes": CODES, "obs/cell_type/categories": ["B", "T"]})
    root.update({"obs/depth/values": DEPTH, "obs/depth/mask": CODES < 0})


def version_7(root):
    frames(root)
    root.update({"X": X, "obs/depth": DEPTH, "obs/cell_type": CODES, "obs/__categories/cell_type": ["B", "T"]})
    root["obs/cell_type"].attrs["categories"] = root["obs/__categories/cell_type"].ref


def version_6(root):
    store_sparse(root.create_group("X"), scipy.sparse.csr_array(X), h5sparse_shape=X.shape, h5sparse_format="csr")
    root["obs"] = np.rec.fromarrays([np.array(CELLS, "S"), DEPTH, CODES], names="index,depth,cell_type")
    root["var"] = np.rec.fromarrays([np.array(GENES, "S")], names="index")
    root["obsm"] = np.array([(row,) for row in PCA], [("X_pca", "f8", 3)])
    root["uns/cell_type_categories"] = np.array(["B", "T"], "S")


def assert_cells(files, collection):
    assert files.values(collection) == {"X": X.tolist(), "X_pca": PCA.tolist()}
    assert (list(collection.ids), list(collection.descriptors[0].columns)) == (CELLS, GENES)
    assert files.labels(collection) == KINDS


@pytest.mark.parametrize("name", ["t.h5ad", "t.h5"])
@pytest.mark.parametrize("layout", [current, version_7, version_6])
def test_h5ad(files, layout, name):
    assert_cells(files, files.read({name: hdf5(layout)}))


def test_an_anndata_object(files):
    class AnnData(SimpleNamespace):
        obs = obsm = var_names = None

    obs = pd.DataFrame({"depth": DEPTH, "cell_type": pd.Categorical.from_codes(CODES, ["B", "T"])}, CELLS)
    data = AnnData(X=scipy.sparse.csr_matrix(X), obs=obs, obs_names=obs.index, var_names=GENES, obsm={"X_pca": PCA})
    assert_cells(files, read_arrays(by_name(data)))


def test_each_dataset_is_a_table(files):
    def fill(root):
        root.update({"a/features": X, "b/features": PCA, "labels": ["é", "b"] * 4, "ids": CELLS, "seed": 3})
        root["a/loop"] = root

    collection = files.read({"t.h5": hdf5(fill)})
    assert files.values(collection) == {"a features": X.tolist(), "b features": PCA.tolist()}
    assert (list(collection.ids), files.labels(collection)) == (CELLS, ["é", "b"] * 4)


def test_a_matrix_of_genes_by_barcodes(files):
    def fill(root):
        store_sparse(root.create_group("matrix"), scipy.sparse.csc_array(X.T))
        root.update({"matrix/shape": X.T.shape, "matrix/barcodes": CELLS, "matrix/features/name": GENES})

    collection = files.read({"t.h5": hdf5(fill)})
    assert (files.values(collection), list(collection.ids)) == ({"t": X.tolist()}, CELLS)


@pytest.mark.parametrize("way", ["external", "soft", "virtual", "raw"])
@pytest.mark.parametrize("layout", [version_7, lambda root: None])
def test_data_in_other_files_is_never_read(files, tmp_path, layout, way):
    other = str(tmp_path / "other.h5")
    hdf5(lambda root: root.update(X=X))(other)

    def fill(root):
        layout(root)
        root.pop("X", None)
        if way == "virtual":
            virtual = h5py.VirtualLayout(X.shape, X.dtype)
            virtual[:] = h5py.VirtualSource(other, "X", X.shape)
            root.create_virtual_dataset("X", virtual)
        elif way == "raw":
            root.create_dataset("X", X.shape, X.dtype, external=other)
        else:
            root["away"] = h5py.ExternalLink(other, "/")
            root["X"] = h5py.SoftLink("/away/X") if way == "soft" else h5py.ExternalLink(other, "X")

    hdf5(fill)(tmp_path / "t")
    assert "elsewhere" in files.refusal({"t.h5": (tmp_path / "t").read_bytes()})


def test_indices_outside_the_matrix_are_damage(files):
    def fill(root):
        current(root)
        root["X/indices"][0] = 10**6

    assert "damaged" in files.refusal({"t.h5ad": hdf5(fill)})
