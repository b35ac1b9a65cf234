import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from somviz.compute.knn import knn_accuracy, score_features
from somviz.compute.ranking import p_value
from somviz.compute.supervised import sets
from somviz.compute.supervised.probe import linear_probe
from somviz.compute.supervised.scalings import choose_scaling
from somviz.compute.supervised.sets import join, predict, score_sets
from tests.compute.small_studies import labels_and_groups, target_of

Y = np.arange(480) % 8


@pytest.fixture(scope="module")
def tables():
    """Three that each hold one bit of the class, in units of their own, and one of noise."""
    rng = np.random.default_rng(0)
    bits = [((Y[:, None] >> bit & 1) * 4 + rng.normal(size=(480, 2))) * 100**bit for bit in range(3)]
    return [*bits, rng.normal(size=(480, 2))]


@pytest.mark.parametrize("labels", [Y, Y * 1.0, (Y[:, None] >> np.arange(3) & 1) > 0])
def test_the_set_takes_the_descriptors_that_complete_each_other_and_no_noise(tables, labels):
    target = target_of(labels)
    found = score_sets(tables, target)
    assert (found.smaller.weights > 0).tolist() == [True, True, True, False]
    assert found.best.score.score > 0.95
    assert all(p_value(found.best.score, pair) < 0.01 for pair in found.pairs.values())
    assert found.pairs[0, 2].score == pytest.approx(score_features(join(tables, [1, 0, 1, 0]), target).score, abs=1e-3)


def test_a_search_among_many_voters_gives_the_same_scores(tables, monkeypatch):
    compared = score_sets(tables, target_of(Y))
    monkeypatch.setattr(sets, "MOST_COMPARED", 0)
    searched = score_sets(tables, target_of(Y))
    for a, b in [(compared.best.score, searched.best.score), (compared.pairs[0, 3], searched.pairs[0, 3])]:
        assert np.mean(a.scores == b.scores) > 0.99


def test_a_descriptor_that_needs_no_help_stands_alone(tables):
    assert score_sets([*tables[:2], 9 * np.eye(8)[Y]], target_of(Y)).best.weights.tolist() == [0, 0, 1]


def test_on_noise_the_set_scores_chance():
    rng, target = np.random.default_rng(0), target_of(np.arange(100) % 2)
    assert np.mean([score_sets(rng.random((4, 100, 5)), target).best.score.score for _ in range(30)]) < 0.515


def test_new_objects_get_scikit_learns_predictions(tables):
    weights, y = [0.5, 0.1, 0, 0.4], Y % 2
    joined, old, new = join(tables, weights), [X[:400] for X in tables], [X[400:] for X in tables]
    model = KNeighborsClassifier(5).fit(joined[:400], y[:400])
    predicted, confidence = predict(old, new, weights, target_of(y[:400]))
    assert np.array_equal(predicted, model.predict(joined[400:]))
    assert confidence == pytest.approx(model.predict_proba(joined[400:]).max(axis=1), abs=0.21)
    means, _ = predict(old[:1], new[:1], [1], target_of(Y[:400] * 1.0))
    assert means == pytest.approx(KNeighborsRegressor(5).fit(old[0], Y[:400]).predict(new[0]))


@pytest.mark.parametrize(("factor", "offset"), [(1, 0), (1e-200, 0), (1e200, 0), (1, 1e8)])
def test_each_member_has_its_weight_as_its_total_variance(factor, offset):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(3_000, 100)) * rng.random(100), rng.normal(size=(3_000, 2))
    expected = np.hstack([(X - X.mean(axis=0)) * np.sqrt(w / X.var(axis=0).sum()) for X, w in ((a, 1), (b, 3))])
    for other in (b, b.astype(np.float32)):
        joined = join([a * factor + offset, other], [1, 3])
        assert joined.dtype == other.dtype
        np.testing.assert_allclose(joined - joined.mean(axis=0, dtype=float), expected, atol=1e-6)


def test_a_constant_member_adds_nothing_and_ties_survive_the_join():
    rng = np.random.default_rng(0)
    X, y = rng.integers(5, size=(300, 2)) * 1.0, rng.integers(3, size=300)
    for other in (np.full((300, 3), 7.0), np.empty((300, 0)), X.astype(np.float32)):
        assert knn_accuracy(join([X, other], [1, 1]), y) == pytest.approx(knn_accuracy(X, y))


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.integers(0, 2**32), st.integers(2, 16), st.integers(0, 5), st.integers(0, 2), st.sampled_from([1, 3, 20]))
def test_any_small_study_gets_a_scaling_a_set_and_a_probe(seed, count, group_count, kind, columns):
    rng = np.random.default_rng(seed)
    labels, groups = labels_and_groups(rng, count, group_count, kind == 1, density=0.4)
    target = target_of(rng.integers(3, size=count) * 1.0 if kind == 2 else labels, groups=groups)
    tables = list(rng.integers(2, size=(2, count, columns)) * 1.0)
    assert len(choose_scaling(tables[0], target, "none").held_out) == count
    best, probe = score_sets(tables, target).best, linear_probe(tables[0], target)
    assert best.weights.sum() == pytest.approx(1)
    assert np.isfinite([best.score.score, probe.score.score]).tolist() == [target.can_be_scored] * 2
