import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier

from somviz.compute.reducers import REDUCERS, Source, fit_reducer

NOISE = np.random.default_rng(0).normal(size=(120, 7))


@pytest.mark.parametrize("method", REDUCERS)
@pytest.mark.parametrize("X", [NOISE, NOISE[:3].astype(np.float32), np.ones((5, 7))], ids=["noise", "short", "flat"])
def test_a_row_gets_the_same_features_in_training_and_out_of_it(X, method):
    source = Source.of(np.vstack([X, X]), 7, np.arange(2 * len(X)) < len(X))
    for d in range(1, 8):
        shares = []
        found = REDUCERS[method].reduce(source, d, seed=0, lattice=4, hidden=3, progress=shares.append)
        assert found.features.shape == (2 * len(X), d)
        np.testing.assert_allclose(*np.split(found.features, 2), atol=1e-5)
        assert (len(found.losses) > 0) == (method == "afn")
        assert shares == pytest.approx(np.clip(sorted(shares), 0, 1))


@pytest.mark.parametrize("width", [64, 300])
@pytest.mark.parametrize(("method", "d"), [("pca", 8), ("som", 2), ("som", 7), ("afn", 4)])
def test_unseen_digits_land_among_their_own_kind(method, d, width):
    X, y = load_digits(return_X_y=True)
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(width, 64)))[0].T if width > 64 else np.eye(64)
    source = Source.of(X @ turn, 128, np.arange(len(X)) % 2 == 0)
    features = REDUCERS[method].reduce(source, d, seed=0, progress=lambda share: None).features
    assert KNeighborsClassifier().fit(features[::2], y[::2]).score(features[1::2], y[1::2]) > 0.87


def test_a_wide_tables_loss_counts_the_components_that_are_left_out():
    X = np.random.default_rng(0).normal(size=(400, 300))
    linear = 1 - PCA(2).fit(X).explained_variance_ratio_.sum()
    assert 0.85 * linear < fit_reducer(X, "afn", 2, seed=0, hidden=3).losses[-1] < linear + 1e-3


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


def test_a_study_does_not_wait_for_scikit_learn():
    code = "import sys, somviz.compute.reducers, somviz.compute.som.layers; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
