"""A sparse matrix gives what the same values give as a dense one."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from somviz.compute.curves import prepare_folds, score_curve
from somviz.compute.fractal import correlation_curve
from somviz.compute.knn import score_features
from somviz.compute.knn.neighbours import nearest_neighbours
from somviz.compute.matrices import SparseMatrix
from somviz.compute.scaling import STAGES, fit_scaler, profile_columns
from somviz.compute.selection import select_for_target
from somviz.compute.supervised.probe import linear_probe
from somviz.compute.supervised.sets import predict, score_set

RNG = np.random.default_rng(0)
Y = np.arange(200) % 4
COUNTS = RNG.poisson(3 * np.exp(RNG.normal(size=(4, 300)))[Y] / np.arange(1, 301)).astype(float)
COUNTS[:, 7], COUNTS[:3], COUNTS[20] = 0, 0, COUNTS[10]
UNTIDY = COUNTS * RNG.choice([1, 1, 1, -1, 1e3], COUNTS.shape) + np.where(RNG.random(COUNTS.shape) < 0.01, np.nan, 0)
UNTIDY[:, 3], UNTIDY[:, 4] = np.nan, 5


def both(values, scaling):
    """Returns the values scaled as a dense matrix, and as a sparse one."""
    return [fit_scaler(form, scaling).apply(form) for form in (values, SparseMatrix.of(csr_array(values)))]


@pytest.mark.parametrize("values", [COUNTS, UNTIDY, UNTIDY * 1e200], ids=["counts", "untidy", "huge"])
def test_profiles_and_scalings_agree(values):
    dense, sparse = profile_columns(values), profile_columns(SparseMatrix.of(csr_array(values)))
    for name, expected in vars(dense).items():
        np.testing.assert_allclose(getattr(sparse, name), expected, rtol=1e-9, atol=1e-12 * np.nanmax(values))
    for scaling in STAGES:
        dense, sparse = both(values, scaling)
        assert sparse.stored.nnz <= np.count_nonzero(values)
        np.testing.assert_allclose(np.asarray(sparse), dense, atol=1e-9 * np.abs(dense).max())


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("scaling", ["none", "standard", "unit", "centred-hellinger"])
def test_the_vote_agrees_down_to_its_ties(labelled, scaling, dtype):
    forms = both(COUNTS.astype(dtype), scaling)
    for groups in (None, np.arange(200) // 5):
        dense, sparse = (score_features(form, labelled(Y, groups=groups)) for form in forms)
        np.testing.assert_allclose(sparse.scores, dense.scores)
    dense, sparse = (nearest_neighbours(form, 7)[0] for form in forms)
    np.testing.assert_allclose(sparse, dense, rtol=1e-5, atol=1e-6)


def test_all_that_builds_on_the_vote_agrees(labelled):
    target, other, weights = labelled(Y), RNG.normal(size=(200, 3)), np.array([0.75, 0.25])

    def figures(X):
        folds = prepare_folds(X, target, held_out=True)
        return [
            linear_probe(X, target).score.score,
            score_set([X, other], weights, target).score,
            *predict([X, other], [X[5:9], other[5:9]], weights, target)[1],
            *(score.score for method in ("first", "pca") for score in score_curve(folds, method, [2, 16]).scores),
            *select_for_target(X, target, max_features=2).score,
            correlation_curve(X).dimension,
        ]

    dense, sparse = map(figures, both(COUNTS, "centred"))
    np.testing.assert_allclose(sparse, dense, atol=0.011)
