"""The balanced score, the default k, a measured quantity, and samples."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import load_diabetes
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from somviz.compute.knn import knn_accuracy, score_features
from somviz.compute.knn.distances import space_of, vote_on_sums
from somviz.compute.knn.target import take_rows
from somviz.compute.ranking import interval
from somviz.compute.sampling import stratified_rows
from somviz.compute.supervised.sets import join
from tests.compute.small_studies import labels_and_groups, target_of


def test_each_vote_is_divided_by_its_class_size_and_the_score_is_the_mean_recall():
    rng, y = np.random.default_rng(0), np.repeat([0, 1, 2], [401, 83, 17])
    X = rng.normal(size=(len(y), 3)) + np.eye(3)[y]
    nearest = KNeighborsClassifier(5).fit(X, y).kneighbors(return_distance=False)
    predicted = (np.eye(3)[y[nearest]].sum(axis=1) / np.bincount(y)).argmax(axis=1)
    found = score_features(X, target_of(y))
    assert np.array_equal(found.predicted, predicted)
    assert found.score == found.recall == pytest.approx(balanced_accuracy_score(y, predicted))
    assert found.accuracy == pytest.approx(knn_accuracy(X, y))
    assert found.chance == pytest.approx(1 / 3)


def test_equal_classes_score_as_by_the_plain_vote():
    X, y = np.random.default_rng(0).integers(4, size=(300, 3)) * 1.0, np.arange(300) % 6
    assert score_features(X, target_of(y)).score == pytest.approx(knn_accuracy(X, y))


def test_a_class_with_no_possible_voter_neither_counts_nor_outvotes():
    rng, y = np.random.default_rng(0), np.r_[np.arange(200) % 2, np.arange(2, 42)]
    found = score_features(rng.normal(size=(240, 2)) + 20 * (y[:, None] % 2), target_of(y))
    assert (found.score, found.chance) == (1, 0.5)
    assert found.accuracy < 200 / 240 + 1e-9


@pytest.mark.parametrize(
    ("sizes", "copies", "k"),
    [
        ([2] * 50, 1, 1),
        ([3] * 50, 1, 2),
        ([100] + [2] * 20, 1, 1),
        ([100] * 3 + [2] * 2, 1, 5),
        ([1] * 90 + [4] * 5, 1, 3),
        ([2] * 50, 3, 3),
    ],
)
def test_the_default_k_is_what_the_median_class_has_classmates_for(sizes, copies, k):
    y = np.repeat(np.arange(len(sizes)), np.multiply(sizes, copies))
    assert target_of(y, groups=np.arange(len(y)) // copies).k == k


def test_tiny_classes_that_lie_apart_are_found_beside_large_ones():
    rng, y = np.random.default_rng(0), np.repeat(np.arange(42), [400, 400] + [2] * 40)
    assert score_features(9 * rng.normal(size=(42, 10))[y] + rng.normal(size=(880, 10)), target_of(y)).score == 1


@pytest.mark.parametrize("factor", [1, 1e-200, 1e200])
def test_a_quantity_is_predicted_by_the_neighbours_mean(factor):
    X, y = load_diabetes(return_X_y=True)
    predicted = KNeighborsRegressor(5).fit(X, y).predict(None)
    found = score_features(X, target_of(y * factor))
    assert found.predicted / factor == pytest.approx(predicted)
    assert found.score == pytest.approx(r2_score(y, predicted))
    low, high = interval(found)
    assert found.chance == 0 < low < found.score < high < 0.6


@pytest.mark.parametrize("groups", [None, np.arange(60) // 4])
def test_among_equal_rows_a_quantity_is_predicted_without_the_object_and_its_group(groups):
    X, y = np.arange(60.0)[:, None] // 20, np.random.default_rng(0).normal(size=60)
    own = np.arange(60) if groups is None else groups
    voting = (cdist(X, X) == 0) & (own[:, None] != own)
    assert score_features(X, target_of(y, groups=groups)).predicted == pytest.approx(voting @ y / voting.sum(axis=1))


def test_a_large_sample_keeps_its_rare_classes_and_still_estimates_plain_accuracy():
    rng, y = np.random.default_rng(0), np.repeat([0, 1, 2], [27_000, 3_000, 8])
    X = rng.normal(size=(len(y), 1)) + y[:, None]
    found = score_features(X, target_of(y))
    assert np.bincount(found.classes).tolist() == [6_992, 3_000, 8]
    assert found.accuracy == pytest.approx(knn_accuracy(X, y), abs=0.005)


def test_a_sample_of_very_many_classes_takes_enough_of_each_to_fill_a_vote():
    sample = target_of(np.arange(4_000) % 400).sample(600)
    assert np.bincount(sample.sizes).tolist() == [300, 0, 0, 0, 0, 0, 100]


def test_past_its_least_of_each_class_a_sample_is_uniform():
    y = np.repeat([0, 1, 2], [9_000, 990, 10])
    rows = stratified_rows(np.random.default_rng(0).permutation(10_000), np.arange(10_000), y, 1_000, least=20)
    assert np.bincount(y[rows]).tolist() == pytest.approx([890, 100, 10], rel=0.25)


@settings(derandomize=True, deadline=None, max_examples=120)
@given(st.integers(0, 2**32), st.integers(4, 150), st.integers(0, 6), st.integers(0, 2), st.sampled_from([1, 5, 40]))
def test_the_vote_on_summed_distances_is_the_exact_vote_on_the_joined_columns(seed, count, group_count, kind, k):
    rng = np.random.default_rng(seed)
    labels, groups = labels_and_groups(rng, count, group_count, kind == 1, density=0.4)
    target = target_of(rng.normal(size=count) if kind == 2 else labels, groups=groups, k=k)
    if not target.can_be_scored:
        return
    first = rng.integers(3, size=(count, 2)) + 1e6  # with many ties
    tables, weights = [take_rows(first, target.voters), take_rows(first[:, :1] * 7, target.voters)], np.array([1.0, 2])
    (found,) = vote_on_sums(list(map(space_of, tables)), target.renumbered(), [weights])
    exact = target.vote(join(tables, weights))
    assert np.allclose(found[:3], exact[:3])
