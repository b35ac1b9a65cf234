import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from somviz.compute import matrices
from somviz.compute.matrices import SparseMatrix


def shifted(seed, rows, columns):
    """Returns a sparse matrix with common and rare columns, and the dense one that it stands for."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, columns)) * (rng.random((rows, columns)) < rng.random(columns) ** 4)
    shift, factors = rng.normal(size=columns), rng.random(rows)
    return SparseMatrix(csr_array(values), shift, factors), values - np.outer(factors, shift)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.integers(1, 40), st.integers(1, 30))
def test_a_sparse_matrix_acts_as_the_dense_one(seed, rows, columns):
    X, dense = shifted(seed, rows, columns)
    rng = np.random.default_rng(seed)
    some = rng.integers(rows, size=7)
    left, right = rng.normal(size=(3, rows)), rng.normal(size=(columns, 3))
    for found, expected in [
        (X, dense),
        (X[some][:, ::2], dense[some][:, ::2]),
        (X[np.ix_(some, [columns - 1, 0])], dense[np.ix_(some, [columns - 1, 0])]),
        (X[rows - 1], dense[-1]),
        (X[some, 0], dense[some, 0]),
        (X @ right, dense @ right),
        (left @ X, left @ dense),
        (X.scaled(left[0]), dense * left[0, :, None]),
        (matrices.products(X[some], X), dense[some] @ dense.T),
        (matrices.squared_lengths(X), (dense**2).sum(axis=1)),
        (matrices.column_means(X), dense.mean(axis=0)),
        (matrices.stacked_rows([X, X[some]]), np.vstack([dense, dense[some]])),
    ]:
        np.testing.assert_allclose(np.asarray(found), expected, atol=1e-10, strict=True)


@pytest.mark.parametrize("saved", [np.asarray, csr_array])
def test_the_values_alone_decide_the_form(saved, monkeypatch):
    monkeypatch.setattr(matrices, "FEWEST_CELLS", 1_000)
    assert isinstance(matrices.in_best_form(saved(np.eye(40))), SparseMatrix)
    assert isinstance(matrices.in_best_form(saved(np.eye(20))), np.ndarray)
    assert isinstance(matrices.in_best_form(saved(np.tri(40))), np.ndarray)
