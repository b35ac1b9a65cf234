import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier

from somviz.compute.knn import knn_accuracy, score_features
from somviz.compute.parallel import quiet
from somviz.compute.scaling import fit_scaler
from tests.compute.small_studies import target_of


def brute_weights(X, k):
    squares = cdist(X, X, "sqeuclidean") + np.diag(np.full(len(X), np.inf))
    kth = np.sort(squares)[:, [k - 1]]
    nearer, tied = squares < kth, squares == kth
    return nearer + tied * (k - nearer.sum(axis=1, keepdims=True)) / tied.sum(axis=1, keepdims=True)


def brute_scores(X, y, k=5):
    votes = brute_weights(X, min(k, len(X) - 1)) @ np.eye(y.max() + 1)[y]
    winners = np.isclose(votes, votes.max(axis=1, keepdims=True))
    return winners[np.arange(len(y)), y] / winners.sum(axis=1)


def score(X, membership, progress=quiet, **options):
    target = target_of(membership, **{"overlapping": False, "balanced": False, "k": 5} | options)
    return score_features(X, target, progress)


def one_hot(y):
    return y[:, None] == np.arange(y.max() + 1)


def discrete(columns, objects=500):
    rng = np.random.default_rng(columns)
    y = rng.integers(4, size=objects)
    return (rng.integers(7 if columns < 7 else 2, size=(objects, columns)) + y[:, None] // 2).astype(float), y


def blobs(objects, columns):
    rng = np.random.default_rng(0)
    y = (rng.random(objects) < 0.3).astype(int)
    return rng.normal(size=(objects, columns)) + y[:, None] / np.sqrt(columns), y


@pytest.mark.parametrize(("objects", "columns"), [(5_000, 1), (5_000, 4), (2_500, 12), (2_500, 100), (100, 2_000)])
def test_it_agrees_with_scikit_learn_where_nothing_ties(objects, columns):
    X, y = blobs(objects, columns)
    predicted = KNeighborsClassifier(5).fit(X, y).predict(None)
    result = score(X, one_hot(y))
    assert np.array_equal(result.scores, predicted == y)
    assert (result.score, result.accuracy, knn_accuracy(X, y)) == pytest.approx((np.mean(predicted == y),) * 3)
    assert result.recall == pytest.approx(balanced_accuracy_score(y, predicted))
    assert result.chance == pytest.approx(1 - y.mean())


@pytest.mark.parametrize("k", [1, 5, 40])
@pytest.mark.parametrize("columns", [1, 2, 4, 8, 30])
def test_ties_are_shared(columns, k):
    X, y = discrete(columns, 1_100)
    assert np.allclose(score(X, one_hot(y), k=k).scores, brute_scores(X, y, k))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.data(), st.integers(2, 25), st.sampled_from([1, 2, 9]), st.integers(1, 7))
def test_any_small_table_agrees_with_brute_force(data, objects, columns, k):
    X = data.draw(arrays(int, (objects, columns), elements=st.integers(-2, 2)))
    y = data.draw(arrays(int, objects, elements=st.integers(0, 3), fill=st.nothing()))
    assert knn_accuracy(X, y, k) == pytest.approx(brute_scores(X, y, k).mean())


@pytest.mark.parametrize("columns", [2, 30])
def test_row_order_and_class_names_do_not_matter(columns):
    X, y = discrete(columns)
    order = np.random.default_rng(0).permutation(len(y))
    assert knn_accuracy(X[order], np.array(["d", "b", "a", "c"])[y[order]]) == knn_accuracy(X, y)


@pytest.mark.parametrize("columns", [3, 30])
@pytest.mark.parametrize(
    "change",
    [
        lambda X: X + 1e8,
        lambda X: X / 10 + 1_000,
        lambda X: (X / 10 + 5).astype(np.float32),
        lambda X: X * 1e200,
        lambda X: X * 1e-200,
        lambda X: np.insert(X, 1, 1e30, axis=1),
        lambda X: np.asfortranarray(X, np.uint8),
    ],
)
def test_ties_survive_offsets_factors_and_rounding(columns, change):
    X, y = discrete(columns)
    assert knn_accuracy(change(X), y) == pytest.approx(brute_scores(X, y).mean())


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("columns", [3, 30])
def test_ties_survive_standard_scaling(columns, dtype):
    X, y = discrete(columns)
    X = np.random.default_rng(0).permuted(np.repeat(X[:, :1], columns, axis=1), axis=0)  # the same spread in each
    values = (X + np.arange(columns)).astype(dtype)
    assert np.allclose(score(fit_scaler(values, "standard").apply(values), one_hot(y)).scores, brute_scores(X, y))


def test_neighbours_stay_exact_in_clusters_too_tight_for_float32():
    X, y = blobs(1_500, 20)
    X[::2] += 1e5
    X[7] = -1e9
    assert np.array_equal(score(X, one_hot(y)).scores, brute_scores(X, y))


