"""Awkward numbers, followed from the input to a study's tables or an estimator's result."""

import numpy as np
import pytest
from sklearn.base import clone

import somviz
from somviz.study.analyses.scaling import scaled


def test_gaps_in_a_file_give_the_study_of_column_means_and_are_counted(views, tmp_path):
    X, labels = views[0]["sharp"], views[1]
    cells, filled = X.astype(str), X.copy()
    cells[:3, 1], filled[:3, 1] = ["", "NA", "?"], X[3:, 1].mean()
    lines = ["a,b,c,d,e,class", *(",".join([*row, label]) for row, label in zip(cells, labels, strict=True))]
    (tmp_path / "gappy.csv").write_text("\n".join(lines))
    found = somviz.analyze(tmp_path / "gappy.csv", scale="none", dims=(1,))
    assert any("3 in “b”" in note for note in found.notes)
    np.testing.assert_allclose(scaled(found, "gappy")["features"], filled)
    curves, ranking = found.curves().drop(columns="columns"), found.ranking()[["score", "low", "high"]]
    for table in (found.entropy(), found.map_errors(), curves, ranking):
        assert np.isfinite(table.select_dtypes("number")).all(axis=None)


@pytest.mark.parametrize("scale", ["standard", "none"])
def test_a_large_offset_costs_a_study_no_precision(views, scale):
    X = views[0]["sharp"]
    found = somviz.analyze({"plain": X, "shifted": X + 1e8}, views[1], scale=scale, dims=())
    errors = found.map_errors().pivot_table("quantisation_error", "side", "descriptor")
    np.testing.assert_allclose(errors["shifted"], errors["plain"], rtol=0.01)


@pytest.mark.parametrize("rows", [1, 20])
@pytest.mark.parametrize(
    "estimator", [somviz.TreeSOM((4,)), somviz.SOM((3, 7)), somviz.SplitSOM(3, side=4), somviz.Autoencoder()], ids=repr
)
def test_an_estimator_stays_finite_on_one_row_or_identical_rows(estimator, rows):
    X = np.tile([1.5, 2.5, -4.0], (rows, 1))
    model = clone(estimator).fit(X)
    if isinstance(model, somviz.TreeSOM):
        np.testing.assert_allclose(model.codebooks_[4], np.tile(X[0], (16, 1)))
    else:
        features = model.transform(X)
        assert np.isfinite(features).all()
        assert not np.ptp(features, axis=0).any()


def test_units_that_outnumber_the_rows_are_finite_and_have_no_hits(views):
    found = somviz.analyze({"few": views[0]["sharp"][:5]}, sides=(16,), dims=())
    assert np.isfinite(found.codebook("few", 16)).all()
    assert set(np.flatnonzero(found.class_map("few", 16).hits)) == set(found.units()["few@16"])


def test_shuffled_rows_and_renamed_classes_give_the_same_ranking(views):
    descriptors, labels = {name: X.round() for name, X in views[0].items()}, views[1]
    order, names = np.random.default_rng(0).permutation(240), {"ash": "z", "elm": "y", "oak": "x"}
    shuffled = {name: X[order] for name, X in descriptors.items()}, [names[label] for label in labels[order]]
    before, after = (
        somviz.analyze(*given, sides=(4,), dims=()).ranking().set_index("descriptors").sort_index()
        for given in ((descriptors, labels), shuffled)
    )
    np.testing.assert_allclose(after[["score", "low", "high", "p"]], before[["score", "low", "high", "p"]])
