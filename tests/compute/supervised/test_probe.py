import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from somviz.compute.folds import deal_folds
from somviz.compute.supervised import probe
from somviz.compute.supervised.probe import linear_probe
from tests.compute.small_studies import target_of


def test_classes_score_as_by_scikit_learns_shrinkage_lda():
    X, y = load_digits(return_X_y=True)
    target, model = target_of(y), LinearDiscriminantAnalysis("lsqr", shrinkage=0.1)
    expected = cross_val_predict(model, X, y, cv=PredefinedSplit(deal_folds(target)))
    found = linear_probe(X, target)
    assert np.mean(found.score.predicted == expected) > 0.98
    assert np.array_equal(found.classes[:, 0], found.score.predicted)
    assert found.probabilities[:, 0].mean() == pytest.approx(found.score.accuracy, abs=0.02)


def test_a_quantity_scores_as_by_scikit_learns_ridge():
    X, y = load_diabetes(return_X_y=True)
    expected = cross_val_predict(RidgeCV(), X, y, cv=PredefinedSplit(deal_folds(target_of(y))))
    assert linear_probe(X + 1e6, target_of(y)).score.score == pytest.approx(r2_score(y, expected), abs=0.015)


@pytest.mark.parametrize("noise", [0, 1])
def test_many_tiny_classes_that_lie_apart_are_not_masked(noise):
    rng, y = np.random.default_rng(0), np.arange(200) // 2
    X = 30 * rng.normal(size=(100, 16))[y] + noise * rng.normal(size=(200, 16))
    assert linear_probe(X, target_of(y)).score.score == 1


def test_a_rare_class_weighs_as_much_as_a_common_one():
    y = (np.arange(3_000) < 150).astype(int)
    found = linear_probe(np.random.default_rng(0).normal(size=(3_000, 2)) + [1.5, 0] * y[:, None], target_of(y)).score
    assert found.score == pytest.approx(0.773, abs=0.04)  # Φ(0.75), the best that there is
    assert found.accuracy > 0.94


def test_a_group_is_never_on_both_sides():
    rng, groups = np.random.default_rng(0), np.arange(600) // 6
    X = rng.normal(size=(100, 150))[groups] + 0.1 * rng.normal(size=(600, 150))
    assert linear_probe(X, target_of(groups % 2)).score.score > 0.95
    assert linear_probe(X, target_of(groups % 2, groups=groups)).score.score < 0.65


@pytest.mark.parametrize("components", [1_024, 64])
def test_a_wide_table_is_probed_on_its_components(monkeypatch, components):
    monkeypatch.setattr(probe, "COMPONENTS", components)
    rng, y = np.random.default_rng(0), np.arange(200) % 4
    X = rng.normal(size=(200, 20)) + 4 * np.eye(20)[y]
    wide = X @ np.linalg.qr(rng.normal(size=(900, 20)))[0].T
    assert linear_probe(wide, target_of(y)).score.score == pytest.approx(linear_probe(X, target_of(y)).score.score)


def test_overlapping_classes_score_the_share_of_members_ranked_first():
    rng = np.random.default_rng(0)
    keywords = rng.random((1_000, 4)) < 0.2
    assert linear_probe(keywords + 0.05 * rng.normal(size=(1_000, 4)), target_of(keywords)).score.score == 1
    for idle in (rng.normal(size=(1_000, 4)), np.ones((1_000, 1))):
        assert linear_probe(idle, target_of(keywords)).score.score == pytest.approx(0.2, abs=0.04)
