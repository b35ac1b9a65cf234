import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

from somviz.compute.folds import FOLDS, deal_folds, score_split


@pytest.fixture(scope="module")
def deal(labelled):
    def folds(labels, groups=None, seed=0):
        return deal_folds(labelled(labels, groups=groups, seed=seed))

    return folds


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.integers(1, 40), min_size=1, max_size=8), st.integers(0, 2**32))
def test_each_class_and_the_whole_are_spread_evenly(deal, sizes, seed):
    y = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(sizes)), sizes))
    counts = np.zeros((len(sizes), FOLDS))
    np.add.at(counts, (y, deal(y, seed=seed)), 1)
    assert np.ptp(counts, axis=1).max() <= 1
    assert np.ptp(counts.sum(axis=0)) <= 1


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(0, 2**32), st.integers(1, 30), st.booleans())
def test_a_group_is_never_split_and_no_fold_is_left_empty_without_need(deal, seed, count, overlapping):
    rng = np.random.default_rng(seed)
    labels = rng.random((80, 3)) < 0.3 if overlapping else rng.integers(-1, 3, 80)
    groups = 7 * rng.integers(count, size=80)
    folds = deal(labels, groups, seed)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    classed = labels.any(axis=1) if overlapping else labels >= 0
    assert len(set(folds[classed])) == min(FOLDS, len(set(groups[classed])))


def test_the_groups_of_a_class_go_to_different_folds(deal):
    groups = np.repeat(np.arange(20), np.random.default_rng(0).integers(5, 50, 20))
    assert len(set(zip(groups % 4, deal(groups % 4, groups), strict=True))) == 20


def test_objects_with_no_group_are_not_one_group(deal):
    assert np.bincount(deal(np.arange(50) % 2, np.full(50, -1))).tolist() == [10] * FOLDS


def test_the_seed_decides_the_folds(deal):
    y = np.arange(100) % 2
    assert np.array_equal(deal(y), deal(y))
    assert not np.array_equal(deal(y), deal(y, seed=1))


def test_a_split_scores_the_rest_by_the_training_objects_alone(labelled):
    rng = np.random.default_rng(0)
    y, training = np.arange(300) % 2, np.arange(300) < 200
    X = rng.normal(size=(300, 3)) + y[:, None]
    found = score_split(X, labelled(y), training)
    assert found.objects.tolist() == list(range(200, 300))
    assert found.score == pytest.approx(KNeighborsClassifier(5).fit(X[:200], y[:200]).score(X[200:], y[200:]))
