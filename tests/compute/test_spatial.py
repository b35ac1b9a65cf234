import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import digamma
from scipy.stats import norm

from somviz.compute import spatial
from somviz.compute.som.lattice import Lattice
from somviz.compute.spatial import spatial_mutual_information


def related_maps(objects, side, correlation, seed=0):
    """Both axes of one map are correlated with those of the other, through a Gaussian copula."""
    first, noise = np.random.default_rng(seed).normal(size=(2, objects, 2))
    places = norm.cdf([first, correlation * first + np.sqrt(1 - correlation**2) * noise])
    return (places * side).astype(int) @ [side, 1]


@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(st.integers(6, 400), st.sampled_from([2, 7, 64, 512]), st.sampled_from([0.5, 0.95, 1]), st.integers(0, 99))
def test_it_is_the_estimator_computed_from_all_pairs_whichever_map_comes_first(objects, side, correlation, seed):
    a, b = units = related_maps(objects, side, correlation, seed)
    places = spatial._places(units, Lattice((side, side)), seed).T
    on_a, on_b = (cdist(half, half, "chebyshev").astype(np.float32) for half in np.hsplit(places, 2))
    reach = np.sort(np.maximum(on_a, on_b))[:, [5]]
    nats = digamma(5) + digamma(objects) - sum(digamma((gaps < reach).sum(axis=1)).mean() for gaps in (on_a, on_b))
    bits = spatial_mutual_information(a, b, side, seed=seed)
    assert bits == pytest.approx(max(nats / np.log(2), 0), abs=1e-9)
    assert bits == spatial_mutual_information(b, a, side, seed=seed)


@pytest.mark.parametrize("side", [4, 16, 64, 256])
def test_independent_maps_share_next_to_nothing(side):
    assert 0 <= spatial_mutual_information(*related_maps(2_000, side, 0), side) < 0.06


@pytest.mark.parametrize("correlation", [0.5, 0.8, 0.95])
def test_it_finds_the_information_of_correlated_gaussians(correlation):
    bits = spatial_mutual_information(*related_maps(5_000, 256, correlation), 256)
    assert bits == pytest.approx(-np.log2(1 - correlation**2), abs=0.12)


def test_hexagons_find_the_same_information_as_squares():
    first, noise = np.random.default_rng(0).normal(size=(2, 4_000, 2))
    lattice, places = Lattice((40, 60), "hex"), norm.cdf([first, 0.8 * first + 0.6 * noise])
    a, b = lattice.units_at(places * lattice.positions().max(axis=0) * [1, 59 / 59.5])
    assert spatial_mutual_information(a, b, "40x60", grid="hex") == pytest.approx(-np.log2(1 - 0.8**2), abs=0.12)


def test_turning_a_map_changes_only_the_draws():
    a, b = related_maps(2_000, 32, 0.9)
    turned = np.rot90(np.arange(32**2).reshape(32, 32)).ravel()[b]
    assert spatial_mutual_information(a, turned, 32) == pytest.approx(spatial_mutual_information(a, b, 32), abs=0.08)


def test_a_long_collection_is_sampled_throughout_and_by_the_seed(monkeypatch):
    a, b = np.hstack([related_maps(4_000, 16, 0), related_maps(4_000, 16, 1)])
    whole = spatial_mutual_information(a, b, 16)
    monkeypatch.setattr(spatial, "MOST_OBJECTS", 2_000)
    first, again, other = (spatial_mutual_information(a, b, 16, seed=seed) for seed in (0, 0, 1))
    assert first == again != other
    assert 0.6 * whole < first < whole


@pytest.mark.parametrize("units", [[], [0, 1, 2, 3, 3]])
def test_too_few_objects_give_no_estimate(units):
    assert np.isnan(spatial_mutual_information(units, units, 2))


@pytest.mark.parametrize("b", [[0, 1], [0, 1, 4], [0, 1, -1], [0, 1, 0.5], [0, 1, np.nan], list("abc")])
def test_units_that_are_not_on_the_map_are_refused(b):
    with pytest.raises(ValueError, match="unit"):
        spatial_mutual_information([0, 1, 2], b, 2)
