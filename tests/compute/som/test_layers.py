import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits

from somviz.compute.som.lattice import Lattice
from somviz.compute.som.layers import cluster_units, typical_objects, u_matrix, unit_means
from somviz.compute.som.trainer import train_maps

quick = settings(derandomize=True, deadline=None, max_examples=20, database=None)
small_maps = given(st.integers(2, 7), st.integers(1, 5), st.integers(0, 99))


@quick
@small_maps
def test_the_u_matrix_is_the_mean_distance_to_the_units_around(side, columns, seed):
    codebook, places = np.random.default_rng(seed).normal(size=(side**2, columns)), list(np.ndindex(side, side))
    expected = np.mean(cdist(codebook, codebook), axis=1, where=cdist(places, places, "chebyshev") == 1)
    assert np.allclose(u_matrix(codebook, Lattice((side, side))), expected.reshape(side, side))


@quick
@small_maps
def test_the_typical_object_is_the_first_of_the_nearest_on_its_unit(side, columns, seed):
    rng = np.random.default_rng(seed)
    X, codebook = rng.integers(3, size=(30, columns)).astype(np.float32), rng.integers(3, size=(side**2, columns))
    distances = cdist(X, codebook)
    units = distances.argmin(axis=1)
    expected = [min(np.flatnonzero(units == u), key=lambda i: distances[i, u], default=-1) for u in range(side**2)]
    assert typical_objects(X, codebook, units).tolist() == expected


@pytest.mark.parametrize("side", [6, 96])
def test_clusters_are_numbered_by_their_hits_and_empty_units_only_follow(side):
    band = np.repeat(np.arange(3), side**2 // 3)
    codebook = 20 * np.eye(3, 8)[band] + np.random.default_rng(0).normal(size=(side**2, 8))
    hits = np.array([1, 5, 2])[band]
    codebook[0], hits[0] = 1e4 * np.eye(8)[0], 0
    clusters = cluster_units(codebook, hits, Lattice((side, side)), 3, seed=0)
    assert np.array_equal(clusters, np.array([2, 0, 1])[band].reshape(side, side))


@pytest.mark.parametrize(("side", "count"), [(16, 4), (16, 10), (32, 20)])
def test_clusters_are_as_tight_as_the_best_of_ten_k_means(side, count):
    (trained,) = train_maps(load_digits().data, [Lattice((side, side))], seed=0)
    clusters = cluster_units(
        trained.codebook, np.bincount(trained.units, minlength=side**2), trained.lattice, count, seed=0
    )
    vectors, labels = trained.codebook[trained.units], clusters.ravel()[trained.units]
    spread = sum(vectors[labels == c].var(axis=0).sum() * (labels == c).sum() for c in range(count))
    assert spread < 1.04 * KMeans(count, n_init=10, random_state=0).fit(vectors).inertia_


@pytest.mark.parametrize(("values", "expected"), [([0, 0, 0, 0], [0, 0, 0, 0]), ([0.1, 0.7, 0.7, 0.7], [1, 0, 0, 0])])
def test_there_are_no_more_clusters_than_different_units(values, expected):
    clusters = cluster_units(np.outer(values, [1.0, 3.0]), np.ones((2, 2)), Lattice((2, 2)), 5, seed=0)
    assert clusters.ravel().tolist() == expected


def test_the_u_matrix_of_hexagons_takes_six_neighbours():
    lattice = Lattice((5, 7), "hex")
    assert np.allclose(u_matrix(3 * lattice.positions(), lattice), 3)


def test_an_object_is_not_typical_for_having_many_gaps():
    X = np.array([[1, np.nan, np.nan, np.nan], [0.9, 0.9, 0.9, 0.9], [np.nan] * 4])
    assert typical_objects(X, np.zeros((1, 4)), np.zeros(3, int)).tolist() == [1]


def test_unit_means_pass_over_gaps_and_smoothed_ones_follow_the_codebook():
    means = unit_means(np.array([1, 3, np.nan, np.nan, 7]) + 1e9, np.array([0, 0, 0, 1, 3]), Lattice((2, 2)))
    assert np.allclose(means - 1e9, [2, np.nan, np.nan, 7], equal_nan=True)
    X = load_digits().data
    (trained,) = train_maps(X, [Lattice((8, 11), "hex")], seed=0)
    assert abs(unit_means(X[:, 20], trained.units, trained.lattice, smooth=True) - trained.codebook[:, 20]).mean() < 0.2


def test_arrays_that_do_not_belong_together_are_refused():
    codebook = np.eye(4)
    with pytest.raises(ValueError, match="3×3"):
        u_matrix(codebook, Lattice((3, 3)))
    with pytest.raises(ValueError, match="not all 0"):
        cluster_units(codebook, np.zeros(4), Lattice((2, 2)), 2, seed=0)
    with pytest.raises(ValueError, match="do not fit"):
        typical_objects(codebook, codebook, np.array([0, 1, 2, 4]))
