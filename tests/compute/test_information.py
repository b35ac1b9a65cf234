from dataclasses import astuple
from itertools import permutations

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_mutual_info_score, normalized_mutual_info_score

from somviz.compute.information import relative_mutual_information, shared_information


@pytest.mark.parametrize(("units_a", "units_b"), [(2, 3), (16, 16), (256, 16), (300, 400)])
def test_both_measures_agree_with_scikit_learn(units_a, units_b):
    rng = np.random.default_rng(0)
    a = (rng.random(3_000) ** 2 * units_a).astype(int)
    b = np.where(rng.random(3_000) < 0.5, a % units_b, rng.integers(units_b, size=3_000))
    shared = shared_information(a, b)
    assert shared.relative == pytest.approx(normalized_mutual_info_score(a, b, average_method="min"))
    assert shared.adjusted == pytest.approx(adjusted_mutual_info_score(a, b, average_method="min"))
    assert relative_mutual_information(a, b) == shared.relative


def test_chance_is_the_mean_over_all_shuffles():
    a, b = [0, 0, 0, 1, 1, 2], [5, 5, 7, 7, 7, 9]
    shuffled = [normalized_mutual_info_score(a, other, average_method="min") for other in set(permutations(b))]
    assert shared_information(a, b).chance == pytest.approx(np.mean(shuffled))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 6)), min_size=3, max_size=40))
def test_neither_the_order_of_the_maps_nor_the_names_of_units_matter(pairs):
    a, b = np.transpose(pairs)
    assume(np.ptp(a) and np.ptp(b))
    expected = pytest.approx(astuple(shared_information(a, b)), nan_ok=True, abs=1e-9)
    assert astuple(shared_information(b[::-1], a[::-1])) == expected
    assert astuple(shared_information(-(10**12) * a, b.astype(str))) == expected


@pytest.mark.parametrize("objects", [3, 1_000, 100_003])
def test_a_map_with_one_occupied_unit_leaves_everything_undefined(objects):
    spread, single = np.arange(objects) % 7, np.full(objects, 3)
    assert np.isnan(astuple(shared_information(spread, single))).all()
    assert np.isnan(relative_mutual_information(single, spread))


def test_a_unit_for_each_object_makes_chance_one():
    shared = shared_information(np.arange(70_000), np.arange(70_000) % 9)
    assert astuple(shared) == pytest.approx((1, 1, np.nan), nan_ok=True)


def test_a_million_objects_on_independent_large_maps_are_at_chance():
    shared = shared_information(*np.random.default_rng(0).integers(256**2, size=(2, 1_000_000), dtype=np.int32))
    assert shared.relative > 0.7
    assert shared.adjusted == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize(("a", "b"), [([1, 2], [1, 2, 3]), ([], []), ([[1, 2]], [[1, 2]]), ([1, np.nan], [1, 2])])
def test_wrong_input_is_refused(a, b):
    with pytest.raises(ValueError, match="unit"):
        relative_mutual_information(a, b)
