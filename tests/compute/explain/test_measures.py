import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from scipy.stats import chi2_contingency, rankdata
from sklearn.metrics import r2_score, roc_auc_score, silhouette_score

from somviz.compute.explain.associations import adjacency, class_precision, explained_ranks
from somviz.compute.explain.cluster_count import cluster_count, silhouette
from somviz.compute.explain.doubt import Opinion, label_doubts, neighbours_space, value_doubts
from somviz.compute.explain.markers import RankedColumns, share_z
from somviz.compute.matrices import SparseMatrix


@settings(max_examples=40)
@given(arrays(float, (12, 3), elements=st.sampled_from([-2, -1, 0, 0, 0, 1, 2.5, np.nan])), st.booleans())
def test_the_auc_and_means_are_scikit_learns_with_ties_zeros_and_gaps(X, sparse):
    inside = np.arange(12) % 3 == 0
    found = RankedColumns(SparseMatrix.of(csr_array(X)) if sparse else X).contrast(np.flatnonzero(inside))
    for column, values in enumerate(X.T):
        known = ~np.isnan(values)
        if len(set(inside[known])) < 2:
            assert np.isnan(found.auc[column])
            continue
        expected = roc_auc_score(inside[known], values[known]), np.nanmean(values[inside]), np.nanmean(values[~inside])
        assert (found.auc[column], found.inside[column], found.outside[column]) == pytest.approx(expected)


def test_two_shares_are_compared_by_the_g_test():
    statistic = chi2_contingency([[9, 11], [5, 95]], correction=False, lambda_="log-likelihood").statistic
    assert share_z(np.array([9, 0]), 20, np.array([5, 0]), 100) == pytest.approx([statistic**0.5, 0])
    assert share_z(np.array([5]), 100, np.array([9]), 20) == pytest.approx(-(statistic**0.5))


def test_associations_are_the_r2_of_ranks_and_the_precision_of_classes():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2))
    near = np.argsort(cdist(X, X))[:, 1:6]
    values, classes = np.exp(4 * X[:, 0] + rng.normal(size=200)), np.digitize(X[:, 1], [-1, 0.5])
    ranks, agree = rankdata(values), (classes[near] == classes[:, None]).mean(axis=1)
    assert explained_ranks(adjacency(near), values) == pytest.approx(r2_score(ranks, ranks[near].mean(axis=1)))
    score, chance = class_precision(adjacency(near), csr_array(np.eye(3)[classes]))
    assert score == pytest.approx(np.mean([agree[classes == c].mean() for c in range(3)]))
    assert chance == pytest.approx(1 / 3, abs=0.01)


def test_the_silhouette_is_scikit_learns():
    X, clusters = np.random.default_rng(0).normal(size=(90, 3)), np.arange(90) % 4
    assert silhouette(cdist(X, X), clusters) == pytest.approx(silhouette_score(X, clusters))


@pytest.mark.parametrize("count", [2, 5, 9])
def test_planted_clusters_are_counted_in_spite_of_an_outlier(count):
    X = 7 * np.eye(10)[np.arange(450) % count] + np.random.default_rng(count).normal(size=(450, 10))
    X[0] *= 6
    found = cluster_count(X, 0)
    assert found.is_clear
    assert found.count - count in (0, 1)  # the outlier may be one


@pytest.mark.parametrize(("near", "count"), [(1, 2), (4, 5)])
def test_a_small_far_cluster_hides_no_others_and_invents_none(near, count):
    X = 6 * np.eye(10)[np.arange(500) % near] + np.random.default_rng(0).normal(size=(500, 10))
    X[:25] = X[:25] / 6 + 20 * np.eye(10)[9]
    assert cluster_count(X, 0).count == count


@pytest.mark.parametrize("columns", [1, 2, 30])
def test_one_cloud_has_no_clear_clusters(columns):
    assert not cluster_count(np.random.default_rng(1).normal(size=(400, columns)), 0).is_clear


def test_doubt_is_the_best_other_share_less_the_own_and_a_poor_model_hardly_counts():
    labels, classes = np.array([0, 0, 1, 1, 2]), np.tile([0, 1, 2], (5, 1))
    shares = np.array([[1, 0, 0], [0.2, 0.1, 0.7], [0.3, 0.7, 0], [0, 0.9, 0.1], [0, 0.4, 0.6]])
    doubt, rival = label_doubts(labels, [Opinion(classes, shares), Opinion(classes, np.eye(3)[(labels + 1) % 3])], 3)
    assert doubt == pytest.approx([-1, 0.5, -0.4, -0.8, -0.2])
    assert rival[1:].tolist() == [2, 0, 2, 1]


def test_a_value_far_from_every_prediction_is_doubted():
    truth = np.linspace(0, 1, 50)
    values = np.where(np.arange(50) == 3, 0.9, truth)
    assert value_doubts(values, np.array([truth, truth[::-1]])).argmax() == 3


def test_a_long_wide_table_keeps_its_distances_in_its_leading_components():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4_200, 20)) @ rng.normal(size=(20, 300))
    found = neighbours_space(X)
    assert found.shape == (4_200, 128)
    np.testing.assert_allclose(*(np.linalg.norm(rows - rows[0], axis=1) for rows in (found, X)), atol=1e-8)
