from dataclasses import astuple
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import signal, stats
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from somviz.compute.fields import class_entropies, convolve, default_radius, entropy, hit_field, relative_entropy
from somviz.compute.som.lattice import Lattice


def mirrored_convolution(fields, radius):
    """Over the last two axes, with the whole square mask at once."""
    weights = np.bartlett(2 * radius + 1)[1:-1]
    mask = np.outer(weights, weights).reshape((1,) * (fields.ndim - 2) + (len(weights),) * 2)
    padded = np.pad(fields, [(0, 0)] * (fields.ndim - 2) + [(radius - 1, radius - 1)] * 2, "symmetric")
    return signal.fftconvolve(padded, mask / mask.sum(), "valid", axes=(-2, -1)).clip(0)


def reference(units, side, classes, radius):
    fields = np.array([np.bincount(units[list(members)], minlength=side**2) for members in classes], float)
    smooth = mirrored_convolution(fields.reshape(-1, side, side), radius).reshape(fields.shape)
    return stats.entropy(fields, base=side**2, axis=1), stats.entropy(smooth, base=side**2, axis=1)


def measure(units, side, classes, radius, grid="square", **options):
    starts = np.cumsum([0, *map(len, classes)])
    members = np.concatenate(classes).astype(np.int64)
    return class_entropies(units, Lattice.of_side(side, grid), starts, members, radius=radius, **{"seed": 0} | options)


def uneven_map(side, objects):
    return (np.random.default_rng(side).random(objects) ** 3 * side**2).astype(np.int32)


def test_radius_two_is_the_three_by_three_mask():
    assert np.allclose(
        16 * convolve(hit_field(np.array([12]), Lattice((5, 5))), 2)[1:4, 1:4], [[1, 2, 1], [2, 4, 2], [1, 2, 1]]
    )


def test_the_default_radii_are_those_of_the_paper():
    assert [default_radius(Lattice((side, side))) for side in (2, 4, 16, 24, 64, 256)] == [1, 2, 4, 5, 6, 8]


def test_hits_are_shares_in_row_order():
    assert hit_field(np.array([1, 1, 1, 2], np.uint64), Lattice((2, 2))).tolist() == [[0, 0.75], [0.25, 0]]
    assert not hit_field(np.array([], int), Lattice((2, 2))).any()


@settings(derandomize=True, deadline=None, max_examples=60)
@given(arrays(int, st.tuples(st.integers(1, 9), st.integers(1, 9)), elements=st.integers(0, 9)), st.integers(1, 20))
def test_convolution_mirrors_at_the_border_and_keeps_the_sum(field, radius):
    assert np.allclose(convolve(field, radius), mirrored_convolution(field * 1.0, radius))
    assert convolve(field, radius).sum() == pytest.approx(field.sum())


@pytest.mark.parametrize("factor", [1, 1e-3, 1e307])
def test_entropy_takes_counts_or_shares(factor):
    counts = np.random.default_rng(0).integers(5, size=(8, 8))
    assert entropy(counts * factor) == pytest.approx(stats.entropy(counts.ravel(), base=2))
    assert relative_entropy(counts * factor) == pytest.approx(stats.entropy(counts.ravel(), base=64))


def test_entropy_is_undefined_without_hits_or_without_a_choice_of_unit():
    assert np.isnan(entropy(np.zeros((4, 4))))
    assert np.isnan(relative_entropy([[3]]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: convolve(np.ones((4, 4)), 0), "radius"),
        (lambda: convolve(np.ones((4, 4)), 1.5), "radius"),
        (lambda: convolve([[1, np.nan]], 2), "missing"),
        (lambda: entropy([1, -1]), "negative"),
        (lambda: relative_entropy([]), "shape"),
        (lambda: hit_field(np.array([16]), Lattice((4, 4))), "0 to 15"),
    ],
)
def test_wrong_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(("side", "radius"), [(2, 1), (3, 7), (4, 2), (16, 4), (50, 6), (256, 8)])
def test_class_entropies_agree_with_scipy(side, radius):
    units, rng = uneven_map(side, 20_000), np.random.default_rng(0)
    classes = [rng.choice(20_000, size, replace=False) for size in (20_000, 1, 2, 3_000, *range(5, 100, 6))]
    result = measure(units, side, classes, radius)
    assert np.allclose((result.entropy, result.convolved), reference(units, side, classes, radius), rtol=0, atol=1e-9)
    assert (result.entropy_chance[0], result.convolved_chance[0]) == (result.entropy[0], result.convolved[0])


def test_the_hexagonal_mask_falls_with_the_steps_from_a_hit():
    lattice = Lattice((21, 21), "hex")
    steps = shortest_path(np.isclose(cdist(lattice.positions(), lattice.positions()), 1), indices=241)
    smooth = convolve(hit_field(np.array([241]), lattice), 3, "hex")
    assert np.allclose(smooth.ravel(), (3 - steps).clip(0) / 27, atol=1e-3)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(2, 12), st.integers(2, 12), st.integers(1, 9), st.sampled_from(["square", "hex"]))
