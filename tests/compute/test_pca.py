import tracemalloc

import numpy as np
import pytest
from scipy.sparse import random_array
from sklearn.decomposition import PCA

from somviz.compute import pca
from somviz.compute.matrices import SparseMatrix
from somviz.compute.pca import principal_axes


def fading(objects, columns):
    return np.random.default_rng(0).normal(size=(objects, columns)) * 0.97 ** np.arange(columns) + 3


@pytest.mark.parametrize("shape", [(20_000, 30), (40, 9_000), (12, 12), (1_100, 1_050)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_agrees_with_scikit_learn(shape, dtype):
    X = fading(*shape).astype(dtype)
    found, expected = principal_axes(X, 4), PCA(4, svd_solver="full").fit(X.astype(float))
    assert np.allclose(found.mean, expected.mean_)
    assert np.allclose(found.axes, expected.components_, atol=1e-8)
    assert np.allclose(found.variances, expected.explained_variance_)
    assert np.allclose(found.project(X), expected.transform(X.astype(float)), atol=1e-7)


@pytest.mark.parametrize("X", [fading(1, 5), fading(3, 8), np.ones((9, 4)), np.arange(9.0)[:, None] * [1, 2, 3]])
def test_axes_stay_orthonormal_past_the_rank(X):
    found = principal_axes(X, 100)
    assert np.allclose(found.axes @ found.axes.T, np.eye(X.shape[1]))
    assert found.variances.min() >= 0
    assert np.allclose(found.project(X) @ found.axes + found.mean, X)


def test_a_large_offset_changes_nothing():
    X = fading(5_000, 6)
    assert np.allclose(principal_axes(X + 1e8, 3).axes, principal_axes(X, 3).axes, atol=1e-6)


@pytest.mark.parametrize("shape", [(40_000, 30), (60, 20_000)])
def test_threads_change_nothing(shape, monkeypatch):
    X, found = fading(*shape), []
    for threads in "13":
        monkeypatch.setenv("SOMVIZ_THREADS", threads)
        found.append(principal_axes(X, 3).project(X))
    assert np.array_equal(*found)


def test_long_data_is_not_copied(monkeypatch):
    monkeypatch.setenv("SOMVIZ_THREADS", "2")
    X = np.random.default_rng(0).random((200_000, 32), dtype=np.float32)
    tracemalloc.start()
    principal_axes(X, 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2


@pytest.mark.parametrize("sparse", [True, False])
def test_iteration_finds_the_leading_axes(sparse, monkeypatch):
    monkeypatch.setattr(pca, "LARGEST_EXACT", 10)
    rng = np.random.default_rng(0)
    stored = (random_array((300, 500), density=0.05, rng=rng) * 1e30 * 0.9 ** np.arange(500)).tocsr()
    X = SparseMatrix(stored, stored.mean(axis=0), rng.random(300))
    dense = np.asarray(X)
    found, expected = principal_axes(X if sparse else dense, 6), PCA(6, svd_solver="full").fit(dense)
    np.testing.assert_allclose(found.axes, expected.components_, atol=1e-3)
    np.testing.assert_allclose(found.variances, expected.explained_variance_, rtol=1e-3)
    np.testing.assert_allclose(found.project(X if sparse else dense), expected.transform(dense), atol=1e27)
