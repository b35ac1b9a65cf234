import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

import somviz
from somviz.compute.folds import deal_folds
from somviz.study.analyses.reduction import REDUCTIONS

PLAIN = {"scale": "standard", "balance": False}


@pytest.fixture(scope="module")
def wide():
    """Two classes that columns c and f tell apart, beside noise and a constant column."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(400, 8)), columns=list("abcdefgh")).assign(a=1.0)
    return table, np.where(table["c"] + table["f"] > 0, "up", "down")


@pytest.fixture(scope="module")
def analysis(wide):
    settings = {"dims": (1, 2, 5, 7), "k": 3, "lattices": (9, 6, 3, 2), "select": True}
    return somviz.analyze({"wide": wide[0]}, wide[1], **settings, **PLAIN)


def test_every_point_scores_the_features_that_can_be_downloaded(analysis, wide):
    points = analysis.curves().query("method != 'selection'")
    assert len(points) == 12
    for point in points.itertuples():
        features = analysis.reduced("wide", point.method, point.d)
        assert features.shape == (400, point.d)
        assert point.accuracy == pytest.approx(somviz.knn_accuracy(features, wide[1], k=3))
        assert point.low < point.accuracy < point.high


def test_the_lattice_is_the_users_and_is_split_above_four(analysis):
    assert set(analysis.reduced("wide", "som", 1)["som1"]) == set(range(9))
    assert analysis.curves().query("split")[["method", "d"]].to_numpy().tolist() == [["som", 5], ["som", 7]]


def test_selection_names_the_columns_that_matter(analysis, wide):
    chosen = analysis.curves().set_index(["method", "d"]).loc["selection", 2]
    assert sorted(chosen["columns"].split(", ")) == ["c", "f"]
    assert analysis.intrinsic_dimensions()["selection"].tolist() == [2]
    np.testing.assert_allclose(analysis.reduced("wide", "selection", 2)[["c", "f"]], scale(wide[0][["c", "f"]]))


def test_the_fewest_dimensions_of_noise_that_hides_the_classes(analysis):
    assert analysis.fewest_dimensions().set_index("method")["d"]["pca"] in (5, 7)


def test_the_fractal_dimension_needs_no_labels():
    plane = np.random.default_rng(0).random((1500, 2)) @ np.eye(2, 3)
    found = somviz.analyze({"plane": plane}, sides=(4,)).intrinsic_dimensions()
    assert found["fractal"][0] == pytest.approx(2, rel=0.1)


def test_held_out_matches_a_scikit_learn_pipeline_on_the_same_folds(wide, monkeypatch):
    dealt = []
    monkeypatch.setattr("somviz.compute.folds.deal_folds", lambda *given: dealt.append(deal_folds(*given)) or dealt[-1])
    X, y = wide[0].iloc[:, 1:].to_numpy(), wide[1]
    point = somviz.analyze({"wide": X}, y, dims=(3,), sides=(4,), held_out=True, **PLAIN).curves().iloc[0]

    def accuracy(*steps):
        model = make_pipeline(StandardScaler(), *steps, KNeighborsClassifier(5))
        folds = [dealt[0] == fold for fold in range(5)]
        return sum(model.fit(X[~test], y[~test]).score(X[test], y[test]) * test.sum() for test in folds) / len(X)

    assert point["method"] == "pca"
    assert point["accuracy"] == pytest.approx(accuracy(PCA(3)))
    assert point["all_columns"] == pytest.approx(accuracy())


def test_a_setting_retrains_only_what_uses_it(wide, tmp_path):
    def keys(**settings):
        found = somviz.analyze({"wide": wide[0]}, wide[1], out=tmp_path, dims=(1,), sides=(4,), **settings, **PLAIN)
        return {point.method: key for point, key in found.keys(REDUCTIONS).items()}

    before, after = keys(), keys(hidden=5, k=1)
    assert [method for method in before if before[method] != after[method]] == ["afn"]