def test_any_lattice_keeps_sums_and_flat_fields_and_its_entropies_are_those_of_its_fields(rows, columns, radius, grid):
    lattice = Lattice((rows, columns), grid)
    units, classes = np.random.default_rng(0).integers(lattice.size, size=40), [np.arange(size) for size in (1, 7, 40)]
    fields = [convolve(hit_field(units[members], lattice), radius, grid) for members in classes]
    assert np.allclose(convolve(np.ones(lattice.shape), radius, grid), 1)
    assert np.allclose(np.sum(fields, axis=(1, 2)), 1)
    expected = [stats.entropy(field.ravel(), base=lattice.size) for field in fields]
    assert measure(units, lattice.shape, classes, radius, grid).convolved == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("grid", ["square", "hex"])
def test_a_class_is_as_compact_in_a_corner_as_in_the_middle(grid):
    units = np.repeat(np.arange(80), 10)
    result = measure(units, (8, 10), np.arange(800).reshape(80, 10), 3, grid)
    assert np.ptp(result.convolved) > 0.1
    assert np.ptp(result.compactness) < 1e-9 < 0.2 < result.compactness[0]


def test_compactness_is_chance_less_the_entropy_of_the_full_convolution():
    units, mask = np.array([0, 0, 1, 5, 5, 10, 15, 15]), np.outer([1, 2, 1], [1, 2, 1])

    def spilled(members):
        return stats.entropy(signal.convolve2d(hit_field(units[[*members]], Lattice((4, 4))), mask).ravel(), base=16)

    expected = np.mean([spilled(members) for members in combinations(range(8), 3)]) - spilled(range(3))
    assert measure(units, 4, [np.arange(3)], 2).compactness[0] == pytest.approx(expected, abs=0.01)


def test_chance_is_the_mean_over_all_classes_of_that_size():
    units = np.array([0, 0, 0, 0, 0, 1, 5, 5, 10, 15, 15])
    result = measure(units, 4, [np.arange(size) for size in range(1, 12)], 2)
    plain, convolved = np.transpose(
        [np.mean(reference(units, 4, combinations(range(11), size), 2), axis=1) for size in range(1, 12)]
    )
    assert result.entropy_chance == pytest.approx(plain, abs=1e-12)
    assert result.convolved_chance == pytest.approx(convolved, abs=0.01)


@pytest.mark.parametrize(("side", "crowded"), [(4, 0), (16, 0), (16, 0.5), (16, 0.97), (32, 0.5)])
def test_chance_holds_on_uneven_maps(side, crowded):
    rng, radius = np.random.default_rng(0), default_radius(Lattice((side, side)))
    units = np.where(rng.random(3_000) < crowded, 0, uneven_map(side, 3_000))
    for size in (1, 5, 27, 200, 2_500):
        result = measure(units, side, [np.arange(size)], radius)
        draws = [rng.choice(3_000, size, replace=False) for _ in range(50 + 3_000 // int(size**0.5))]
        plain, convolved = np.mean(reference(units, side, draws, radius), axis=1)
        assert result.entropy_chance[0] == pytest.approx(plain, abs=0.01)
        assert result.convolved_chance[0] == pytest.approx(convolved, abs=0.01)


def test_a_class_has_the_same_numbers_alone_in_company_and_on_any_number_of_threads(monkeypatch):
    units, classes = uneven_map(16, 2_000), [np.arange(size) for size in range(1, 2_000, 37)]
    monkeypatch.setenv("SOMVIZ_THREADS", "3")
    together = np.array(astuple(measure(units, 16, classes, 4)))
    monkeypatch.setenv("SOMVIZ_THREADS", "1")
    alone = np.hstack([astuple(measure(units, 16, [members], 4)) for members in classes])
    assert np.array_equal(together, alone)


def test_an_empty_class_has_no_numbers():
    result = np.array(astuple(measure(uneven_map(4, 50), 4, [[], [1, 2], []], 2)))
    assert np.isnan(result).tolist() == [[True, False, True]] * 5
    assert np.isnan(astuple(measure(uneven_map(4, 50), 4, [[]], 2))).all()


def test_a_map_with_one_occupied_unit_is_at_chance():
    result = measure(np.full(1_000, 27), 8, [np.arange(77)], 3)
    assert result.entropy == result.entropy_chance == 0
    assert result.convolved == pytest.approx(result.convolved_chance)


def test_progress_can_cancel():
    def cancel(share):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        measure(uneven_map(4, 50), 4, [[1, 2]], 2, progress=cancel)
