import numpy as np
import pytest

from somviz.compute.parallel import all_cores, quiet
from somviz.compute.som.frame import Frame
from somviz.compute.som.lattice import Lattice
from somviz.compute.som.update import Neighbourhood, interpolate


@pytest.mark.parametrize("shape", [(60,), (3, 7), (40, 45), (4, 2, 5)])
def test_units_move_to_the_weighted_means_of_the_formula(shape):
    rng, lattice = np.random.default_rng(0), Lattice(shape)
    X = rng.normal(size=(50, 170)) + 1e6
    rows, units = np.arange(0, 50, 2), rng.integers(lattice.size // 2, size=25)
    places = np.array(list(np.ndindex(shape)))
    steps = np.abs(places[:, None] - places[units])
    weights = np.exp(-(steps**2).sum(axis=2) / (2 * 0.8**2)) * (steps.max(axis=2) <= 2)
    reached = weights.any(axis=1)

    rule = Neighbourhood(lattice, 0.8, rows, units)
    with all_cores() as cores:
        means = rule.means(X, Frame(X[0], 0.25), np.float64, cores, quiet)
    expected = weights[reached] @ X[rows] / weights[reached].sum(axis=1, keepdims=True)
    assert np.array_equal(rule.unreached, np.flatnonzero(~reached))
    assert np.allclose(means[reached], expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize("gaps", [False, True])
def test_hexagons_weigh_rows_by_distance_in_the_plane_and_gaps_weigh_nothing(gaps):
    rng, lattice = np.random.default_rng(0), Lattice((7, 6), "hex")
    X, units = rng.normal(size=(60, 20)), rng.integers(lattice.size, size=60)
    X[rng.random(X.shape) < 0.9 * gaps] = np.nan
    steps = np.abs(lattice.positions()[:, None] - lattice.positions(units))
    weights = np.exp(-(steps**2).sum(axis=2) / (2 * 0.8**2)) * (steps.max(axis=2) <= 2)
    rule = Neighbourhood(lattice, 0.8, np.arange(60), units)
    with all_cores() as cores, np.errstate(invalid="ignore"):
        means = rule.means(X, Frame(np.zeros(20), 1.0), np.float64, cores, quiet, gaps=gaps)
        expected = weights @ np.nan_to_num(X) / (weights @ np.isfinite(X))
    assert np.isnan(expected).any() == gaps
    assert np.allclose(means, expected, rtol=0, atol=1e-5, equal_nan=True)


def test_interpolation_keeps_a_plane_flat_inside_the_border():
    coarse = np.array(list(np.ndindex(6, 9)), np.float32)
    fine = interpolate(coarse, Lattice((6, 9)), Lattice((12, 18))).reshape(12, 18, 2)
    expected = np.array(list(np.ndindex(12, 18))).reshape(12, 18, 2) / 2 - 0.25
    assert np.allclose(fine[2:-2, 2:-2], expected[2:-2, 2:-2], atol=0.03)
