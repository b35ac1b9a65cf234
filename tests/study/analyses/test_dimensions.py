import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

import somviz
from somviz.study.analyses.reduction import CURVES

PLAIN = {"scale": "standard", "balance": False}


@pytest.fixture(scope="module")
def wide():
    """Two classes that columns c and f tell apart, beside noise and a constant column."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(400, 8)), columns=list("abcdefgh")).assign(a=1.0)
    return table, np.where(table["c"] + table["f"] > 0, "up", "down")


@pytest.fixture(scope="module")
def analysis(wide):
    settings = {"dims": (1, 2, 5, 7), "k": 3, "lattices": (9, 6, 3, 2), "select": True, "held_out": False}
    return somviz.analyze({"wide": wide[0]}, wide[1], **settings, **PLAIN)


def test_every_point_scores_the_features_that_can_be_downloaded(analysis, wide):
    points = analysis.curves().query("method != 'selection'")
    assert len(points) == 16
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
    study = somviz.analyze({"plane": plane}, sides=(4,))
    assert study.intrinsic_dimensions()["fractal"][0] == pytest.approx(2, rel=0.1)
    assert answer(study).headline == "About 2"


def answer(study):
    return next(one for one in study.answers() if one.evidence == "dimensions")


@pytest.fixture(scope="module")
def hidden():
    """Classes that take six directions to tell apart, turned into 40 columns."""
    rng, y = np.random.default_rng(0), np.arange(1_200) % 12
    centres = np.pad(np.vstack([np.eye(6), -np.eye(6)]), [(0, 0), (0, 34)])
    return (4 * centres[y] + rng.normal(size=(1_200, 40))) @ np.linalg.qr(rng.normal(size=(40, 40)))[0], y


def test_the_default_study_answers_how_few(hidden):
    study = somviz.analyze({"turned": hidden[0]}, hidden[1], sides=(4,), scale="none", lattices=(30, 6, 3, 2), hidden=2)
    points = study.curves().set_index(["method", "d"])
    assert points.loc["first"].index.tolist() == points.loc["pca"].index.tolist() == [1, 2, 3, 4, 8, 16, 32, 40]
    assert points["held_out"].all()
    assert points["scored"].groupby("method").max().to_dict() == {"afn": 240, "first": 1_200, "pca": 1_200, "som": 240}
    fewest = study.fewest_dimensions().set_index("method")
    assert fewest["d"][["pca", "first"]].tolist() == [8, 40]
    assert fewest["score"]["pca"] == points["accuracy"]["pca", 8] > fewest["all_columns"]["pca"] - 0.01
    assert answer(study).headline == "8 of 40"
    assert "with 8 principal components" in answer(study).text
    np.testing.assert_allclose(abs(study.reduced("turned", "pca", 8)), abs(PCA(8).fit_transform(hidden[0])), atol=1e-8)
    np.testing.assert_array_equal(study.reduced("turned", "first", 3), hidden[0][:, :3])


def test_few_objects_leave_the_answer_unsure(hidden):
    study = somviz.analyze(
        {"turned": hidden[0][:48]}, hidden[1][:48], sides=(4,), dims=(16, 32), lattices=(2,) * 4, hidden=1
    )
    assert answer(study).headline.startswith("About")
    assert "too few to be sure" in answer(study).text


def test_a_loss_at_every_d_that_was_asked_for_is_said(hidden):
    study = somviz.analyze({"turned": hidden[0]}, hidden[1], sides=(4,), dims=(1,), lattices=(2,) * 4, hidden=1)
    assert answer(study).headline == "More than 1"
    assert study.fewest_dimensions()["d"].isna().all()


def test_selection_counts_when_it_was_run(analysis):
    assert analysis.fewest_dimensions().set_index("method")["d"]["selection"] == 2
    assert "with 2 selected columns" in answer(analysis).text


def test_a_quantity_keeps_its_r2_on_the_columns_that_make_it():
    X = np.random.default_rng(0).normal(size=(500, 3))
    study = somviz.analyze({"three": X}, X[:, 0] + X[:, 1], sides=(4,), scale="none", lattices=(2,) * 4, hidden=1)
    assert set(study.curves()["measure"]) == {"r2"}
    assert study.fewest_dimensions().set_index("method")["d"]["first"] == 2


def test_one_point_is_no_pass_where_the_whole_score_is_a_few():
    rng = np.random.default_rng(0)
    keywords = [f"{a};{b}" for a, b in rng.integers(400, size=(1_500, 2))]
    X = rng.normal(size=(400, 12))[[int(pair.split(";")[0]) for pair in keywords]] + 1.9 * rng.normal(size=(1_500, 12))
    study = somviz.analyze({"weak": X}, keywords, sides=(4,), dims=(1, 12), lattices=(2,) * 4, hidden=1)
    assert study.curves()["all_columns"].max() < 0.015
    assert study.fewest_dimensions().set_index("method")["d"]["pca"] == 12


def test_a_setting_retrains_only_what_uses_it(wide, tmp_path):
    def keys(**settings):
        found = somviz.analyze({"wide": wide[0]}, wide[1], out=tmp_path, dims=(1,), sides=(4,), **settings, **PLAIN)
        return {point.method: key for point, key in found.keys(CURVES).items()}

    before, after = keys(), keys(hidden=5)
    assert [method for method in before if before[method] != after[method]] == ["afn"]