def test_a_tie_among_all_objects_is_followed_to_the_end():
    assert knn_accuracy(np.eye(300), np.arange(300) < 200) == pytest.approx(2 / 3)


def test_a_duplicate_votes_for_its_twin():
    X = np.repeat(blobs(50, 3)[0], 2, axis=0)
    assert knn_accuracy(X, np.arange(100) // 2, k=1) == 1
    assert knn_accuracy(X, np.arange(100) % 2, k=1) == 0


@pytest.mark.parametrize("columns", [0, 3])
def test_among_equal_rows_the_largest_class_wins(columns):
    assert knn_accuracy(np.ones((300_000, columns)), np.arange(300_000) % 4 > 0) == 0.75


def test_a_million_objects_on_a_lattice():
    X = np.random.default_rng(0).integers(50, size=(1_000_000, 2))
    assert knn_accuracy(X, X.sum(axis=1) % 2) == 1


def test_no_rows_by_rows_matrix_is_formed(monkeypatch):
    monkeypatch.setenv("SOMVIZ_THREADS", "2")
    X, y = blobs(10_000, 16)
    knn_accuracy(X[:50], y[:50])  # compiles
    tracemalloc.start()
    knn_accuracy(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6


@pytest.mark.parametrize("empty", [None, np.nan, "", pd.NA])
def test_objects_without_a_label_take_no_part(empty):
    X, y = discrete(2)
    labels = [[1, "1", 2.5, empty][code] for code in y]
    expected = pytest.approx(brute_scores(X[y < 3], y[y < 3]).mean())
    assert knn_accuracy(X, labels) == expected
    result = score(X, one_hot(y)[:, :3])
    assert result.score == expected
    assert np.array_equal(result.objects, np.flatnonzero(y < 3))


@pytest.mark.parametrize("columns", [2, 30])
def test_overlapping_classes_are_scored_by_precision(columns):
    X, _ = discrete(columns)
    membership = np.random.default_rng(0).random((500, 5)) < [0.4, 0, 0.1, 0, 0.02]
    membership[17, 1] = True  # too small to judge
    judged = membership & (membership.sum(axis=0) >= 2)
    shares = brute_weights(X, 5) @ membership / 5
    result = score(X, membership, overlapping=True)
    assert np.array_equal((result.owners, result.classes), np.nonzero(judged))
    assert np.allclose(result.scores, shares[judged])
    assert result.score == pytest.approx(np.mean([shares[judged[:, c], c].mean() for c in (0, 2, 4)]))
    assert result.chance == pytest.approx(membership[:, [0, 2, 4]].mean())
    assert np.isnan(result.recall)


@pytest.mark.parametrize("overlapping", [False, True])
@pytest.mark.parametrize("labelled", [0, 1])
def test_too_few_labels_give_no_score(labelled, overlapping):
    result = score(np.eye(4), np.arange(4)[:, None] < labelled, overlapping=overlapping)
    assert np.isnan([result.score, result.recall, result.chance]).all()
    assert result.objects.size == result.scores.size == 0


def test_a_large_collection_scores_the_same_sample_against_all():
    X, y = blobs(12_000, 2)
    result = score(X, one_hot(y))
    assert len(set(result.objects)) == 10_000
    assert np.array_equal(result.scores, (KNeighborsClassifier(5).fit(X, y).predict(None) == y)[result.objects])
    assert np.array_equal(score(X[:, :1], one_hot(y)).objects, result.objects)
    assert not np.array_equal(score(X, one_hot(y), seed=1).objects, result.objects)


@pytest.mark.parametrize("columns", [4, 30])
def test_threads_change_nothing(monkeypatch, columns):
    X, y = discrete(columns, 5_000)
    results = []
    for threads in "13":
        monkeypatch.setenv("SOMVIZ_THREADS", threads)
        results.append(score(X, one_hot(y)).scores)
    assert np.array_equal(*results)


def test_progress_rises_to_one():
    X, y = blobs(2_000, 20)
    shares = []
    score(X, one_hot(y), progress=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1


@pytest.mark.parametrize(
    ("X", "y", "k", "message"),
    [
        (np.eye(3), [0, 1], 5, "2 labels"),
        (np.arange(3), [0, 1, 1], 5, "table"),
        (np.eye(3), np.eye(3), 5, "one label per object"),
        (np.eye(3), [0, None, None], 5, "at least two"),
        (np.eye(3), [0, 1, 1], 0, "k must"),
        ([[0], [np.nan]], [0, 1], 5, "missing"),
        ([[0], [-np.inf]], [0, 1], 5, "infinite"),
    ],
)
def test_wrong_input_is_refused(X, y, k, message):
    with pytest.raises(ValueError, match=message):
        knn_accuracy(X, y, k)
