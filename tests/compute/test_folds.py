import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from somviz.compute.folds import FOLDS, deal_folds, score_held_out, score_split
from somviz.compute.knn import score_features


def unchanged(training, progress):
    return lambda rows: rows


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


@pytest.mark.parametrize("grouped", [False, True])
def test_each_object_scores_as_in_scikit_learns_cross_validation(labelled, deal, grouped):
    rng = np.random.default_rng(0)
    y, groups = rng.integers(2, size=300), rng.integers(25, size=300) if grouped else None
    X = rng.normal(size=(300, 6)) + 0.6 * y[:, None]
    found = score_held_out(X, labelled(y, groups=groups), fit=lambda rows, _: PCA(2).fit(rows).transform)
    model = make_pipeline(PCA(2), KNeighborsClassifier(5))
    predicted = cross_val_predict(model, X, y, cv=PredefinedSplit(deal(y, groups)))
    assert np.array_equal(found.scores, predicted == y)
    confusions = confusion_matrix(y, predicted, normalize="true")
    assert found.confused_share == pytest.approx(confusions[found.confused_from, found.confused_to])


def test_precision_counts_the_members_among_the_nearest_of_the_other_folds(labelled, deal):
    rng = np.random.default_rng(0)
    X, keywords = rng.normal(size=(150, 3)), rng.random((150, 4)) < 0.2
    folds = deal(keywords)
    nearest = np.argsort(np.where(folds[:, None] == folds, np.inf, cdist(X, X)))[:, :5]
    shares = keywords[nearest].mean(axis=1)
    found = score_held_out(X, labelled(keywords), fit=unchanged)
    assert found.scores == pytest.approx(shares[keywords])
    assert found.score == pytest.approx(shares.mean(axis=0, where=keywords).mean())


def test_a_reducer_is_fitted_on_the_other_folds_with_their_unlabelled_objects(labelled, deal):
    y, groups, seen = np.arange(120) % 3 - 1, np.arange(120) // 4, []

    def fit(training, progress):
        seen.append(training[:, 0].tolist())
        return lambda rows: rows

    found = score_held_out(np.arange(120.0)[:, None], labelled(y, groups=groups), fit=fit)
    assert seen == [np.flatnonzero(deal(y, groups) != fold).tolist() for fold in range(FOLDS)]
    assert found.objects.tolist() == np.flatnonzero(y >= 0).tolist()


def test_a_reducer_that_learns_its_rows_by_heart_gains_nothing(labelled):
    rng = np.random.default_rng(0)
    X, y = np.arange(600.0)[:, None], rng.integers(2, size=600)

    def by_heart(training, progress):
        return lambda rows: np.where(np.isin(rows, training), y[rows.astype(int)], rng.random(rows.shape))

    assert score_features(by_heart(X, None)(X), labelled(y)).score == 1
    assert score_held_out(X, labelled(y), fit=by_heart).score == pytest.approx(0.5, abs=0.07)


def test_near_copies_in_one_group_never_vote_for_each_other(labelled):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(200), 8)
    X, y = rng.normal(size=(200, 4))[groups] + 1e-3 * rng.normal(size=(1_600, 4)), groups % 2
    assert score_held_out(X, labelled(y), fit=unchanged).score > 0.99
    assert score_held_out(X, labelled(y, groups=groups), fit=unchanged).score < 0.6
    nearest = np.argsort(np.where(groups[:, None] == groups, np.inf, cdist(X, X)))[:, :5]
    assert np.array_equal(score_features(X, labelled(y, groups=groups)).scores, (y[nearest].sum(axis=1) > 2) == y)


def test_a_large_collection_is_scored_on_the_sample_of_the_ranking(labelled):
    y = np.arange(12_000) % 2
    X = np.random.default_rng(0).random((12_000, 1)) + 3 * y[:, None]
    found = score_held_out(X, labelled(y), fit=unchanged)
    assert (len(found.objects), found.score) == (10_000, 1)
    assert np.array_equal(found.objects, score_features(X, labelled(y)).objects)


def test_two_groups_are_enough_and_one_is_not(labelled):
    y = np.arange(40) % 2
    X = y[:, None] * 1.0
    assert score_held_out(X, labelled(y, groups=np.arange(40) // 20), fit=unchanged).score == 1
    assert np.isnan(score_held_out(X, labelled(y, groups=np.zeros(40, int)), fit=unchanged).score)


def test_progress_rises_to_one(labelled):
    shares = []
    score_held_out(np.arange(50.0)[:, None], labelled(np.arange(50) % 2), fit=unchanged, progress=shares.append)
    assert np.diff(shares).min() > -1e-12
    assert shares[-1] == pytest.approx(1)


def test_a_split_scores_the_rest_by_the_training_objects_alone(labelled):
    rng = np.random.default_rng(0)
    y, training = np.arange(300) % 2, np.arange(300) < 200
    X = rng.normal(size=(300, 3)) + y[:, None]
    found = score_split(X, labelled(y), training)
    assert found.objects.tolist() == list(range(200, 300))
    assert found.score == pytest.approx(KNeighborsClassifier(5).fit(X[:200], y[:200]).score(X[200:], y[200:]))
