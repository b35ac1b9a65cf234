from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from sklearn.datasets import make_swiss_roll

from somviz.compute.fractal import correlation_curve, fractal_dimension

GRID = np.array(list(np.ndindex(12, 12)))


def cube(*shape, seed=0):
    return np.random.default_rng(seed).random(shape)


def sphere(objects, columns):
    points = np.random.default_rng(0).normal(size=(objects, columns))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def sierpinski(objects):
    corners = np.array([[0, 0], [1, 0], [0.5, 0.866]])[np.random.default_rng(0).integers(3, size=(objects, 20))]
    return np.einsum("ijk,j->ik", corners, 0.5 ** np.arange(20))


@pytest.mark.parametrize(
    ("X", "truth"),
    [
        (cube(1_500, 1), 1),
        (sierpinski(1_500), np.log2(3)),
        (make_swiss_roll(1_500, random_state=0)[0], 2),
        (cube(1_500, 3), 3),
        (sphere(1_500, 5), 4),
    ],
)
def test_known_shapes_come_within_6_percent(X, truth):
    assert fractal_dimension(X) == pytest.approx(truth, rel=0.06)


@settings(derandomize=True, deadline=None, max_examples=20, database=None)
@given(st.integers(41, 200), st.integers(1, 6), st.integers(0, 99))
def test_the_curve_counts_pairs_and_the_line_runs_through_its_scaling_range(objects, columns, seed):
    X = cube(objects, columns, seed=seed)
    curve = correlation_curve(X)
    assert curve.shares == pytest.approx((pdist(X) <= curve.distances[:, None] * (1 + 1e-12)).mean(axis=1))
    assert (np.diff(curve.distances) > 0).all()
    assert (curve.shares[-1], curve.objects) == (1, objects)
    errors = np.log(curve.shares) - curve.intercept - curve.dimension * np.log(curve.distances)
    assert errors[curve.fitted].mean() == pytest.approx(0, abs=1e-9)


def test_the_scaling_range_is_the_nearest_tenth_of_a_percent_to_2_percent():
    curve = correlation_curve(cube(1_000, 2))
    assert curve.shares[curve.fitted][[0, -1]] == pytest.approx([0.001, 0.02], rel=0.01)


@pytest.mark.parametrize(
    "change", [lambda X: X * 1e200, lambda X: X * 1e-200, lambda X: X + 1e8, lambda X: np.repeat(X, 30, axis=0)]
)
def test_units_offsets_and_duplicates_change_nothing(change):
    X = cube(300, 2)
    assert fractal_dimension(change(X)) == pytest.approx(fractal_dimension(X), rel=1e-3)


def test_a_far_outlier_does_not_blur_the_rest():
    X = cube(500, 2)
    assert fractal_dimension(np.vstack([[1e30, 0], X])) == pytest.approx(fractal_dimension(X), rel=0.02)


@pytest.mark.parametrize(("objects", "columns", "used"), [(50_000, 2, 3_000), (800, 8_000, 500)])
def test_long_and_wide_data_are_sampled(objects, columns, used):
    plane = cube(objects, 2)
    curve = correlation_curve(plane[np.argsort(plane[:, 0])] @ np.linalg.qr(cube(columns, 2))[0].T)
    assert curve.objects == used
    assert curve.dimension == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize("X", [np.ones((50, 3)), cube(1, 2), cube(40, 2), np.eye(100), GRID / 7])
def test_few_objects_or_tied_distances_give_no_estimate(X):
    curve = correlation_curve(X)
    assert np.isnan([curve.dimension, curve.intercept]).all()
    assert not curve.fitted.any()
    assert all(np.asarray(value).dtype != object for value in asdict(curve).values())


@pytest.mark.parametrize("X", [np.zeros(5), np.zeros((0, 2)), [[0, np.nan]], [[np.inf, 0]]])
def test_what_is_no_table_of_numbers_is_refused(X):
    with pytest.raises(ValueError, match="X "):
        fractal_dimension(X)
