import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from somviz.compute.som.lattice import Lattice

shapes = st.lists(st.integers(1, 6), min_size=1, max_size=4).map(tuple) | st.just((37,)) | st.just((2, 41))
quick = settings(derandomize=True, deadline=None, max_examples=30, database=None)


@quick
@given(shapes)
def test_neighbours_are_one_step_apart_along_every_axis(shape):
    lattice, places = Lattice(shape), list(np.ndindex(shape))
    expected = cdist(places, places, "chebyshev") <= 1
    units = np.arange(lattice.size)
    assert np.array_equal(lattice.adjacent(units[:, None], units), expected)
    for near, row in zip(lattice.neighbours(), expected, strict=True):
        assert sorted(near[near >= 0]) == list(np.flatnonzero(row))


@quick
@given(st.tuples(st.integers(1, 7), st.integers(1, 7)), st.sampled_from(["square", "hex"]))
def test_cells_tile_the_plane_around_their_units(shape, grid):
    lattice = Lattice(shape, grid)
    centres, (corner, size) = lattice.positions(), lattice.bounds
    outlines = (centres[:, None] + lattice.corners).reshape(-1, 2)
    assert np.allclose([corner, corner + size], [outlines.min(axis=0), outlines.max(axis=0)])
    points = corner + np.random.default_rng(0).random((300, 2)) * size
    units = lattice.units_at(points)
    assert np.array_equal(units[units >= 0], cdist(points, centres).argmin(axis=1)[units >= 0])
    assert (cdist(points, centres).min(axis=1)[units < 0] >= 0.5).all()
    touching = np.isclose(cdist(centres, centres), 1)
    for unit, (across, near) in enumerate(zip(lattice.across_edges(), lattice.neighbours(), strict=True)):
        assert sorted(across[across >= 0]) == list(np.flatnonzero(touching[unit]))
        assert grid == "square" or set(near) - {-1, unit} == set(across) - {-1}


@quick
@given(shapes)
def test_each_unit_is_in_its_home_tile_and_no_other(shape):
    tiling = Lattice(shape).tiling
    assert set(tiling.members.ravel()) == set(range(np.prod(shape)))
    assert (tiling.homes[tiling.members] == np.arange(len(tiling.members))[:, None]).all()


def test_a_doubled_lattice_gives_each_unit_four_heirs():
    fine = Lattice((8, 16))
    parents = fine.units_on(fine.coarser()).reshape(8, 16)
    assert np.array_equal(parents, np.kron(np.arange(32).reshape(4, 8), np.ones((2, 2))))


@pytest.mark.parametrize("shape", [(), 5, (0, 3), (2.5,), "ab", (2,) * 7, None])
def test_a_bad_shape_is_refused(shape):
    with pytest.raises(ValueError, match="A shape is"):
        Lattice.checked(shape)
