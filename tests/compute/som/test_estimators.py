import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from somviz.compute.afn.estimator import Autoencoder
from somviz.compute.reducers import fit_reducer
from somviz.compute.som.estimators import SOM, SplitSOM, TreeSOM
from somviz.compute.som.lattice import Lattice
from somviz.compute.som.tree import train_tree

DIGITS, LABELS = load_digits(return_X_y=True)


@pytest.mark.parametrize("estimator", [TreeSOM(), SOM(), SplitSOM()], ids=repr)
def test_scikit_learn_accepts_the_estimator(estimator):
    check_estimator(estimator, on_skip=None)


def test_new_rows_get_their_nearest_unit_on_each_map():
    model, new = TreeSOM(sides=(4, 16)).fit(DIGITS[:1_500]), DIGITS[1_500:]
    assert np.array_equal(model.predict(new, side=4), cdist(new, model.codebooks_[4]).argmin(axis=1))
    assert np.array_equal(model.predict(new), cdist(new, model.codebooks_[16]).argmin(axis=1))
    assert np.array_equal(model.predict(DIGITS[:1_500]), model.units_[16])
    with pytest.raises(ValueError, match=r"The sides are \(4, 16\)"):
        model.predict(new, side=8)


def test_an_estimator_repeats_the_maps_of_a_study():
    model = TreeSOM(sides=(8,), random_state=3).fit(DIGITS)
    assert np.array_equal(model.codebooks_[8], train_tree(DIGITS, [Lattice((8, 8))], seed=3)[Lattice((8, 8))].codebook)


def test_a_3_by_7_lattice_is_not_transposed():
    X = np.random.default_rng(0).random((2_000, 2)) * [3, 7]
    model = SOM(shape=(3, 7)).fit(X)
    places = model.transform(X)
    assert np.array_equal(places @ [7, 1], cdist(X, model.codebook_).argmin(axis=1))
    assert np.array_equal(places.max(axis=0), [2, 6])
    grid = model.codebook_.reshape(3, 7, 2)
    assert (abs(np.diff(grid[:, :, 0], axis=0)) > 0.5).all()
    assert (abs(np.diff(grid[:, :, 1], axis=1)) > 0.5).all()


def test_hexagonal_and_oblong_maps_go_by_their_sides():
    model = TreeSOM(sides=[(6, 9), 4, "4x4"], grid="hex").fit(DIGITS)
    assert {side: len(codebook) for side, codebook in model.codebooks_.items()} == {4: 16, "6x9": 54}
    assert np.array_equal(model.predict(DIGITS), model.units_["6x9"])
    single = SOM((3, 2), grid="hex").fit(DIGITS)
    assert np.allclose(single.positions_ / [0.75**0.5, 1], [[0, 0], [0, 1], [1, 0.5], [1, 1.5], [2, 0], [2, 1]])
    assert np.array_equal(single.transform(DIGITS), single.positions_[single.units_])
    with pytest.raises(ValueError, match="two axes"):
        SOM(grid="hex").fit(DIGITS)


def test_a_split_map_is_a_studys_and_is_made_of_plain_maps():
    features = SplitSOM(5, side=8, random_state=3).fit(DIGITS).transform(DIGITS)
    assert np.array_equal(features, fit_reducer(DIGITS, "som", 5, seed=3, lattice=8).features)
    assert np.array_equal(features[:, 2:4], SOM((8, 8), random_state=3).fit_transform(DIGITS[:, 25:51]))
    assert SplitSOM(5, side=8).fit_transform(DIGITS[:, 20:23]).shape == (len(DIGITS), 3)


@pytest.mark.parametrize("reducer", [SOM((20, 20)), SplitSOM(6, side=20), Autoencoder(4)], ids=repr)
def test_a_reducer_feeds_a_classifier_in_a_pipeline(reducer):
    assert cross_val_score(make_pipeline(reducer, KNeighborsClassifier()), DIGITS, LABELS, cv=2).mean() > 0.8


def test_a_tree_ends_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), TreeSOM(sides=(4, 8))).fit(DIGITS)
    assert np.array_equal(pipeline.predict(DIGITS), pipeline[-1].units_[8])


def test_a_pipeline_names_the_coordinates():
    pipeline = make_pipeline(StandardScaler(), SOM(shape=(5, 4, 3))).set_output(transform="pandas")
    features = pipeline.fit_transform(DIGITS)
    assert list(features.columns) == ["som0", "som1", "som2"]
    assert features.equals(pipeline.transform(DIGITS))
