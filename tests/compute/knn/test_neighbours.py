import numpy as np
import pytest
from scipy.spatial.distance import cdist

from somviz.compute.knn.neighbours import nearest_neighbours


@pytest.mark.parametrize("columns", [2, 30])
def test_the_lists_are_those_of_brute_force_outside_the_group(columns):
    rng = np.random.default_rng(columns)
    X, groups, queries = rng.normal(size=(500, columns)), rng.integers(0, 40, 500), rng.permutation(500)[:300]
    apart = np.where(groups[queries, None] == groups, np.inf, cdist(X[queries], X))
    distances, rows = nearest_neighbours(X, 7, queries=queries, groups=groups)
    assert np.array_equal(rows, np.argsort(apart)[:, :7])
    assert np.allclose(distances, np.sort(apart)[:, :7])


def test_rows_that_run_out_are_marked():
    distances, rows = nearest_neighbours(np.array([[0.0], [1], [3]]), 3)
    assert rows.tolist() == [[1, 2, -1], [0, 2, -1], [1, 0, -1]]
    assert np.isinf(distances[:, 2]).all()


def test_ties_do_not_follow_the_order_of_the_rows():
    halves = np.arange(1000) < 500
    rows = nearest_neighbours(np.arange(1000.0)[:, None] % 2, 5)[1]
    assert np.mean(halves[rows] == halves[:, None]) == pytest.approx(0.5, abs=0.05)
