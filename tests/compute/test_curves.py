import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from somviz.compute import curves
from somviz.compute.curves import doubling, prepare_folds, score_curve
from somviz.compute.folds import deal_folds
from somviz.compute.knn import knn_accuracy, prepare_target

RNG = np.random.default_rng(0)
Y = RNG.integers(2, size=300)
X = RNG.normal(size=(300, 20)) * 0.9 ** np.arange(20) + 0.3 * Y[:, None]


def test_the_default_dims_double_up_to_the_last():
    assert [doubling(most) for most in (1, 3, 6, 16, 20)] == [
        [1],
        [1, 2, 3],
        [1, 2, 3, 4, 6],
        [1, 2, 3, 4, 8, 16],
        [1, 2, 3, 4, 8, 16, 20],
    ]


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("method", ["pca", "first"])
def test_each_object_scores_as_in_scikit_learns_cross_validation(labelled, method, grouped):
    target = labelled(Y, groups=np.arange(300) // 12 if grouped else None)
    curve = score_curve(prepare_folds(X, target, held_out=True), method, None)
    assert curve.dims == doubling(20)
    for d, found in zip(curve.dims, curve.scores, strict=True):
        reducer = PCA(d) if method == "pca" else FunctionTransformer(lambda rows, d=d: rows[:, :d])
        model = make_pipeline(reducer, KNeighborsClassifier(5))
        predicted = cross_val_predict(model, X, Y, cv=PredefinedSplit(deal_folds(target)))
        assert np.array_equal(found.scores, predicted == Y)


def test_a_quantity_is_predicted_from_the_other_folds():
    quantity = X[:, 0] + X[:, 9]
    target = prepare_target(300, np.array([0, 300]), np.arange(300), quantity=quantity)
    expected = cross_val_predict(KNeighborsRegressor(5), X[:, :16], quantity, cv=PredefinedSplit(deal_folds(target)))
    (found,) = score_curve(prepare_folds(X, target, held_out=True), "first", [16]).scores
    np.testing.assert_allclose(found.predicted, expected)


def test_precision_counts_the_members_among_the_nearest_of_the_other_folds(labelled):
    keywords = np.random.default_rng(1).random((300, 4)) < 0.2
    folds = deal_folds(target := labelled(keywords))
    nearest = np.argsort(np.where(folds[:, None] == folds, np.inf, cdist(X, X)))[:, :5]
    found = prepare_folds(X, target, held_out=True).all_columns
    assert found.scores == pytest.approx(keywords[nearest].mean(axis=1)[keywords])


def test_a_reducer_is_fitted_on_the_other_folds_with_their_unlabelled_objects(labelled):
    target = labelled(np.arange(120) % 3 - 1, groups=np.arange(120) // 4)
    shared = prepare_folds(np.arange(120.0)[:, None], target, held_out=True)
    seen = [sorted(fold.source.X[fold.source.training, 0]) for fold in shared.folds]
    assert seen == [np.flatnonzero(deal_folds(target) != fold).tolist() for fold in range(5)]
    assert len(shared.all_columns.objects) == 80


def test_the_papers_protocol_scores_each_object_by_all_others(labelled):
    (found,) = score_curve(prepare_folds(X, labelled(Y), held_out=False), "pca", [8]).scores
    assert found.score == pytest.approx(knn_accuracy(PCA(8).fit_transform(X), Y))


def test_folds_are_scored_only_until_enough_objects_have_been(labelled, monkeypatch):
    for name, value in {"MOST_OBJECTS": 200, "ENOUGH_NESTED": 100, "ENOUGH_TRAINED": 40}.items():
        monkeypatch.setattr(curves, name, value)
    shared, shares = prepare_folds(X, labelled(Y), held_out=True), []
    assert (len(shared.folds[0].source.X), len(shared.all_columns.objects)) == (200, 120)
    assert len(score_curve(shared, "som", [2], shares.append, seed=0, lattice=4).scores[0].objects) == 40
    assert np.diff(shares).min() > -1e-12


def test_two_groups_are_enough(labelled):
    y = np.arange(40) % 2
    assert (
        prepare_folds(y[:, None] * 1.0, labelled(y, groups=np.arange(40) // 20), held_out=True).all_columns.score == 1
    )
