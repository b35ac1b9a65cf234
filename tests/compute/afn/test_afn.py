from itertools import islice

import numpy as np
import pytest
from scipy.optimize import rosen, rosen_der
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.utils.estimator_checks import check_estimator

from somviz.compute.afn import training
from somviz.compute.afn.estimator import Autoencoder
from somviz.compute.afn.lbfgs import descend
from somviz.compute.afn.network import Weights
from somviz.compute.afn.objective import Objective, ridges
from somviz.compute.afn.training import hidden_width, train_afn, train_on_sample
from somviz.compute.knn import knn_accuracy
from somviz.compute.parallel import all_cores
from somviz.compute.reducers import fit_reducer

DIGITS = load_digits().data


def error(network, X):
    return np.square(network.decode(network.encode(X)) - X).sum()


def pca_error(X, d):
    return np.square(np.linalg.svd(X - X.mean(axis=0), compute_uv=False)[d:]).sum()


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def arc(objects=400):
    angles = np.random.default_rng(0).uniform(0, 4, objects)
    return np.column_stack([np.cos(angles), np.sin(angles), angles / 4])


def plain_loss(Y, weights):
    """The same loss in float64, with the output layer from a least-squares solver."""
    (d, hidden), ones = weights.second.shape, np.ones((len(Y), 1))
    inputs = np.hstack([Y, ones])
    z = np.tanh(inputs @ weights.first[:hidden].T) @ weights.second.T + inputs @ weights.first[hidden:].T
    last = np.hstack([np.tanh(np.hstack([z, ones]) @ weights.third.T), z, ones])
    design = np.vstack([last, np.diag(np.sqrt(len(Y) * ridges(hidden, d)))])
    return np.linalg.lstsq(design, np.pad(Y, [(0, last.shape[1]), (0, 0)]))[1].sum() / np.square(Y).sum()


@pytest.mark.parametrize(("objects", "columns", "hidden", "d"), [(60, 5, 4, 1), (60, 4, 6, 3), (20_000, 12, 10, 2)])
def test_the_gradient_agrees_with_finite_differences(objects, columns, hidden, d):
    Y, rng = noise(objects, columns) ** 2, np.random.default_rng(1)
    shapes = (hidden + d, columns + 1), (d, hidden), (hidden, d + 1)
    packed = Objective.pack(Weights(*(rng.normal(size=shape) / 2 for shape in shapes)))
    with all_cores() as cores:
        objective = Objective(Y, hidden, d, cores)
        loss, gradient = objective(packed)
        probes = np.eye(len(packed))[:: 1 if objects < 100 else 15]
        differences = [
            (plain_loss(Y, objective.unpack(packed + step)) - plain_loss(Y, objective.unpack(packed - step))) / 2e-5
            for step in 1e-5 * probes
        ]
    assert loss == pytest.approx(plain_loss(Y, objective.unpack(packed)), rel=1e-4)
    assert probes @ gradient == pytest.approx(differences, abs=1e-3 * float(np.abs(gradient).max()))


def test_lbfgs_follows_the_rosenbrock_valley_and_stops():
    steps = list(islice(descend(lambda w: (float(rosen(w)), rosen_der(w)), np.zeros(6, np.float32)), 200))
    assert len(steps) < 200
    assert steps[-1][0] == pytest.approx(np.ones(6), abs=1e-3)


@pytest.mark.parametrize(("d", "paper"), [(1, 37), (2, 60), (3, 68), (4, 73)])
def test_the_simplex_scores_as_in_the_paper(d, paper):
    y = np.repeat(np.arange(11), 100)
    X = PCA(10).fit_transform(np.eye(11) / np.sqrt(2))[y] + 0.25 * noise(1100, 10)
    scores = [knn_accuracy(fit_reducer(X, "afn", d, seed=seed).features, y) for seed in range(3)]
    assert 100 * np.mean(scores) == pytest.approx(paper, abs=12)


def test_one_feature_follows_a_curve_even_for_unseen_rows():
    seen, unseen = np.split(arc(), 2)
    assert error(train_afn(seen, 1, hidden=10, seed=0), unseen) < 0.02 * pca_error(unseen, 1)


