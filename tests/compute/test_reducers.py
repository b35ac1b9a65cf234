import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier

from somviz.compute.reducers import fit_reducer

METHODS = ["pca", "som", "afn"]
NOISE = np.random.default_rng(0).normal(size=(120, 7))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("X", [NOISE, NOISE[:3].astype(np.float32), np.ones((5, 7))], ids=["noise", "short", "flat"])
def test_every_d_gives_features_that_transform_repeats(X, method):
    for d in range(1, 8):
        shares = []
        reducer = fit_reducer(X, method, d, seed=0, lattice=4, hidden=3, progress=shares.append)
        assert (reducer.features.shape, reducer.features.dtype) == ((len(X), d), float)
        assert np.allclose(reducer.transform(X[::-2]), reducer.features[::-2])
        assert (len(reducer.losses) > 0) == (method == "afn")
        assert shares == pytest.approx(np.clip(sorted(shares), 0, 1))


@pytest.mark.parametrize(("method", "d"), [("pca", 8), ("som", 2), ("som", 7), ("afn", 4)])
def test_unseen_digits_land_among_their_own_kind(method, d):
    X, y = load_digits(return_X_y=True)
    reducer = fit_reducer(X[::2], method, d, seed=0)
    assert KNeighborsClassifier().fit(reducer.features, y[::2]).score(reducer.transform(X[1::2]), y[1::2]) > 0.87


def test_pca_is_scikit_learns():
    assert np.allclose(abs(fit_reducer(NOISE, "pca", 3, seed=0).features), abs(PCA(3).fit_transform(NOISE)))


@pytest.mark.parametrize("d", [1, 3, 5])
def test_the_lattice_sets_the_range_of_every_axis(d):
    features = fit_reducer(NOISE, "som", d, seed=0, lattice=3).features
    assert all(set(axis) == {0, 1, 2} for axis in features.T)


def test_a_wider_network_fits_closer():
    narrow, wide = (fit_reducer(NOISE, "afn", 2, seed=0, hidden=hidden).losses[-1] for hidden in (2, 20))
    assert wide < 0.7 * narrow


def test_what_cannot_be_done_is_refused():
    for d in (0, 8):
        with pytest.raises(ValueError, match=f"reduced to {d} features"):
            fit_reducer(NOISE, "pca", d, seed=0)
    with pytest.raises(ValueError, match="Choose from pca, som, afn"):
        fit_reducer(NOISE, "umap", 2, seed=0)
    with pytest.raises(ValueError, match=r"6,250,000 units\. The most is 262,144"):
        fit_reducer(NOISE, "som", 4, seed=0, lattice=50)
    with pytest.raises(ValueError, match="7 columns"):
        fit_reducer(NOISE, "som", 6, seed=0, lattice=3).transform(np.ones((2, 9)))


def test_a_study_does_not_wait_for_scikit_learn():
    code = "import sys, somviz.compute.reducers, somviz.compute.som.layers; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
