"""What Python callers hold in memory."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

from somviz.readers.arrays import by_name, read_arrays
from somviz.readers.sources import ColumnNames

X = np.random.default_rng(0).random((8, 3)) * (np.arange(24).reshape(8, 3) % 4 > 0)
KINDS = ["oak", "elm"] * 4
COLUMNS = dict(zip("abc", X.T, strict=True))


class Tensor:
    """Converts to NumPy only once it is detached, as PyTorch's do."""

    def __init__(self, values, *, attached=True):
        self.values, self.attached, self.shape = np.asarray(values), attached, np.shape(values)

    def __array__(self, dtype=None, copy=None):
        assert not self.attached
        return self.values

    def __dlpack__(self):
        raise NotImplementedError

    def detach(self):
        return Tensor(self.values, attached=False)

    def cpu(self):
        return self

    def is_floating_point(self):
        return self.values.dtype.kind == "f"

    def element_size(self):
        return self.values.itemsize


@pytest.mark.parametrize(
    "data",
    [
        X,
        Tensor(X),
        scipy.sparse.coo_array(X),
        scipy.sparse.lil_matrix(X),
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).astype(pd.SparseDtype(float, 0)),
        pa.table(COLUMNS),
        pa.record_batch(COLUMNS),
        pa.array(X.tolist()),
        pl.DataFrame(COLUMNS),
        pl.DataFrame({"vector": X}),
        pl.Series(X.tolist()),
    ],
    ids=lambda data: type(data).__name__,
)
def test_kinds_of_data(files, data):
    assert files.values(read_arrays(by_name(data))) == {"data": X.tolist()}


@pytest.mark.parametrize(
    "labels", [pa.array(KINDS), pl.Series(KINDS), pl.Series("k", KINDS, pl.Categorical), pl.DataFrame({"k": KINDS})]
)
def test_kinds_of_labels(files, labels):
    assert files.labels(read_arrays({"x": X}, labels)) == KINDS


def test_a_tensor_of_labels(files):
    assert files.labels(read_arrays({"x": X}, Tensor([3, 5] * 4))) == ["3", "5"] * 4


def test_a_frame_has_roles_as_a_file_does(files):
    frame = pl.DataFrame(COLUMNS | {"id": list("stuvwxyz"), "tags": [["a", "b"], ["b"]] * 4, "k": [3, 5] * 4})
    collection = read_arrays({"t": frame}, names=ColumnNames(label="k"))
    assert (files.values(collection), list(collection.ids)) == ({"t": X.tolist()}, list("stuvwxyz"))
    assert [files.labels(collection, index) for index in (0, 1)] == [["3", "5"] * 4, ["a+b", "b"] * 4]


def test_the_callers_sparse_matrix_is_left_as_it_was(files):
    matrix = scipy.sparse.csr_array(([0.0, 2, 1, 3], [2, 1, 1, 0], [0, 3, 4]), shape=(2, 3))
    assert files.values(read_arrays({"x": matrix})) == {"x": [[0, 3, 0], [3, 0, 0]]}
    assert matrix.data.tolist() == [0, 2, 1, 3]
