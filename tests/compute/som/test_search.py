import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from somviz.compute.parallel import all_cores
from somviz.compute.som import search
from somviz.compute.som.frame import Frame
from somviz.compute.som.lattice import Lattice
from somviz.compute.som.search import ExactSearch, Rows, nearest_units


def exhaustive(X, codebook):
    return cdist(X, codebook, "sqeuclidean").argmin(axis=1)


def sheet(side, columns, rng):
    """An ordered codebook near a few dimensions, on which the tiles and the principal axes both prune."""
    places = np.array(list(np.ndindex(side, side))) / side
    return np.sin(places @ rng.normal(size=(2, columns)) * 3) + rng.normal(size=(side**2, columns)) * 0.02


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    shape=st.lists(st.integers(1, 9), min_size=1, max_size=3).map(tuple),
    columns=st.sampled_from([1, 2, 3, 17, 90]),
    values=st.integers(2, 5),
    scale=st.sampled_from([2.0**-100, 1.0, 2.0**100]),
    dtype=st.sampled_from([np.float32, np.float64]),
    seed=st.integers(0, 99),
)
def test_the_lowest_index_wins_a_tie(shape, columns, values, scale, dtype, seed):
    rng, lattice = np.random.default_rng(seed), Lattice(shape)
    codebook, X = (rng.integers(values, size=(count, columns)) * scale for count in (lattice.size, 70))
    assert np.array_equal(nearest_units(X.astype(dtype), codebook, lattice), exhaustive(X, codebook))


@pytest.mark.parametrize("columns", [2, 20, 150])
@pytest.mark.parametrize("offset", [0, 1e8])
def test_near_ties_are_settled_beyond_float32(columns, offset):
    rng = np.random.default_rng(0)
    codebook = sheet(40, columns, rng) + offset
    first = rng.integers(1_560, size=2_000)
    share = 0.5 + rng.choice([-1, 1], size=(2_000, 1)) * (1e-6 if offset else 1e-10)
    X = codebook[first] + share * (codebook[first + 40] - codebook[first])
    assert np.array_equal(nearest_units(X, codebook, Lattice((40, 40))), exhaustive(X, codebook))


@pytest.mark.parametrize("columns", [3, 150])
def test_units_too_close_for_float32_are_told_apart(columns):
    rng = np.random.default_rng(0)
    codebook = np.repeat(sheet(4, columns, rng), 64, axis=0) + rng.normal(size=(1_024, columns)) * 1e-7
    X = codebook + rng.normal(size=codebook.shape) * 1e-7
    assert np.array_equal(nearest_units(X, codebook, Lattice((32, 32))), exhaustive(X, codebook))


@pytest.mark.parametrize("columns", [5, 150])
def test_rows_and_units_at_any_distance(columns):
    rng = np.random.default_rng(0)
    codebook = sheet(30, columns, rng)
    codebook[::200] *= 1e30
    X = rng.normal(size=(500, columns)) * 10.0 ** rng.choice([-30, -1, 0, 1, 5, 30, 32], size=(500, 1))
    assert np.array_equal(nearest_units(X, codebook, Lattice((30, 30))), exhaustive(X, codebook))


def test_rows_equally_far_from_a_unit_are_not_taken_for_copies():
    codebook = np.array(list(np.ndindex(12, 12)), float)
    X = np.repeat(codebook + 0.25, 3, axis=0)
    assert np.array_equal(nearest_units(X, codebook, Lattice((12, 12))), np.repeat(np.arange(144), 3))


def test_a_rows_unit_does_not_depend_on_its_batch(monkeypatch):
    rng, lattice = np.random.default_rng(0), Lattice((20, 20))
    codebook = sheet(20, 100, rng)
    X = (codebook[:-1] + codebook[1:]) / 2
    together = nearest_units(X, codebook, lattice)
    monkeypatch.setattr(search, "SLAB_CELLS", 300)
    assert np.array_equal(nearest_units(X[::-1], codebook, lattice)[::-1], together)


def test_new_rows_with_gaps_among_whole_ones_on_a_map_that_has_principal_axes(monkeypatch):
    rng = np.random.default_rng(0)
    codebook = sheet(20, 100, rng)
    X = codebook[rng.integers(400, size=90)] + rng.normal(size=(90, 100))
    X[30:60][rng.random((30, 100)) < 0.8] = np.nan
    monkeypatch.setattr(search, "SLAB_CELLS", 2_000)
    expected = np.nansum((X[:, None] - codebook) ** 2, axis=2).argmin(axis=1)
    assert np.array_equal(nearest_units(X, codebook, Lattice((20, 20))), expected)


def test_rows_that_do_not_fit_the_codebook_are_refused():
    with pytest.raises(ValueError, match="do not fit"):
        nearest_units(np.ones((5, 2)), np.ones((4, 3)), Lattice((2, 2)))


def test_a_row_at_3_4_is_5_from_a_unit_at_the_origin():
    frame = Frame(np.ones(2), 0.25)
    with all_cores() as cores:
        rows = Rows.place(np.array([[3.0, 4.0]]), frame, cores)
        units, distances = ExactSearch(np.zeros((1, 2)), Lattice((1, 1)), rows, cores).nearest(rows)
    assert (units.item(), distances.item()) == (0, 5)