def test_wide_data_is_reconstructed_in_all_its_columns():
    X = np.tanh(arc(100) @ noise(3, 1_500))
    assert error(train_afn(X, 1, hidden=20, seed=0), X) < 0.05 * pca_error(X, 1)


@pytest.mark.parametrize(
    ("X", "d"),
    [
        (noise(3_000, 3), 2),
        (noise(300, 200), 3),
        (noise(500, 4) * [1e4, 1e2, 1, 1e-1], 3),
        (noise(200, 2) @ noise(2, 6), 2),
        (noise(200, 3), 3),
        (noise(3, 10), 4),
        (noise(1, 5), 2),
        (np.ones((20, 4)), 2),
    ],
)
def test_it_never_reconstructs_worse_than_pca(X, d):
    assert error(train_afn(X, d, hidden=5, seed=0), X) <= pca_error(X, d) * (1 + 1e-6) + 1e-20


def test_a_network_that_training_leaves_behind_pca_is_replaced_by_it(monkeypatch):
    monkeypatch.setattr(training, "MOST_ITERATIONS", 0)
    X = noise(2_000, 3) * [3, 2, 0.1]
    assert error(train_afn(X, 2, hidden=5, seed=0), X) == pytest.approx(pca_error(X, 2))


def test_training_stops_when_25_iterations_gain_under_half_a_percent():
    network = train_afn(DIGITS, 2, hidden=30, seed=0)
    gains = 1 - network.losses[25:] / network.losses[:-25]
    assert network.converged
    assert gains[-1] < 0.005 <= gains[:-1].min()
    assert (np.diff(network.losses) < 0).all()
    assert error(network, DIGITS) / pca_error(DIGITS, 0) == pytest.approx(network.losses[-1], rel=0.05)
    assert error(network, DIGITS) < 0.6 * pca_error(DIGITS, 2)


def test_running_out_of_iterations_is_reported(monkeypatch):
    monkeypatch.setattr(training, "MOST_ITERATIONS", 10)
    network = train_afn(DIGITS, 2, hidden=20, seed=0)
    assert (network.converged, len(network.losses)) == (False, 11)


@pytest.mark.parametrize(("factor", "offset"), [(1, 1e8), (1e-9, 0), (1e9, 0)])
def test_an_offset_or_a_factor_does_no_harm(factor, offset):
    X = arc() * factor + offset
    assert error(train_afn(X, 1, hidden=10, seed=0), X) < 0.02 * pca_error(X, 1)


def test_the_seed_decides_the_result_and_the_threads_do_not(monkeypatch):
    def features(threads, seed):
        monkeypatch.setenv("SOMVIZ_THREADS", threads)
        return fit_reducer(DIGITS.astype(np.float32), "afn", 3, seed=seed).features

    alone = features("1", 0)
    assert np.array_equal(features("3", 0), alone)
    assert not np.allclose(features("1", 1), alone)


def test_a_study_fits_on_a_sample_and_encodes_every_row(monkeypatch):
    monkeypatch.setattr(training, "MOST_ROWS", 100)
    X = arc()[np.argsort(arc()[:, 2])]
    network = train_on_sample(X, 1, hidden=20, seed=0)
    assert not np.allclose(network.mean, X.mean(axis=0))
    assert error(network, X) < 0.02 * pca_error(X, 1)


def test_a_studys_width_follows_the_columns_and_is_never_below_d():
    assert [hidden_width(columns, 2) for columns in (10, 30, 240)] == [20, 30, 40]
    assert hidden_width(240, 60) == 60


def test_progress_can_cancel_midway():
    def cancel(share):
        if 0.01 < share < 1:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        train_afn(DIGITS, 2, hidden=20, seed=0, progress=cancel)


def test_the_estimator_caps_its_components_and_inverts_them():
    model = Autoencoder(n_components=5).fit(arc())
    assert model.transform(arc()).shape == (400, 3)
    assert np.allclose(model.inverse_transform(model.transform(arc())), arc())
    with pytest.raises(ValueError, match="middle layer has 3"):
        model.inverse_transform(np.ones((2, 5)))
    with pytest.raises(ValueError, match="hidden"):
        Autoencoder(hidden=0).fit(arc())


def test_scikit_learn_accepts_the_estimator():
    check_estimator(Autoencoder(hidden=5), on_skip=None)
